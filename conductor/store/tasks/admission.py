"""Turning as many due tasks into runs as there is room for. The rest wait in the jobs table, unread."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass

from sqlalchemy import ColumnElement, bindparam, func, or_, select

from conductor.runs.endings import Ending, how_removed
from conductor.runs.keys import BUCKETS, RunKey, bucket_of
from conductor.runs.planning import one_step
from conductor.runs.records import Job, Run
from conductor.store.database import reads, scatter, writes
from conductor.store.rows import get_jobs, get_runs, update_runs
from conductor.store.runs.ending import end_runs
from conductor.store.runs.outbox import count_as_offered
from conductor.store.runs.scheduling import add_runs
from conductor.store.system import restores
from conductor.store.system.controls import lock_control, pause_of_everything
from conductor.store.system.team_pauses import paused_teams
from conductor.store.tables.jobs import jobs, runs
from conductor.store.tasks import counts
from conductor.store.tasks.lifecycle import last_runs, plan_tasks
from conductor.store.transaction import PAGE, Transaction
from conductor.tasks.sharing import Lane, Room
from conductor.times import format_time

BATCH = 250

Buckets = Sequence[range] | None  # those of the caller's partitions; None for all

_DUE = (
    select(jobs.c.id, jobs.c.next_due_at)
    .where(jobs.c.parent_id == bindparam("command"), jobs.c.next_due_at <= bindparam("until"))
    .order_by(jobs.c.next_due_at)
    .limit(bindparam("most"))
)
# One statement, so that a run which is claimed or given back meanwhile is seen exactly once.
_LIVE = (
    select(runs.c.parent_id, runs.c.queue, func.count())
    .where(or_(runs.c.state == "running", runs.c.stage.in_(["ready", "offered"])), runs.c.origin == "task")
    .where(runs.c.state.in_(["queued", "running"]))  # implied, but MySQL would scan the history for the OR alone
    .group_by(runs.c.parent_id, runs.c.queue)
    .limit(PAGE)
)


@dataclass(frozen=True, slots=True)
class Demand:
    """What waits in one lane, as far as the caller knows."""

    has_due: bool = False
    held_since: int | None = None


def _within(buckets: Buckets) -> list[ColumnElement[bool]]:
    return [] if buckets is None else [or_(*(runs.c.bucket.between(part[0], part[-1]) for part in buckets))]


@scatter("a page of the index on due times; only where there are task commands")
def _due(tx: Transaction, command_id: str, until: int, most: int, buckets: Buckets) -> list[tuple[str, int]]:
    """Reads the index alone: asked for the bucket too, MariaDB walks through every task that has ended.

    So a partition's leader picks its own from the head of the line, which the other leaders keep moving.
    """
    window = most if buckets is None else min(PAGE, 2 * max(most, 25) * BUCKETS // sum(map(len, buckets)))
    rows = tx.execute(_DUE, {"command": command_id, "until": until, "most": window})
    ours = (row for row in rows if buckets is None or any(bucket_of(row.id) in part for part in buckets))
    return [(task_id, due_at) for task_id, due_at in ours][:most]


@scatter("a page of the outbox index; only while retries of tasks wait")
def _held(tx: Transaction, lane: Lane, since: int | None, most: int, buckets: Buckets) -> list[RunKey]:
    if since is None:
        return []
    statement = select(*runs.primary_key).where(runs.c.stage == "held", runs.c.queue == lane.queue)
    # concat hides the index on parents, by which the planner would read the command's whole history.
    statement = statement.where(runs.c.offer_at.between(since, tx.now()), runs.c.parent_id.concat("") == lane[0])
    rows = tx.execute(statement.where(*_within(buckets)).order_by(runs.c.offer_at).limit(most))
    return [RunKey(*row) for row in rows]


@scatter("running and ready runs only; only while tasks are due")
def _live(tx: Transaction) -> dict[Lane, int]:
    return {Lane(command_id, queue): count for command_id, queue, count in tx.execute(_LIVE)}


@reads
def first_due(tx: Transaction, command_ids: Sequence[str], until: int, buckets: Buckets) -> dict[str, int]:
    """One step into the index for each command: a GROUP BY would read the whole backlog on most databases."""
    return {command: due_at for command in command_ids for _, due_at in _due(tx, command, until, 1, buckets)}


@scatter("tasks' retries only; only where there are task commands")
def held_since(tx: Transaction, buckets: Buckets) -> dict[Lane, int]:
    """For each lane with held runs whose backoff is over, when the first one's ended."""
    statement = select(runs.c.parent_id, runs.c.queue, func.min(runs.c.offer_at))
    statement = statement.where(runs.c.stage == "held", runs.c.offer_at <= tx.now(), *_within(buckets))
    rows = tx.execute(statement.group_by(runs.c.parent_id, runs.c.queue).limit(PAGE))
    return {Lane(command_id, queue): since for command_id, queue, since in rows}


@writes
def admit(
    tx: Transaction,
    demand: Mapping[Lane, Demand],
    capacity: Mapping[str, int],
    limits: Mapping[str, int | None],
    offer: bool,
    buckets: Buckets,
) -> list[Run]:
    """The runs that were made or let in. `demand` is in the order of whose turn it is.

    With `offer` they are stored as offered, and the caller publishes them after the commit.
    """
    if buckets is not None:
        lock_control(tx, "task-admission")  # or each partition's leader would fill the same free slots
    live = _live(tx)
    held, due = _choose(tx, demand, Room(capacity, limits, live), buckets)
    if not (held or due):
        return []
    # That choice was only a hint. Under the commands' locks nobody else can let a run of theirs in.
    locked = get_jobs(tx, [*(lane.command_id for lane in demand), *(key.job_id for key in held), *due], lock=True)
    restores.check(tx)
    now = tx.now()
    if pause_of_everything(tx):
        return []
    paused = paused_teams(tx, (job.team for job in locked.values()))
    lines = (job for job in locked.values() if job.kind == "command" and job.team not in paused)
    commands = {job.id: job for job in lines if is_open(job, now)}
    limits = {command.id: command.options.concurrency for command in commands.values()}
    room = Room(capacity, limits, _live(tx) if any(limits.values()) else live)

    held = [key for key in held if key.job_id in locked]  # see `runs.orphans`
    again = [run for run in get_runs(tx, held, lock=True).values() if run.parent_id in commands]
    again = _let_in(again, room, offer, now)
    columns = ("stage", "not_before", "offer_at", "offers")
    update_runs(tx, {run.key: {name: getattr(run, name) for name in columns} for run in again})

    tasks = [task for task_id in due if (task := locked.get(task_id)) and task.parent_id in commands]
    tasks = one_step((task for task in tasks if task.next_due_at is not None and task.next_due_at <= now), now)
    spare = deepcopy(room)  # another leader may have used some since the choice; those tasks stay pending
    tasks = [task for task in tasks if spare.take(Lane(task.parent_id, task.options.stored_queue))]
    new, seats, changes = plan_tasks(tx, tasks, now)
    _let_in(new, room, offer, now)
    add_runs(tx, locked, new, seats, changes)
    counts.add(tx, counts.ENDED, Counter(task.parent_id for task in tasks if task.next_due_at is None))
    return again + new


def is_open(command: Job, now: int) -> bool:
    return command.retired_at is None and not command.is_paused(now)


def _choose(
    tx: Transaction, demand: Mapping[Lane, Demand], room: Room, buckets: Buckets
) -> tuple[list[RunKey], list[str]]:
    """Within a lane, retries go before new tasks, so that a command which fails does not pile them up."""
    found: dict[Lane, list[RunKey | str]] = {}
    for lane, waiting in demand.items():
        if most := min(room.left(lane), BATCH):
            found[lane] = [*_held(tx, lane, waiting.held_since, most, buckets)]
            if waiting.has_due and (most := most - len(found[lane])):
                found[lane] += [task_id for task_id, _ in _due(tx, lane.command_id, tx.now(), most, buckets)]
    granted = room.share({lane: len(items) for lane, items in found.items()}, BATCH)
    chosen = [item for lane, count in granted.items() for item in found[lane][:count]]
    return [item for item in chosen if not isinstance(item, str)], [item for item in chosen if isinstance(item, str)]


def _let_in(candidates: Sequence[Run], room: Room, offer: bool, now: int) -> list[Run]:
    ready = (run for run in candidates if run.stage == "held" and run.not_before <= now)
    going = [run for run in ready if room.take(Lane(run.parent_id, run.queue))]
    for run in going:
        run.stage, run.not_before, run.offer_at = "ready", now, now  # its deadline starts here
    if offer:
        count_as_offered(going, now)
    return going


def is_given_up(command: Job, now: int) -> bool:
    """A removed command's tasks wait for as long as its deadline, in case it was removed by mistake."""
    return command.retired_at is not None and now >= command.retired_at + command.options.deadline


@writes
def give_up(tx: Transaction, lane: Lane, waiting: Demand, buckets: Buckets) -> list[Run]:
    """Make dead letters of a batch of a removed command's due tasks."""
    held = _held(tx, lane, waiting.held_since, BATCH, buckets)
    due = [task_id for task_id, _ in _due(tx, lane.command_id, tx.now(), BATCH, buckets)]
    locked = get_jobs(tx, [lane.command_id, *(key.job_id for key in held), *due], lock=True)
    command, now = locked.get(lane.command_id), tx.now()
    if command is None or not is_given_up(command, now):
        return []
    held = [key for key in held if key.job_id in locked]  # see `runs.orphans`
    ending = [run for run in get_runs(tx, held, lock=True).values() if run.stage == "held"]
    tasks = [task for task_id in due if (task := locked.get(task_id)) and (task.next_due_at or 0) <= now]
    ending += last_runs(tx, tasks)
    reason = f"its command {how_removed(command)} at {format_time(command.retired_at or 0)}"
    end_runs(tx, locked, [(run, Ending("missed", now, "removed", reason)) for run in ending])
    return ending
