"""What loading some crontabs would do to the jobs that are stored."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from conductor.crontab.model import Crontab, Entry, KnownJob
from conductor.crontab.naming import assign_names
from conductor.crontab.sharing import Shared, definition_id, share_variables
from conductor.crontab.teams import match_by_team
from conductor.definition import Definition


@dataclass(frozen=True, slots=True)
class StoredJob(KnownJob):
    expression: str = ""
    timezone: str = ""
    description: str | None = None


@dataclass(frozen=True, slots=True)
class Change:
    job_id: str | None  # None for a new job
    entry: Entry | None  # None for a job to retire
    shared: Shared | None = None  # where its variables are stored, if not in its definition
    definition_id: str = ""  # the entry's
    moved: bool = False  # nothing differs but the number of its line


def only_add(changes: Sequence[Change]) -> bool:
    return all(change.job_id is None for change in changes)


@dataclass(slots=True)
class Load:
    changes: list[Change] = field(default_factory=list)
    kept: set[str] = field(default_factory=set)  # files whose last good version stays in force


def plan_load(
    crontabs: Sequence[Crontab],
    complete: bool,
    stored: Sequence[StoredJob],
    loaded_before: Collection[str],
    parts: Sequence[tuple[str, bool]] = (),
    share: bool = False,
    definition_of: Callable[[KnownJob], Definition] | None = None,
) -> Load:
    """With `complete` False, a file that is absent may only be out of reach, and retires nothing.

    A team's file goes by its own entry in `parts` instead. With `share`, large sets of variables are stored once.
    Without `definition_of`, names are taken as they were derived, whichever job has had them.
    """
    load = Load()
    load.kept = kept_files(crontabs, complete, stored, loaded_before, parts)
    with_errors = load.kept.intersection(crontab.source.name for crontab in crontabs)
    stored = [replace(job, stays=True) if job.file in with_errors else job for job in stored]
    loaded = [crontab for crontab in crontabs if crontab.source.name not in load.kept]
    entries = [entry for crontab in loaded for entry in crontab.entries]
    places = [place for crontab in loaded for place in share_variables(crontab)] if share else [None] * len(entries)
    by_id = {job.id: job for job in stored}
    new = []
    matched = match_by_team(entries, stored)
    if definition_of:
        entries = assign_names(entries, matched, stored, load.kept, definition_of)
    for entry, shared, known in zip(entries, places, matched, strict=True):
        pinned = definition_id(entry.definition, shared)
        if known is None:
            new.append(Change(None, entry, shared, pinned))
        elif _differs(job := by_id.pop(known.id), entry, pinned):
            moved = not _differs(replace(job, line=entry.line), entry, pinned)
            load.changes.append(Change(known.id, entry, shared, pinned, moved))
    gone = [Change(job.id, None) for job in by_id.values() if not job.retired and job.file not in load.kept]
    # An edited command retires one job and adds another. Retiring first keeps a large load from running both.
    load.changes = gone + new + load.changes
    return load


def kept_files(
    crontabs: Sequence[Crontab],
    complete: bool,
    stored: Sequence[StoredJob],
    loaded_before: Collection[str],
    parts: Sequence[tuple[str, bool]],
) -> set[str]:
    present = {crontab.source.name for crontab in crontabs}
    kept = {c.source.name for c in crontabs if c.has_errors and c.source.name in loaded_before}
    for file in {*loaded_before, *(job.file for job in stored if not job.retired)} - present:
        if not next((whole for name, whole in parts if f"{file}/".startswith(f"{name}/")), complete):
            kept.add(file)
    return kept


def _differs(job: StoredJob, entry: Entry, pinned: str) -> bool:
    return (
        job.retired
        or (job.name, job.named, job.file, job.line) != (entry.name, entry.named, entry.file, entry.line)
        or (job.schedule, job.expression, job.timezone) != (entry.schedule, entry.expression, entry.timezone)
        or job.description != entry.description
        or job.definition_id != pinned
    )
