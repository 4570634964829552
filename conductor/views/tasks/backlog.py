"""How many tasks a command has before it, and what they wait for."""

from conductor.caller import Caller
from conductor.runs.records import Job
from conductor.store.system.nodes import get_fleet
from conductor.store.system.team_pauses import pause_over
from conductor.store.tasks.counts import get_counts
from conductor.store.tasks.queries import first_due_times, waiting_commands
from conductor.store.transaction import Transaction
from conductor.times import MINUTE, SECOND, format_time, roughly
from conductor.views.pools import why_no_worker
from conductor.views.shapes import Backlog, Concern

MOST_DUE_COUNTED = 1000
_LATE = 2 * SECOND
_MOST_CONCERNS = 5


def backlog_of(tx: Transaction, command: Job) -> Backlog:
    due = first_due_times(tx, command.id, tx.now(), MOST_DUE_COUNTED + 1)
    first = next(iter(due or first_due_times(tx, command.id, None, 1)), None)
    return {
        "pending": get_counts(tx, command.id).pending,
        "due": min(len(due), MOST_DUE_COUNTED),
        "more_due": len(due) > MOST_DUE_COUNTED,
        "first_due_at": None if first is None else format_time(first),
        "waiting": None if first is None else why_pending(tx, command, first),
    }


def task_concerns(tx: Transaction, caller: Caller) -> list[Concern]:
    """Tasks that wait are no runs yet, so nothing else in the status would show them."""
    now, waiting = tx.now(), waiting_commands(tx, caller.visible)
    late = sorted((each for each in waiting if now - each[1] > MINUTE), key=lambda each: each[1])
    return [
        {
            "severity": "warning",
            "code": "tasks",
            "message": f"A task of {job.name} has waited {roughly(now - due_at)}: {why_pending(tx, job, due_at)}.",
        }
        for job, due_at in late[:_MOST_CONCERNS]
    ]


def why_pending(tx: Transaction, command: Job, due_at: int) -> str | None:
    now, options = tx.now(), command.options
    if command.retired_at is not None:
        end = format_time(max(due_at, command.retired_at + options.deadline))
        if command.is_lost:
            return f"the database has lost the command's row, so a dead letter follows at {end}; create a new task"
        return f"the command was removed from {command.file}; unless it is back by {end}, a dead letter follows"
    if command.is_paused(now):
        return f"the command was paused by {command.paused_by}"
    if pause := pause_over(tx, command.team):
        return f"{pause.subject} was paused by {pause.actor}"
    if now - due_at < _LATE:
        return None
    fleet = get_fleet(tx)
    if not fleet.leaders():
        return "no scheduler is leading"
    if not fleet.takers(options.stored_queue):
        return why_no_worker(fleet, options.stored_queue, options.needs.options)
    limit = f"under concurrency={options.concurrency} and " if options.concurrency else ""
    return f"there is no room yet {limit}in the tasks' share of queue {options.queue}"
