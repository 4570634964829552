"""One job's past in few columns, for strips, statistics and the timeline. These walk the primary key."""

from typing import NamedTuple

from sqlalchemy import BigInteger, bindparam, func, literal_column, select

from conductor.runs.records import State
from conductor.store.database import reads
from conductor.store.tables.jobs import runs
from conductor.store.transaction import PAGE, Transaction


class Outline(NamedTuple):
    due_at: int
    occurrence: int
    attempt: int
    state: State
    cause: str | None
    due_count: int
    duration: int | None
    lateness: int | None


class Step(NamedTuple):
    """The runs in one state within one step of time. Where there is one, the three maxima are its key."""

    start: int
    state: State
    runs: int
    due_at: int
    occurrence: int
    attempt: int
    duration: int | None
    cause: str | None  # the first by the alphabet, so that an overlap shows before a pause


class Gap(NamedTuple):
    """A run that stands for several due times."""

    due_at: int
    occurrence: int
    attempt: int
    state: State
    range_end: int
    cause: str | None


_OF_JOB = runs.c.job_id == bindparam("job_id")
_KEY = runs.c.due_at, runs.c.occurrence, runs.c.attempt
_DURATION = runs.c.finished_at - runs.c.started_at
_START, _END = bindparam("start", type_=BigInteger), bindparam("end", type_=BigInteger)
_NEWEST_FIRST = [column.desc() for column in _KEY]
_LATEST = (
    select(*_KEY, runs.c.state, runs.c.cause, runs.c.due_count, _DURATION, runs.c.started_at - runs.c.not_before)
    .where(_OF_JOB)
    .order_by(*_NEWEST_FIRST)
    .limit(bindparam("most"))
)
_LAST_ATTEMPTS = _LATEST.where(~runs.c.retried)
_STEPS = (
    select((runs.c.due_at - runs.c.due_at % bindparam("step", type_=BigInteger)).label("step_start"), runs.c.state)
    .add_columns(func.count(), *map(func.max, _KEY), func.max(_DURATION), func.min(runs.c.cause))
    .where(_OF_JOB, runs.c.due_at >= _START, runs.c.due_at < _END, runs.c.range_end.is_(None), ~runs.c.retried)
    .group_by(literal_column("step_start"), runs.c.state)
    .limit(PAGE)
)
_RANGES = select(*_KEY, runs.c.state, runs.c.range_end, runs.c.cause)
_GAPS = _RANGES.where(_OF_JOB, runs.c.due_at >= _START, runs.c.due_at < _END, runs.c.range_end.is_not(None)).limit(PAGE)
_JUST_BEFORE = _RANGES.where(_OF_JOB, runs.c.due_at < _START).order_by(*_NEWEST_FIRST).limit(5)


@reads
def latest(tx: Transaction, job_id: str, most: int, *, every_attempt: bool) -> list[Outline]:
    """Newest first."""
    statement = _LATEST if every_attempt else _LAST_ATTEMPTS
    return [Outline(*row) for row in tx.execute(statement, {"job_id": job_id, "most": most})]


@reads
def steps(tx: Transaction, job_id: str, start: int, end: int, step: int) -> list[Step]:
    """Steps are counted from the epoch. Attempts that were retried are left out, and so are `gaps`."""
    return [Step(*row) for row in tx.execute(_STEPS, {"job_id": job_id, "start": start, "end": end, "step": step})]


@reads
def gaps(tx: Transaction, job_id: str, start: int, end: int) -> list[Gap]:
    """Those that reach into the time from `start` to `end`."""
    window = {"job_id": job_id, "start": start, "end": end}
    rows = [*tx.execute(_JUST_BEFORE, window), *tx.execute(_GAPS, window)]
    return [Gap(*row) for row in rows if row.range_end is not None and row.range_end >= start]
