"""The leader's loops that keep runs from starting when nobody asked for them."""

from collections.abc import Callable

from conductor.scheduler.pace import Pace
from conductor.store.database import Database
from conductor.store.runs import bookings, waiting
from conductor.store.system import restores

_PACE = Pace(times=40, shortest=0.5, longest=5)  # in a burst it reads every queued run


class PauseKeeper:
    def __init__(self, db: Database, leads: Callable[[], bool]) -> None:
        self._db, self._leads = db, leads

    def step(self) -> float:
        if not self._leads():
            return 1
        began = self._db.clock.monotonic()
        more = waiting.end_doubtful(self._db)
        bookings.begin_booked(self._db)
        waiting.follow_pauses(self._db)
        took = self._db.clock.monotonic() - began
        return took if more else _PACE.rest_after(took)


class Marker:
    """Moves the mark by which any process can tell that the database has gone back in time."""

    def __init__(self, db: Database, leads: Callable[[], bool]) -> None:
        self._db, self._leads = db, leads

    def step(self) -> float:
        if self._leads():
            restores.advance(self._db)
        return 1
