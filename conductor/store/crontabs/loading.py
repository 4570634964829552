"""Writing crontabs into the jobs table, a page at a time, so that a large load delays no due job."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from sys import intern
from typing import Any

from sqlalchemy import or_, select

from conductor.crontab.changes import Change, StoredJob, only_add
from conductor.crontab.matching import fingerprint
from conductor.crontab.model import Entry
from conductor.crontab.naming import with_former
from conductor.crontab.sharing import is_same_content
from conductor.definition import digest, dump_options, load_options
from conductor.errors import ConflictError
from conductor.runs.keys import bucket_of
from conductor.runs.planning import first_due_time
from conductor.runs.records import Job
from conductor.store.audit import audit_row, record
from conductor.store.crontabs.definitions import add_definitions, body_of, note_use
from conductor.store.crontabs.former_names import audited_name
from conductor.store.database import Database, reads, scatter, writes
from conductor.store.rows import change_job, get_job, get_jobs, job_row
from conductor.store.runs.actions import start_now
from conductor.store.runs.scheduling import settle
from conductor.store.system.controls import get_control, lock_control, set_control
from conductor.store.system.team_pauses import pause_over
from conductor.store.tables.jobs import audit, jobs
from conductor.store.transaction import PAGE, Transaction
from conductor.stored import from_stored

ACTOR = "crontab"
_VERSION = "crontabs"
_READ_PAGE = 2000
_AUDITED = ("name", "file", "schedule", "timezone", "definition_id")


@dataclass(frozen=True, slots=True)
class Version:
    """One state of all the crontab files, and when a scheduler first saw it."""

    digest: str
    stamp: int
    loader: str | None = None  # the token of the load in progress; None once it is complete
    files: str = ""  # digest of the files alone, without the settings that they are read with
    settings_stamp: int = 0  # when the scheduler that has those settings started
    jobs: int | None = None  # `checksum` of the current jobs, as the load left them
    shares: bool = False  # large sets of variables are stored once, which the first release cannot read


class OvertakenError(ConflictError):
    """Another scheduler has begun a load of its own."""


@reads
def stored_version(tx: Transaction) -> Version | None:
    return _version(get_control(tx, _VERSION))


@writes
def begin_load(tx: Transaction, ours: Version, again: bool = False) -> bool:
    """Whether to go on. A stale leader must not bring back an old crontab, so other content needs a newer stamp.

    Content that is loaded already is loaded `again` only if asked.
    """
    stored = _version(lock_control(tx, _VERSION))
    if stored is None or (stored.digest != ours.digest and stored.stamp < ours.stamp):
        _set_version(tx, ours)
        return True
    if stored.digest != ours.digest:
        return False
    stamp, settings_stamp = max(stored.stamp, ours.stamp), max(stored.settings_stamp, ours.settings_stamp)
    go_on = again or stored.loader is not None
    _set_version(tx, replace(ours if go_on else stored, stamp=stamp, settings_stamp=settings_stamp))
    return go_on


def check_loader(tx: Transaction, token: str) -> Version:
    stored = _version(lock_control(tx, _VERSION))
    if stored is None or stored.loader != token:
        raise OvertakenError("another scheduler took over loading the crontabs")
    return stored


def complete_load(tx: Transaction, token: str, jobs_left: int, **counts: int) -> None:
    stored = check_loader(tx, token)
    _set_version(tx, replace(stored, loader=None, jobs=jobs_left))
    if any(counts.values()):
        record(tx, ACTOR, "load", "", **counts)


def _version(value: Any) -> Version | None:
    return from_stored(Version, value) if value else None


def _set_version(tx: Transaction, version: Version) -> None:
    set_control(tx, _VERSION, asdict(version))


def stored_jobs(db: Database) -> list[StoredJob]:
    """Every job that came from a crontab, retired ones too."""
    found: list[StoredJob] = []
    while page := _stored_page(db, found[-1] if found else None):
        found += page
    return found


def checksum(current: Iterable[tuple[StoredJob | Entry, str]]) -> int:
    """Of jobs with their definitions' ids, in any order. It shows whether something else has changed the table."""
    rows = ((job.name, job.file, job.line, job.expression, job.timezone, pinned) for job, pinned in current)
    return sum(int(digest(repr(row))[:8], 16) for row in rows)


def stored_checksum(db: Database) -> int:
    total, last = 0, None
    while page := _stored_page(db, last):
        total, last = total + checksum((job, job.definition_id) for job in page if not job.retired), page[-1]
    return total


@scatter("a page of the index on names")
def _stored_page(tx: Transaction, after: StoredJob | None) -> list[StoredJob]:
    c = jobs.c
    onward = (c.name >= after.name, or_(c.name > after.name, c.id > after.id)) if after else (c.name > "",)
    columns = c.id, c.name, c.named, c.file, c.line, c.schedule, c.fingerprint, c.retired_at, c.kind, c.definition_id
    statement = select(*columns, c.expression, c.timezone, c.description, c.team, c.former_names)
    rows = tx.execute(statement.where(*onward).order_by(c.name, c.id).limit(_READ_PAGE))
    # Many jobs have the same file, schedule and zone, and a load holds all jobs at once.
    return [
        StoredJob(
            id_,
            name,
            named,
            intern(file),
            line,
            intern(schedule),
            mark,
            ended is not None,
            intern(kind),
            pin,
            intern(expression),
            intern(zone),
            text,
            team=team and intern(team),
            former_names=had,
        )
        for id_, name, named, file, line, schedule, mark, ended, kind, pin, expression, zone, text, team, had in rows
    ]


@scatter("crontab jobs only")
def named_queues(tx: Transaction) -> set[str]:
    options = select(jobs.c.options_json).distinct().where(jobs.c.name > "", jobs.c.retired_at.is_(None)).limit(PAGE)
    return {load_options(text).queue for text in tx.execute(options).scalars()}


@writes
def apply_changes(tx: Transaction, token: str, changes: Sequence[Change], new_ids: Sequence[str]) -> list[Job]:
    """Each change has an id in `new_ids`, in case it adds a job. Returns the jobs that were retired while paused."""
    # The check holds a lock until the commit. A page of new jobs checks last, so that two can be written at once.
    if not (checks_last := only_add(changes)):
        check_loader(tx, token)
    locked = get_jobs(tx, [change.job_id for change in changes if change.job_id], lock=True)
    if any(change.job_id and change.job_id not in locked for change in changes):
        raise OvertakenError("a job has expired since the load was planned")
    now = tx.now()
    settle(tx, locked.values(), now)  # under the old definitions
    new_jobs, new_definitions, old_definitions, entries = [], [], [], []
    updates: dict[str, dict[str, Any]] = {}
    for change, new_id in zip(changes, new_ids, strict=True):
        if change.entry is None:
            change_job(locked[change.job_id or ""], {"retired_at": now, "next_due_at": None}, updates)
            entries.append(audit_row(now, ACTOR, "retire", change.job_id or "", {}))
            continue
        body = body_of(change.entry.definition, change.shared)
        wanted = _columns(change.entry, change.definition_id)
        if change.job_id is None:
            job = Job(new_id, change.entry.kind, bucket_of(new_id), now, **wanted)
            job.next_due_at = first_due_time(job, now)
            new_jobs.append(job_row(job))
            new_definitions.append((job.id, job.definition_id, body))
            continue
        job = locked[change.job_id]
        changed = {name: value for name, value in wanted.items() if getattr(job, name) != value}
        detail = {name: [getattr(job, name), changed[name]] for name in _AUDITED if name in changed}
        if "name" in changed:
            detail["name"][0] = audited_name(job, change.entry.definition)
            changed["former_names"] = with_former(job.former_names, job.name)
        if "definition_id" in changed:
            old_definitions.append((job.id, job.definition_id))
            if is_same_content(*detail["definition_id"]):
                del detail["definition_id"]  # it is only stored in another way
        if detail or "retired_at" in changed:
            entries.append(audit_row(now, ACTOR, "restore" if "retired_at" in changed else "edit", job.id, detail))
        change_job(job, changed, updates)
        if "definition_id" in changed:
            new_definitions.append((job.id, job.definition_id, body))
        if changed.keys() & {"definition_id", "expression", "description"}:
            updates[job.id] |= {"search_text": None, "search_basis": None}
        if changed.keys() & {"expression", "timezone", "options_json", "retired_at"}:
            change_job(job, {"next_due_at": first_due_time(job, now)}, updates)
    add_definitions(tx, new_definitions)
    note_use(tx, old_definitions)
    tx.insert(jobs, new_jobs)
    tx.update_each(jobs, updates)
    tx.insert(audit, entries)
    if checks_last:
        check_loader(tx, token)
    return [job for job in locked.values() if job.retired_at is not None and job.is_paused(now)]


def _columns(entry: Entry, definition_id: str) -> dict[str, Any]:
    return {
        "name": entry.name,
        "named": entry.named,
        "file": entry.file,
        "line": entry.line,
        "fingerprint": fingerprint(entry),
        "definition_id": definition_id,
        "options_json": dump_options(entry.definition.options),
        "team": entry.definition.options.team,
        "follows": bool(entry.definition.options.after) or None,
        "description": entry.description,
        "schedule": entry.schedule,
        "expression": entry.expression,
        "timezone": entry.timezone,
        "retired_at": None,
    }


@writes
def boot(tx: Transaction, job_id: str) -> None:
    """Start a @reboot job. It waits for a run from before the restart, which is about to be found lost."""
    job = get_job(tx, job_id, lock=True)
    now, options = tx.now(), job.options
    is_ours = (options.start or 0) <= now and (options.end is None or now < options.end)
    if is_ours and not job.is_paused(now) and not pause_over(tx, job.team):
        start_now(tx, job, "reboot", "queue" if options.overlap == "skip" else options.overlap)
