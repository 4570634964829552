"""Reading and writing job and run rows by their keys."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Table, and_, bindparam, select

from conductor.errors import NotFoundError
from conductor.runs.keys import RunKey, is_job_id
from conductor.runs.records import FROM_COMMAND, Job, Run
from conductor.store.database import reads
from conductor.store.tables.jobs import jobs, runs
from conductor.store.transaction import Transaction, chunks

# From 1,000 values on, MariaDB turns an IN list into a subquery and may stop using the key.
_MOST_KEYS = 900

_JOB_FIELDS = [field.name for field in fields(Job) if field.name != "command"]
_BLANK_IN_A_TASK = {field.name: field.default for field in fields(Job) if field.name in FROM_COMMAND}
_RUN_FIELDS = [field.name for field in fields(Run)]
_NEW_RUN_FIELDS = _RUN_FIELDS[: _RUN_FIELDS.index("token")]
_job_values = attrgetter(*_JOB_FIELDS)
_new_run_values = attrgetter(*_NEW_RUN_FIELDS)

# Their rows fit Job(*row) and Run(*row). A task also needs its command, so only `get_jobs` can read one.
SELECT_JOBS = select(*(jobs.c[name] for name in _JOB_FIELDS))
SELECT_RUNS = select(*(runs.c[name] for name in _RUN_FIELDS))


def in_batch(table: Table) -> ColumnElement[bool]:
    """Matches the rows of one batch of runs. `by_instant` gives the parameters."""
    return and_(
        table.c.job_id.in_(bindparam("b_jobs", expanding=True)),
        table.c.due_at == bindparam("b_due_at"),
        table.c.occurrence == bindparam("b_occurrence"),
        table.c.attempt == bindparam("b_attempt"),
    )


IN_BATCH = in_batch(runs)
_GET_JOBS = SELECT_JOBS.where(jobs.c.id.in_(bindparam("ids", expanding=True))).order_by(jobs.c.id)
_LOCK_JOBS = _GET_JOBS.with_for_update()
_GET_RUNS = SELECT_RUNS.where(IN_BATCH)
_LOCK_RUNS = _GET_RUNS.with_for_update()


def by_instant(keys: Iterable[RunKey]) -> Iterator[dict[str, Any]]:
    """Parameters for IN_BATCH. The runs of a burst differ only in their job, so one statement reaches them all."""
    batches: dict[tuple[int, ...], set[str]] = defaultdict(set)
    for key in keys:
        batches[key[1:]].add(key.job_id)
    for (due_at, occurrence, attempt), job_ids in sorted(batches.items()):
        for chunk in chunks(sorted(job_ids), _MOST_KEYS):
            yield {"b_jobs": chunk, "b_due_at": due_at, "b_occurrence": occurrence, "b_attempt": attempt}


def is_run(table: Table, key: RunKey) -> ColumnElement[bool]:
    return and_(*(table.c[name] == value for name, value in key._asdict().items()))


@reads
def get_jobs(tx: Transaction, job_ids: Iterable[str], lock: bool = False) -> dict[str, Job]:
    statement = _LOCK_JOBS if lock else _GET_JOBS
    batches = chunks(sorted(set(job_ids)), _MOST_KEYS)
    rows = [row for ids in batches for row in tx.execute(statement, {"ids": ids}).all()]
    lines = {row.id: Job(*row) for row in rows if not row.parent_id}
    if len(lines) == len(rows):
        return lines
    # A command is locked only if it was asked for, or the tasks of one command could not end side by side.
    commands = lines | get_jobs(tx, {row.parent_id for row in rows if row.parent_id}.difference(lines))
    rows = [row for row in rows if not row.parent_id or row.parent_id in commands]  # see `runs.orphans`
    return {row.id: lines.get(row.id) or Job(*row, command=commands[row.parent_id]) for row in rows}  # type: ignore[misc]


@reads
def get_job(tx: Transaction, job_id: str, lock: bool = False) -> Job:
    found = get_jobs(tx, [job_id], lock) if is_job_id(job_id) else {}
    if not found:
        raise NotFoundError(f"there is no job with the id {job_id[:80]!r}")
    return found[job_id]


@reads
def get_runs(tx: Transaction, keys: Iterable[RunKey], lock: bool = False) -> dict[RunKey, Run]:
    statement = _LOCK_RUNS if lock else _GET_RUNS
    found = (Run(*row) for batch in by_instant(keys) for row in tx.execute(statement, batch).all())
    return {run.key: run for run in found}


def lock_runs(tx: Transaction, keys: Collection[RunKey]) -> tuple[dict[str, Job], list[Run]]:
    """Their jobs, and then the runs. One whose job the database has lost is left out, until that is put back."""
    locked = get_jobs(tx, (key.job_id for key in keys), lock=True)
    return locked, list(get_runs(tx, (key for key in keys if key.job_id in locked), lock=True).values())


@reads
def get_run(tx: Transaction, key: RunKey, lock: bool = False) -> Run:
    found = get_runs(tx, [key], lock)
    if not found:
        raise no_such_run(key)
    return found[key]


def no_such_run(key: RunKey) -> NotFoundError:
    return NotFoundError(f"there is no run {key.id}; it may have expired")


def job_row(job: Job) -> dict[str, Any]:
    return dict(zip(_JOB_FIELDS, _job_values(job), strict=True)) | (_BLANK_IN_A_TASK if job.command else {})


def insert_runs(tx: Transaction, new: Sequence[Run]) -> None:
    """A run that exists is left as it is: this is the key that stops duplicates."""
    tx.insert_new(runs, [dict(zip(_NEW_RUN_FIELDS, _new_run_values(run), strict=True)) for run in new])
    if any(run.stage == "ready" for run in new):
        tx.announce()


def update_runs(tx: Transaction, changes: Mapping[RunKey, Mapping[str, Any]], **where: Any) -> None:
    batches: dict[tuple[int, ...], dict[str, Mapping[str, Any]]] = defaultdict(dict)
    for key, values in changes.items():
        batches[key[1:]][key.job_id] = values
    for rest, batch in sorted(batches.items()):
        tx.update_each(runs, batch, dict(zip(RunKey._fields[1:], rest, strict=True), **where))
    if any(values.get("stage") == "ready" for values in changes.values()):
        tx.announce()


def change_job(job: Job, values: Mapping[str, Any], changes: dict[str, dict[str, Any]]) -> None:
    """Change `job` in memory, and note it in `changes` for one `update_each` later."""
    for name, value in values.items():
        setattr(job, name, value)
    changes.setdefault(job.id, {}).update(values)
