"""Taking dead letters off the list, and finding the line that took a removed one's place."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement

from conductor.caller import Teams
from conductor.runs.keys import RunKey
from conductor.runs.records import BAD, Job, Run, State
from conductor.store.audit import Bulk, record, record_in_bulk
from conductor.store.database import scatter, writes
from conductor.store.queries.teams import runs_of
from conductor.store.rows import SELECT_JOBS, SELECT_RUNS, get_jobs, get_runs, update_runs
from conductor.store.tables.jobs import jobs, runs
from conductor.store.transaction import PAGE, Transaction
from conductor.times import MINUTE

DEAD = runs.c.state.in_(BAD), runs.c.dead, runs.c.origin != "canary"
CAUSE = runs.c.state, runs.c.cause, runs.c.exit_code
_ONE_LOAD = MINUTE  # a load stores its changes in batches, so their times differ a little
_MOST_MENDINGS = 10


class Cause(NamedTuple):
    state: State
    cause: str | None
    exit_code: int | None


def owned_by(owner: Job | None, cause: Cause | None) -> list[ColumnElement[bool]]:
    column = runs.c.parent_id if owner and owner.kind == "command" else runs.c.job_id
    conditions = [column == owner.id] if owner else []
    return conditions + [each == value for each, value in zip(CAUSE, cause or (), strict=False)]


@scatter("dead letters only, up to a limit")
def oldest(
    tx: Transaction, owner: Job | None, cause: Cause | None, teams: Teams, most: int, since: int = 0
) -> list[Run]:
    statement = SELECT_RUNS.where(*DEAD, *owned_by(owner, cause), *runs_of(tx, teams), runs.c.due_at >= since)
    return [Run(*row) for row in tx.execute(statement.order_by(runs.c.due_at).limit(most))]


@writes
def dismiss(tx: Transaction, actor: str, keys: Sequence[RunKey], bulk: Bulk | None, audited: bool = True) -> int:
    """How many of them were dead letters. With no `bulk`, each gets an audit entry of its own."""
    get_jobs(tx, (key.job_id for key in keys), lock=True)
    dead = [run for run in get_runs(tx, keys, lock=True).values() if run.dead]
    update_runs(tx, {run.key: {"dead": False, "dismissed_by": actor} for run in dead})
    if audited and bulk:
        for owner_id, count in sorted(Counter(run.owner_id for run in dead).items()):
            record_in_bulk(tx, bulk, actor, "dismiss", owner_id, count)
    elif audited:
        for run in dead:
            record(tx, actor, "dismiss", run.owner_id, run=run.id, **({"task": run.job_id} if run.parent_id else {}))
    return len(dead)


@scatter("crontab jobs only, and only for a removed one")
def successor_of(tx: Transaction, job: Job) -> Job | None:
    """The current job that came in its file, with its schedule and team, in the load that removed it.

    That is what mending an unnamed line's command looks like. Where several fit, only one on the same line counts.
    """
    if job.kind != "cron" or job.retired_at is None:
        return None
    for _ in range(_MOST_MENDINGS):
        if (removed_at := job.retired_at) is None:
            return job
        alike = jobs.c.name > "", jobs.c.kind == "cron", jobs.c.file == job.file, jobs.c.schedule == job.schedule
        same_load = jobs.c.created_at.between(max(removed_at - _ONE_LOAD, job.created_at + 1), removed_at + _ONE_LOAD)
        rows = tx.execute(SELECT_JOBS.where(*alike, same_load).limit(PAGE))
        found = [other for other in (Job(*row) for row in rows) if other.team == job.team]
        nearest = min((abs(other.created_at - removed_at) for other in found), default=0)
        found = [other for other in found if abs(other.created_at - removed_at) == nearest]
        found = found if len(found) == 1 else [other for other in found if other.line == job.line]
        if len(found) != 1:
            return None
        [job] = found
    return None
