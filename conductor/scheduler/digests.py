"""The leader's loops that prepare what would cost too much to work out for each request."""

from collections.abc import Callable

from conductor.scheduler.chores import Steps
from conductor.scheduler.pace import Pace
from conductor.store import trends
from conductor.store.crontabs import loading, search_texts
from conductor.store.database import Database

# Trends take a hundredth of the time. Half of the rest falls between the steps, since a pass may meet a burst.
_TRENDS = Pace(times=50, shortest=10, longest=1800)


class TrendKeeper:
    def __init__(self, db: Database, leads: Callable[[], bool]) -> None:
        self._clock, self._leads = db.clock, leads
        self._steps = Steps(db, lambda: trends.work_out(db), _TRENDS.times)
        self._rests_until = float("-inf")

    def step(self) -> float:
        if not self._leads() or self._clock.monotonic() < self._rests_until:
            return 2
        if (rest := self._steps.take()) is not None:
            return min(rest, _TRENDS.shortest)
        self._rests_until = self._clock.monotonic() + _TRENDS.rest_after(self._steps.worked)
        return 2


class SearchTextKeeper:
    """Makes a pass after each load of the crontabs, and on becoming the leader."""

    def __init__(self, db: Database, leads: Callable[[], bool]) -> None:
        self._db, self._leads = db, leads
        self._steps = Steps(db, lambda: search_texts.write_texts(db), idle_per_work=4)
        self._begun_for: loading.Version | None = None
        self._done_for: loading.Version | None = None

    def step(self) -> float:
        if not self._leads():
            self._done_for = None
            return 2
        if self._begun_for is None:
            version = loading.stored_version(self._db)
            if version is None or version.loader or version == self._done_for:
                return 2
            self._begun_for = version
        if (rest := self._steps.take()) is not None:
            return rest
        self._done_for, self._begun_for = self._begun_for, None
        return 2
