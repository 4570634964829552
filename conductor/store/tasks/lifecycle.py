"""Creating, changing and ending tasks. A task is pending for as long as it has a next due time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from conductor.caller import Caller
from conductor.errors import ConflictError, NotFoundError, UsageError
from conductor.runs.endings import how_removed, why_retired
from conductor.runs.keys import FIRST_MANUAL_OCCURRENCE, is_job_id
from conductor.runs.overlap import Seats, let_go, new_run
from conductor.runs.planning import Meanwhile, Plan, plan
from conductor.runs.records import ACTIVE, BESIDE, Job, Run
from conductor.store.audit import record
from conductor.store.database import reads, writes
from conductor.store.rows import change_job, get_jobs, insert_runs, job_row
from conductor.store.runs.ending import cancel_runs
from conductor.store.runs.scheduling import add_runs
from conductor.store.runs.seats import read_seats
from conductor.store.system.controls import get_pauses
from conductor.store.system.team_pauses import pauses_over
from conductor.store.tables.jobs import jobs
from conductor.store.tasks import counts
from conductor.store.tasks.queries import live_keys
from conductor.store.transaction import Transaction
from conductor.tasks.limits import Limits, check_backlog, spend
from conductor.tasks.requests import NewTask, Timing, timing_columns


@reads
def get_task(tx: Transaction, task_id: str, lock: bool = False) -> Job:
    task = get_jobs(tx, [task_id], lock).get(task_id) if is_job_id(task_id) else None
    if task is None or task.kind != "task":
        raise no_such_task(task_id)
    return task


def no_such_task(task_id: str) -> NotFoundError:
    return NotFoundError(f"there is no task {task_id[:80]!r}; one that has ended expires with its runs")


@writes
def create(tx: Transaction, commands: Mapping[str, Job], wanted: Sequence[NewTask], limits: Limits | None) -> list[Job]:
    """All or none. A repeated request gets the task that the first one made, and counts towards no limit."""
    # This lock makes the creators of one command take turns, so a key that is not found is not about to appear.
    counts.add(tx, "created", dict.fromkeys(commands, 0))
    known = get_jobs(tx, [task.job.id for task in wanted if task.job.fingerprint])
    new = []
    for place, task in enumerate(wanted):
        if task.job.id not in known:
            known[task.job.id] = task.job
            new.append(task)
        elif (earlier := known[task.job.id]).fingerprint != task.job.fingerprint:
            which = f"task {place}: " if len(wanted) > 1 else ""
            why = "whose row the database has lost" if earlier.is_lost else "from a different request"
            raise ConflictError(f"{which}this idempotency key made task {task.job.id}, {why}")
    added = Counter(task.job.parent_id for task in new)
    for command_id, count in sorted(added.items()):
        _check(tx, commands[command_id], count, limits)
    tx.insert(jobs, [task_row(task) for task in sorted(new, key=lambda task: task.job.id)])
    counts.add(tx, "created", added)
    return [known[task.job.id] for task in wanted]


def task_row(task: NewTask) -> dict[str, Any]:
    return {**job_row(task.job), "payload": task.payload}


def _check(tx: Transaction, command: Job, count: int, limits: Limits | None) -> None:
    if command.retired_at is not None:
        raise ConflictError(f"{command.name} {how_removed(command)}, and takes no new tasks")
    if limits:
        pending, paid_before = counts.get_counts(tx, command.id)
        check_backlog(limits, command.name, pending, count)
        paid_until = spend(limits, command.name, paid_before, count, tx.now())
        counts.add(tx, "paid_until", {command.id: paid_until - paid_before})


@writes
def reschedule(tx: Transaction, task_id: str, timing: Timing) -> Job:
    task, now = get_task(tx, task_id, lock=True), tx.now()
    if task.is_lost:
        raise ConflictError(why_retired(task))
    if task.next_due_at is None:
        why = "was cancelled" if task.retired_at is not None else "has already become a run"
        raise ConflictError(f"task {task.id} {why}; create a new one")
    if task.expression and timing.timezone is None:
        timing = replace(timing, timezone=task.timezone)
    if task.expression and timing.at is None and timing.delay is None and timing.schedule is None:
        timing = replace(timing, schedule=task.schedule)
    if bool(task.expression) != (timing.schedule is not None):
        raise ConflictError("a task cannot change between one-off and recurring; cancel it and create a new one")
    if timing == Timing():
        raise UsageError("give a time or a delay")
    columns = timing_columns(timing, task.id, max(now, task.settled_until))
    if task.expression and task.next_due_at <= now:
        # What has passed is decided under the old schedule. Its runs stay held until they are let in.
        runs, seats, changes = plan_tasks(tx, [task], now)
        add_runs(tx, {task.id: task}, runs, seats, changes)
    tx.update_each(jobs, {task.id: columns})
    return replace(task, **columns)


@writes
def cancel(tx: Transaction, caller: Caller, task_id: str) -> Job:
    """Harmless on a task that was cancelled before."""
    task = get_task(tx, task_id, lock=True)
    live = live_keys(tx, task.id)
    if task.retired_at is None and task.next_due_at is None and not live:
        raise ConflictError(f"task {task.id} has already ended")
    if task.retired_at is None:
        task.retired_at = tx.now()
        tx.update_each(jobs, {task.id: {"retired_at": task.retired_at}})
        record(tx, caller.actor, "cancel-task", task.parent_id, task=task.id)
    last = last_runs(tx, [task])
    reason = f"the task was cancelled by {caller.actor}"
    cancel_runs(tx, {task.id: task}, dict.fromkeys([*live, *(run.key for run in last)], reason))
    return task


def last_runs(tx: Transaction, locked: Sequence[Job]) -> list[Run]:
    """End these tasks' schedules. Each pending one gets a held run, for the caller to end with the reason.

    That way every ended task has a run that says why. The task is deleted when that run expires.
    """
    now = tx.now()
    changes: dict[str, dict[str, Any]] = {}
    runs = []
    for task in locked:
        if task.next_due_at is not None:
            when = (task.next_due_at, 0) if task.next_due_at <= now else (now, FIRST_MANUAL_OCCURRENCE)
            runs.append(run := new_run(task, *when, "task", now))
            let_go(run, BESIDE + run.key.suffix)
            change_job(task, {"next_due_at": None, "settled_until": now}, changes)
    if runs:
        tx.update_each(jobs, changes)
        insert_runs(tx, runs)
        counts.add(tx, counts.ENDED, Counter(run.parent_id for run in runs))
    return runs


def plan_tasks(
    tx: Transaction, due: Sequence[Job], now: int
) -> tuple[list[Run], dict[str, Seats], dict[str, dict[str, Any]]]:
    """What `add_runs` needs for these locked tasks. Runs that could go are held."""
    recurring = [task for task in due if task.expression]
    seats, pauses = read_seats(tx, recurring), pauses_over(tx, (task.team for task in recurring))
    earlier = {command_id: get_pauses(tx, command_id) for command_id in {task.parent_id for task in recurring}}
    changes: dict[str, dict[str, Any]] = {}
    runs: list[Run] = []
    for task in due:
        if task.expression:
            meanwhile = Meanwhile(outages=tx.memory.outages)
            planned = plan(task, now, seats[task.id], pauses[task.team], earlier[task.parent_id], meanwhile)
        else:
            planned = Plan([new_run(task, task.next_due_at or 0, 0, "task", now)], None)
            let_go(planned.runs[0], ACTIVE)
        change_job(task, {"next_due_at": planned.next_due_at, "settled_until": now}, changes)
        runs += planned.runs
    return runs, seats, changes
