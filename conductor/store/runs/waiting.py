"""Queued runs that must not start: those under a pause, and those that came back with a backup.

A run that waits for a pause gives up its seat and stands in line, so that a run by hand can go. Its stage is `paused`.
Its deadline starts again when it leaves the line.
"""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Executable, select

from conductor.runs.endings import Ending
from conductor.runs.keys import RunKey
from conductor.runs.records import IN_LINE, Job, Run
from conductor.store.database import Database, scatter, writes
from conductor.store.rows import SELECT_RUNS, get_jobs, get_runs, lock_runs, update_runs
from conductor.store.runs.ending import end_runs
from conductor.store.runs.seats import is_asked_for, paused_among, promote
from conductor.store.system.restores import check
from conductor.store.tables.jobs import runs
from conductor.store.transaction import PAGE, Transaction, chunks
from conductor.times import format_time

BATCH = 200

_MAY_GO = ("ready", "offered")
_BY_STAGE = select(*runs.primary_key).order_by(runs.c.stage, runs.c.queue).limit(PAGE)
_PAUSED = _BY_STAGE.where(runs.c.stage == "paused")
# A task's retry is held until its command lets it in.
_RETRIES = _BY_STAGE.where(runs.c.stage.in_(_MAY_GO), runs.c.attempt > 1, runs.c.origin != "task")


@scatter("runs at some stages, which is a stretch of the outbox index")
def _at_stages(tx: Transaction, statement: Executable) -> list[RunKey]:
    return [RunKey(*row) for row in tx.execute(statement)]


def _of_jobs(tx: Transaction, job_ids: Collection[str]) -> list[RunKey]:
    """Their live runs that have a stage."""
    statement = select(*runs.primary_key).where(runs.c.job_id.in_(sorted(job_ids)), runs.c.seat > "")
    return [RunKey(*row) for row in tx.execute(statement.where(runs.c.stage.concat("") != "").limit(PAGE))]


def follow_pause(tx: Transaction, job: Job) -> None:
    """For one job that was just paused or resumed, or is about to be run by hand. The caller holds its lock."""
    _follow(tx, {job.id: job}, get_runs(tx, _of_jobs(tx, [job.id]), lock=True).values())


def follow_pauses(db: Database | Transaction, most: int = PAGE) -> None:
    """The same for all jobs: pauses of many, pauses that end by themselves, and retries that an older worker made."""
    keys = _at_stages(db, _RETRIES)
    waiting = _at_stages(db, _PAUSED)
    jobs = get_jobs(db, (key.job_id for key in (*keys, *waiting)))
    paused = paused_among(db, jobs.values())
    keys = [key for key in keys if key.job_id in paused]
    waiting = [key for key in waiting if key.job_id in jobs]  # see `orphans`
    keys += [key for key in waiting if key.job_id not in paused or jobs[key.job_id].retired_at is not None]
    for batch in chunks(keys[:most], BATCH):
        _lock_and_follow(db, batch)


@writes
def _lock_and_follow(tx: Transaction, keys: Sequence[RunKey]) -> None:
    _follow(tx, *lock_runs(tx, keys))


def _follow(tx: Transaction, jobs: Mapping[str, Job], locked: Collection[Run]) -> None:
    if not locked:
        return
    now, paused = tx.now(), paused_among(tx, jobs.values())
    changes: dict[RunKey, dict[str, object]] = {}
    removed = []
    for run in locked:
        job = jobs[run.job_id]
        if run.stage == "paused" and job.id not in paused:
            changes[run.key] = {"stage": None}
        elif run.stage == "paused" and job.retired_at is not None:  # nobody can resume it any more
            removed.append((run, Ending("cancelled", now, "removed", "its line was removed during a pause")))
        elif run.stage in _MAY_GO and run.attempt > 1 and job.id in paused and not is_asked_for(tx, run, job):
            changes[run.key] = {"seat": IN_LINE + run.key.suffix, "stage": "paused", "offer_at": None}
    update_runs(tx, changes)
    if removed:
        end_runs(tx, jobs, removed)
    promote(tx, {key.job_id: jobs[key.job_id] for key in changes}, now)


def end_doubtful(db: Database) -> bool:
    """A batch of the runs that were queued in a backup, and may have run since. True if there may be more."""
    mark = check(db)
    if mark is None or not mark.doubts(0, db.clock.now()):
        return False
    keys = _queued_before(db, mark.restored_at)
    if keys:
        _end_doubtful(db, keys, mark.restored_at)
    return len(keys) == BATCH


@scatter("queued runs only; only after a restore")
def _queued_before(tx: Transaction, instant: int) -> list[RunKey]:
    statement = SELECT_RUNS.with_only_columns(*runs.primary_key).where(runs.c.state == "queued")
    statement = statement.where(runs.c.due_at < instant, runs.c.created_at < instant)
    return [RunKey(*row) for row in tx.execute(statement.order_by(runs.c.state, runs.c.due_at).limit(BATCH))]


@writes
def _end_doubtful(tx: Transaction, keys: Sequence[RunKey], restored_at: int) -> None:
    jobs, found = lock_runs(tx, keys)
    reason = f"it was queued in a database that was restored at {format_time(restored_at)}, so it may have run already"
    ending = Ending("missed", tx.now(), "restored", reason)
    end_runs(tx, jobs, [(run, ending) for run in found if run.state == "queued"])
