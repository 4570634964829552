"""Watching the crontab files, and loading them when they change."""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial

import structlog

from conductor import __version__
from conductor.crontab import calendar_files
from conductor.crontab.changes import Change, Load, StoredJob, plan_load
from conductor.crontab.model import Crontab, Problem, ReadSettings, Snapshot
from conductor.crontab.parser import parse_all
from conductor.crontab.team_files import read_all, signature_of_all
from conductor.crontab.unfinished import doubts_about, refused
from conductor.definition import digest
from conductor.errors import DatabaseError
from conductor.runs.keys import new_token
from conductor.scheduler.applying import apply
from conductor.scheduler.drift import Drift
from conductor.scheduler.linking import link, store_calendars
from conductor.scheduler.patience import Patience
from conductor.store.crontabs import definitions, former_names, loading, sources
from conductor.store.crontabs.loading import Version
from conductor.store.database import Database
from conductor.store.system import nodes, restores

log = structlog.get_logger()

_LOOK_EVERY = 0.3
_BLIND_AFTER = 2.0  # between two looks
_RESTLESS_AFTER = 2.0  # of changes at every look
_MOST_LOGGED = 30


def load(
    db: Database,
    snapshot: Snapshot,
    settings: ReadSettings,
    version: Version,
    again: bool = False,
    patience: Patience | None = None,
) -> bool:
    """False if the database already holds this content, or newer, or if it looks unfinished and must wait."""
    token, share = new_token(), not nodes.has_first_release(db)
    version = replace(version, loader=token, shares=share)
    if not loading.begin_load(db, version, again):
        return False
    parsed = parse_all(snapshot.files, settings)
    loaded_before = {source.file for source in sources.list_sources(db) if source.loaded_at is not None}
    former_names.hide_secret_names(db)
    stored, definition_of = loading.stored_jobs(db), partial(former_names.definition_of, db)

    def plan(files: Sequence[Crontab]) -> tuple[list[Crontab], Load]:
        linked = link(db, files, snapshot, stored, loaded_before)
        return linked, plan_load(linked, snapshot.complete, stored, loaded_before, snapshot.parts, share, definition_of)

    crontabs, planned = plan(parsed)
    if aside := patience and patience.set_aside(doubts_about(planned, crontabs, stored)):
        crontabs, planned = plan([refused(each) if each.source.name in aside else each for each in parsed])
    if patience and patience.must_wait(doubts_about(planned, crontabs, stored)):
        return False
    for sheet in {change.shared.sheet for change in planned.changes if change.shared}:
        definitions.add_sheet(db, sheet)
    store_calendars(db, token, planned.changes)
    apply(db, token, planned.changes)
    added = sum(change.job_id is None for change in planned.changes)
    retired = sum(change.entry is None for change in planned.changes)
    changed = sum(not change.moved for change in planned.changes) - added - retired
    counts = {"added": added, "changed": changed, "retired": retired}
    sources.finish_load(
        db, token, crontabs, snapshot.problems, planned.kept, _checksum_after(planned.changes, stored), **counts
    )
    if aside:
        loading.begin_load(db, version, again=True)  # left open, so that whoever leads loads them once they stand
    _log_problems([*snapshot.problems, *(problem for crontab in crontabs for problem in crontab.problems)])
    for file in sorted(planned.kept)[:_MOST_LOGGED]:
        log.warning("crontab_kept", message="its last good version stays in force", file=file)
    log.info("crontabs_loaded", files=len(crontabs), **counts)
    return True


def _checksum_after(changes: Sequence[Change], stored: Sequence[StoredJob]) -> int:
    """From the plan, since the table may have been restored while the load wrote to it."""
    changed = {change.job_id for change in changes}
    left_alone = ((job, job.definition_id) for job in stored if not job.retired and job.id not in changed)
    written = ((each.entry, each.definition_id) for each in changes if each.entry)
    return loading.checksum(left_alone) + loading.checksum(written)


def version_of(snapshot: Snapshot, settings: ReadSettings, stamp: int, settings_stamp: int = 0) -> Version:
    content = hashlib.sha256(repr((snapshot.complete, snapshot.problems)).encode())
    for file in snapshot.files:
        content.update(repr((file.name, len(file.data))).encode())
        content.update(file.data)
        for item, _, data in file.calendars:
            content.update(repr((item, data)).encode())
    files = content.hexdigest()
    return Version(digest(repr((__version__, settings, files))), stamp, None, files, settings_stamp)


def _log_problems(problems: list[Problem]) -> None:
    problems.sort(key=lambda problem: problem.severity != "error")
    for problem in problems[:_MOST_LOGGED]:
        emit = {"error": log.error, "warning": log.warning, "notice": log.info}[problem.severity]
        where = f"{problem.file}:{problem.line}" if problem.line else problem.file
        emit("crontab_problem", message=f"{where}: {problem.message}", code=problem.code)
    if len(problems) > _MOST_LOGGED:
        log.warning("crontab_problem", message=f"and {len(problems) - _MOST_LOGGED:,} more; see `conductor check`")


class Loader:
    """Standbys watch too, so that they know how old their content is if they come to lead."""

    def __init__(
        self,
        db: Database,
        paths: Sequence[str],
        settings: ReadSettings,
        leads: Callable[[], bool],
        on_load: Callable[[], None] = lambda: None,
    ) -> None:
        self._db, self._paths, self._settings, self._leads, self._on_load = db, paths, settings, leads, on_load
        self._seen: Hashable = None
        self._read: Hashable = None
        self._calendars: list[str] = []  # where those lie that the crontabs name
        self._current: tuple[Snapshot, Version] | None = None
        self._newest_stamp = 0
        self._looked_at = self._still_at = db.clock.monotonic()
        self._was_blind = False
        self._must_boot = settings.has_boot
        self._warned_of: Version | None = None
        self._patience = Patience(db.clock)
        self.drift = Drift(db)

    def step(self) -> float:
        self._look()
        if self._current and self._leads():
            self._bring_up_to_date(*self._current)
        if self._current:
            self.drift.compare(self._current[1])
        return _LOOK_EVERY

    def _look(self) -> None:
        before, self._seen = self._seen, self._signature()
        last, self._looked_at = self._looked_at, self._db.clock.monotonic()
        self._was_blind = self._seen != self._read and (self._was_blind or self._looked_at - last > _BLIND_AFTER)
        if self._seen == before or not self._current or self._looked_at - last > _BLIND_AFTER:
            self._still_at = self._looked_at
        # A change must hold still for one look, so that a file in the middle of being written retires nothing.
        # Files that never do are read all the same, or what was read before them would seem to have stood.
        is_restless = self._looked_at - self._still_at > _RESTLESS_AFTER
        if self._seen == self._read or (self._current and self._seen != before and not is_restless):
            return
        stamp = self._new_stamp()
        snapshot = read_all(self._paths, self._settings)
        self._calendars = calendar_files.locations_of(snapshot)
        if not is_restless and self._signature() != self._seen:
            return
        self._read = self._seen
        seen = version_of(snapshot, self._settings, stamp, self._current[1].settings_stamp if self._current else stamp)
        # While we were frozen, the files may have been edited and changed back. Then the same content is news.
        if self._current is None or seen.digest != self._current[1].digest or self._was_blind:
            self._patience.saw(snapshot, self._current[0] if self._current else None)
            self._current, self._newest_stamp = (snapshot, seen), stamp

    def _signature(self) -> Hashable:
        return signature_of_all(self._paths, self._settings), calendar_files.signature(self._calendars)

    def _new_stamp(self) -> int:
        """Now, and later than every stamp known so far, even if the clock has stepped back."""
        try:
            stored = loading.stored_version(self._db)
        except DatabaseError:
            stored = None  # an outage must not make old content look new afterwards
        return max(self._db.clock.now(), self._newest_stamp + 1, stored.stamp + 1 if stored else 0)

    def _bring_up_to_date(self, snapshot: Snapshot, ours: Version) -> None:
        if self._patience.is_waiting():
            return
        stored = loading.stored_version(self._db)
        if stored and not stored.loader:
            self._patience.forget_doubts()
        if stored and stored.files == ours.files and stored.settings_stamp < ours.settings_stamp:
            # In a rolling restart, a scheduler with the old flags may have been the last to see the new files.
            ours = replace(ours, stamp=max(ours.stamp, stored.stamp + 1))
            self._current = snapshot, ours
        if stored and stored.digest != ours.digest and stored.stamp >= ours.stamp:
            if stored != self._warned_of:
                self._warned_of = stored
                log.warning("crontabs_stale", message="another scheduler has loaded newer crontabs, which stay")
        elif (again := self.drift.needs_reload(stored)) or stored is None or stored.stamp < ours.stamp or stored.loader:
            restores.check(self._db)
            try:
                load(self._db, snapshot, self._settings, ours, again, self._patience)
            except loading.OvertakenError:
                return
            if self._patience.has_doubts():
                return
            self._on_load()
        if self._must_boot:
            self._must_boot = False  # first, so that an error in between starts nothing twice
            for job in loading.stored_jobs(self._db):
                if job.expression == "@reboot" and not job.retired:
                    loading.boot(self._db, job.id)
