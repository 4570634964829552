"""Finding, listing and counting crontab jobs. Tasks have no name, so the index on names passes over them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, Select, and_, case, func, or_, select

from conductor.caller import Teams
from conductor.definition import digest
from conductor.runs.health import SKIPS_THAT_MATTER
from conductor.runs.keys import is_job_id
from conductor.runs.records import BAD, Job, State
from conductor.store.crontabs.search_texts import unwritten_texts
from conductor.store.database import reads, scatter
from conductor.store.queries.paging import beyond
from conductor.store.queries.summaries import command_states
from conductor.store.queries.teams import jobs_of
from conductor.store.rows import SELECT_JOBS, get_jobs
from conductor.store.tables.jobs import jobs, runs
from conductor.store.transaction import Transaction, chunks

_LISTED = jobs.c.name > ""
_CURRENT = jobs.c.retired_at.is_(None)
_FAILING = jobs.c.last_state.in_(BAD)
_SKIPPING = or_(jobs.c.skips >= SKIPS_THAT_MATTER, jobs.c.skips_often)
_LAST_RANK = 2
_FEW = 900
_SHADOW = jobs.c.options_json.like('%"shadow":true%')


class Place(NamedTuple):
    """Where a job stands in the list."""

    rank: int
    name: str
    id: str


def _paused(now: int) -> ColumnElement[bool]:
    return and_(jobs.c.paused_at.is_not(None), or_(jobs.c.paused_until.is_(None), jobs.c.paused_until > now))


def _calm(now: int) -> ColumnElement[bool]:
    return and_(~_SKIPPING, ~_paused(now))


def _or_among(condition: ColumnElement[bool], ids: list[str]) -> ColumnElement[bool]:
    return or_(condition, jobs.c.id.in_(ids)) if ids else condition


def _failing(commands: Mapping[str, State]) -> ColumnElement[bool]:
    return _or_among(_FAILING, [command_id for command_id, state in commands.items() if state in BAD])


def _rank(failing: ColumnElement[bool]) -> ColumnElement[int]:
    return case((failing, 0), (_SKIPPING, 1), else_=_LAST_RANK)


def _shown(show: str | None, now: int, commands: Mapping[str, State]) -> ColumnElement[bool]:
    if show is None or show == "retired":
        return ~_CURRENT if show else _CURRENT
    well = [command_id for command_id, state in commands.items() if state not in BAD]
    filters: dict[str, Callable[[], ColumnElement[bool]]] = {
        "failing": lambda: _failing(commands),
        "skipping": lambda: _SKIPPING,
        "troubled": lambda: or_(_failing(commands), _SKIPPING),
        "paused": lambda: _paused(now),
        "running": lambda: jobs.c.id.in_(select(runs.c.job_id).where(runs.c.state == "running")),
        "shadow": lambda: _SHADOW,
        "ok": lambda: and_(_calm(now), _or_among(jobs.c.last_state == "succeeded", well)),
        "new": lambda: and_(_calm(now), ~_or_among(jobs.c.last_state.is_not(None), list(commands))),
    }
    return and_(_CURRENT, filters[show]())


@reads
def list_jobs(
    tx: Transaction, search: str, show: str | None, after: Place | None, most: int, teams: Teams = None
) -> dict[Place, Job]:
    """Failing jobs, then skipping ones, then the rest, each by name. Every word of `search` must be found."""
    commands = command_states(tx, teams)
    failing = _failing(commands)
    listed = select(_rank(failing).label("place"), jobs.c.name, jobs.c.id)
    listed = listed.where(_LISTED, _shown(show, tx.now(), commands), *jobs_of(teams))
    if words := search.split():
        # A search reads every job, so it is done once if it can be: few jobs lack their text, and seldom for long.
        unwritten = jobs.c.search_text.is_(None)
        maybe = listed.add_columns(unwritten).where(or_(unwritten, _holds(words, {})))
        rows = _in_order(tx, maybe, failing, after, most, at_once=True)
        if any(row[-1] for row in rows):
            matching = listed.where(_holds(words, unwritten_texts(tx, *jobs_of(teams))))
            rows = _in_order(tx, matching, failing, after, most, at_once=True)
    else:
        rows = _in_order(tx, listed, failing, after, most, at_once=False)
    places = [Place(*row[:3]) for row in rows]
    found = get_jobs(tx, [place.id for place in places])
    return {place: found[place.id] for place in places if place.id in found}


def _holds(words: Sequence[str], unwritten: Mapping[str, str]) -> ColumnElement[bool]:
    conditions = []
    for word in words:
        found = [column.icontains(word, autoescape=True) for column in (jobs.c.name, jobs.c.file, jobs.c.schedule)]
        found.append(jobs.c.search_text.contains(folded := word.casefold(), autoescape=True))
        ids = [job_id for job_id, text in unwritten.items() if folded in text] + [word] * is_job_id(word)
        conditions.append(_or_among(or_(*found), ids))
    return and_(*conditions)


@scatter("crontab jobs only")
def _in_order(
    tx: Transaction,
    statement: Select[*tuple[Any, ...]],
    failing: ColumnElement[bool],
    after: Place | None,
    most: int,
    at_once: bool,
) -> list[Row[*tuple[Any, ...]]]:
    """Unless `at_once`, only the troubled few are sorted. The rest come in the index's order, up to a full page."""
    rest = statement.where(_rank(failing) == _LAST_RANK).order_by(jobs.c.name, jobs.c.id)
    if after and after.rank >= _LAST_RANK:
        return list(tx.execute(rest.where(beyond((jobs.c.name, jobs.c.id), after[1:], descending=False)).limit(most)))
    first = statement.order_by(statement.selected_columns.place, jobs.c.name, jobs.c.id)
    if after:
        first = first.where(beyond((_rank(failing), jobs.c.name, jobs.c.id), after, descending=False))
    rows = list(tx.execute((first if at_once else first.where(or_(failing, _SKIPPING))).limit(most)))
    return rows if at_once or len(rows) == most else [*rows, *tx.execute(rest.limit(most - len(rows)))]


@scatter("crontab jobs only")
def troubled_jobs(tx: Transaction, most: int, teams: Teams = None) -> list[Job]:
    """Those that failed last come first, then failing commands, and then those that only skip."""
    failing = _failing(command_states(tx, teams))
    statement = select(jobs.c.id).where(_LISTED, _CURRENT, or_(failing, _SKIPPING), *jobs_of(teams))
    # The index alone finds them. Asked for their order at once, a planner reads the row of every job.
    if len(few := tx.execute(statement.limit(_FEW)).scalars().all()) < _FEW:
        statement = select(jobs.c.id).where(jobs.c.id.in_(few))
    order = _rank(failing), func.coalesce(jobs.c.last_failure_at, 0).desc(), jobs.c.id
    ids = tx.execute(statement.order_by(*order).limit(most)).scalars().all()
    rows = get_jobs(tx, ids)
    return [rows[job_id] for job_id in ids if job_id in rows]


@scatter("the index on names; all crontab jobs if no current one has the name")
def jobs_named(tx: Transaction, name: str, most: int, teams: Teams = None) -> list[Job]:
    """Current ones first, then the retired, latest first. A job also answers to the names that it had before."""
    order = case((_CURRENT, 0), else_=1), jobs.c.retired_at.desc(), jobs.c.id
    # To MySQL, a name of blanks equals that of every task.
    listed = SELECT_JOBS.where(_LISTED, *jobs_of(teams)).order_by(*order).limit(most)
    found = [Job(*row) for row in tx.execute(listed.where(jobs.c.name == name))]
    if found and found[0].retired_at is None:
        return found
    ever = or_(jobs.c.name == name, jobs.c.former_names.like(f"%{digest(name)}%"))
    return [Job(*row) for row in tx.execute(listed.where(ever))]


@reads
def names_of(tx: Transaction, line_ids: Collection[str]) -> dict[str, str]:
    statement = select(jobs.c.id, jobs.c.name).limit(_FEW)
    batches = chunks(sorted(line_ids), _FEW)
    return {row.id: row.name for ids in batches for row in tx.execute(statement.where(jobs.c.id.in_(ids)))}


@scatter("crontab jobs only")
def count_jobs(tx: Transaction, teams: Teams = None) -> dict[str, int]:
    now, commands = tx.now(), command_states(tx, teams)
    kinds = {"total": None} | {
        name: name for name in ("troubled", "failing", "skipping", "paused", "shadow", "retired")
    }
    sums = [func.count(case((_shown(show, now, commands), 1))) for show in kinds.values()]
    return dict(zip(kinds, map(int, tx.execute(select(*sums).where(_LISTED, *jobs_of(teams))).one()), strict=True))


@scatter("one row of the index on due times")
def earliest_due_time(tx: Transaction) -> int | None:
    due = select(jobs.c.next_due_at).where(jobs.c.parent_id == "", jobs.c.next_due_at.is_not(None))
    return tx.execute(due.order_by(jobs.c.next_due_at).limit(1)).scalar()


@scatter("crontab jobs only")
def jobs_created(tx: Transaction, after: int, until: int, most: int) -> list[tuple[int, str]]:
    """When each was first loaded, and its name. Newest first."""
    statement = select(jobs.c.created_at, jobs.c.name).where(_LISTED, jobs.c.created_at.between(after + 1, until))
    return [
        (at, name) for at, name in tx.execute(statement.order_by(jobs.c.created_at.desc(), jobs.c.name).limit(most))
    ]
