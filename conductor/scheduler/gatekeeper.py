"""The leader's loop for `after=`. A run that waits costs no statement: only the runs that they wait for are watched."""

from collections import defaultdict
from collections.abc import Callable

import structlog

from conductor.runs.keys import RunKey
from conductor.scheduler.naming import names_for_log
from conductor.scheduler.pace import Pace
from conductor.store.database import Database
from conductor.store.queries.chains import ended_among
from conductor.store.runs import gate
from conductor.store.transaction import PAGE
from conductor.times import SECOND

log = structlog.get_logger()

_PACE = Pace(times=20, shortest=0.2, longest=5)
_REREAD_EVERY = 30.0  # for the runs that a second leader has put aside


class Gatekeeper:
    def __init__(
        self, db: Database, leads: Callable[[], bool], retention: int, on_release: Callable[[], None] = lambda: None
    ) -> None:
        self._db, self._leads, self._retention, self._on_release = db, leads, retention, on_release
        self._waiting: dict[RunKey, tuple[str | None, int]] = {}  # the blocker's id, and when to look again
        self._due: dict[RunKey, None] = {}
        self._reread_at = float("-inf")
        self._must_reconsider = False

    def reconsider(self) -> None:
        """After a load, which may have changed what the runs wait for."""
        self._must_reconsider = True

    def step(self) -> float:
        clock = self._db.clock
        if not self._leads():
            self._reread_at = float("-inf")
            return 1
        if clock.monotonic() >= self._reread_at:
            self._reread()
        began = clock.monotonic()
        if not self._due:
            self._due = dict.fromkeys(self._worth_a_look())
        keys = [*gate.newcomers(self._db), *list(self._due)[: gate.BATCH]]
        has_moved = bool(keys) and self._decide(keys)  # not if they are a lost job's, which stay at the gate
        took = clock.monotonic() - began
        return took / 2 if has_moved or self._due else _PACE.rest_after(took)

    def _reread(self) -> None:
        found = page = gate.waiting(self._db)
        while len(page) == PAGE:
            page = gate.waiting(self._db, next(reversed(page)))
            found = found | page
        self._waiting, self._reread_at = found, self._db.clock.monotonic() + _REREAD_EVERY

    def _worth_a_look(self) -> list[RunKey]:
        if self._must_reconsider:
            self._must_reconsider = False
            return list(self._waiting)
        now, found = self._db.clock.now(), []
        behind = defaultdict(list)
        for key, (blocker, look_at) in self._waiting.items():
            if look_at <= now or (blocker is None and look_at > now + SECOND):  # the clock has stepped back
                found.append(key)
            elif blocker:
                behind[blocker].append(key)
        ended = ended_among(self._db, map(RunKey.parse, behind)) if behind else []
        return found + [key for blocker in ended for key in behind[blocker.id]]

    def _decide(self, keys: list[RunKey]) -> bool:
        reread_at, self._reread_at = self._reread_at, float("-inf")  # after an error the write may stand all the same
        verdicts = gate.decide(self._db, keys, self._retention)
        self._reread_at = reread_at
        for key in keys:
            self._due.pop(key, None)
            self._waiting.pop(key, None)
        names = names_for_log(self._db, {key.job_id for key, verdict in verdicts.items() if verdict.ending})
        for key, verdict in verdicts.items():
            if verdict.look_at is not None:
                self._waiting[key] = verdict.blocker.id if verdict.blocker else None, verdict.look_at
            elif ending := verdict.ending:
                name = names.get(key.job_id)
                log.warning(f"run_{ending.state}", name=name, job=key.job_id, run=key.id, reason=ending.reason)
        self._on_release()
        return bool(verdicts)
