"""Live runs whose job's row is gone, and tasks whose command's is, which only damage to the database brings about.

A run cannot end without its job, so the job is put back as a retired one. What it ran and when is not known any more,
so nothing more of it starts. Until then, whatever serves many jobs passes over its runs: see `rows.lock_runs`.
"""

from sqlalchemy import bindparam, select

from conductor.runs.endings import for_a_lost_job
from conductor.runs.keys import RunKey, bucket_of
from conductor.runs.records import LIVE, LOST, Job, lost_name
from conductor.store.database import scatter, writes
from conductor.store.rows import get_jobs, get_runs, job_row, lock_runs
from conductor.store.runs.ending import end_runs
from conductor.store.system import restores
from conductor.store.tables.jobs import definitions, jobs, runs
from conductor.store.tables.tasks import task_counts
from conductor.store.transaction import PAGE, Transaction
from conductor.times import SECOND

_BATCH = 200
_OLD_ENOUGH = 5 * SECOND  # most runs have ended by then, and cost no look at their job
_ORPHANS = (
    select(*runs.primary_key)
    .outerjoin_from(runs, jobs, jobs.c.id == runs.c.job_id)
    .where(runs.c.state.in_(LIVE), runs.c.created_at < bindparam("before"), jobs.c.id.is_(None))
    .order_by(runs.c.state, runs.c.due_at)
    .limit(_BATCH)
)
# Each command that has had a task has this count, so no task need be read.
_LOST_COMMANDS = (
    select(task_counts.c.job_id)
    .outerjoin_from(task_counts, jobs, jobs.c.id == task_counts.c.job_id)
    .where(task_counts.c.name == "created", jobs.c.id.is_(None))
    .limit(_BATCH)
)


@scatter("a row for each task command")
def lost_commands(tx: Transaction) -> list[str]:
    return list(tx.execute(_LOST_COMMANDS).scalars())


@scatter("live runs only")
def lost_jobs(tx: Transaction) -> dict[str, RunKey]:
    """Each with one of its live runs."""
    return {row.job_id: RunKey(*row) for row in tx.execute(_ORPHANS, {"before": tx.now() - _OLD_ENOUGH})}


@writes
def put_back_command(tx: Transaction, job_id: str) -> None:
    latest = select(definitions.c.id).where(definitions.c.job_id == job_id).order_by(definitions.c.created_at.desc())
    pinned = tx.execute(latest.limit(1)).scalar() or ""
    _insert(tx, Job(job_id, "command", bucket_of(job_id), tx.now(), name=lost_name(job_id), definition_id=pinned))


@writes
def put_back_job(tx: Transaction, key: RunKey) -> None:
    """Its queued runs end here, and a running one ends as usual."""
    now, job_id, run = tx.now(), key.job_id, get_runs(tx, [key]).get(key)
    if run and not run.parent_id:
        _insert(tx, Job(job_id, "cron", run.bucket, now, name=lost_name(job_id), definition_id=run.definition_id))
    elif run and (command := get_jobs(tx, [run.parent_id]).get(run.parent_id)):  # or it waits for its command
        _insert(tx, Job(job_id, "task", run.bucket, run.created_at, command.id, settled_until=now, command=command))
    if (job := get_jobs(tx, [job_id], lock=True).get(job_id)) and job.is_lost:  # or the row has come back by itself
        every = select(*runs.primary_key).where(runs.c.job_id == job_id, runs.c.seat > "").limit(PAGE)
        locked, live = lock_runs(tx, [RunKey(*row) for row in tx.execute(every)])
        end_runs(tx, locked, [(each, for_a_lost_job(now)) for each in live if each.state == "queued"])


def _insert(tx: Transaction, job: Job) -> None:
    restores.check(tx)  # a restore empties the table of jobs for a moment
    tx.insert_new(jobs, [job_row(job) | {"fingerprint": LOST, "retired_at": tx.now()}])
