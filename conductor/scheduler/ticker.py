"""The scheduling loop: wakes at the earliest due time, and at least every second."""

from collections.abc import Callable, Sequence

import structlog

from conductor.election.elector import Partition
from conductor.runs.records import Run
from conductor.scheduler.outbox import Outbox
from conductor.store import scheduling
from conductor.store.database import Database
from conductor.times import SECOND

log = structlog.get_logger()

PAGE = 250
_AFTER_LOSING_A_RACE = 20


class Ticker:
    def __init__(self, db: Database, held: Callable[[], Sequence[Partition]], outbox: Outbox) -> None:
        self._db, self._held, self._outbox = db, held, outbox
        # Looked up before the wait, so that a due time begins with the write. Only a hint: the write reads again.
        self._upcoming: dict[int, list[tuple[str, int]]] = {}
        self.last_tick_at: int | None = None

    def step(self) -> float:
        wake_at = self._db.clock.now() + SECOND
        for partition in self._held():
            if partition in self._held():
                wake_at = min(wake_at, self._tick(partition))
        return min(wake_at - self._db.clock.now(), SECOND) / SECOND

    def _tick(self, partition: Partition) -> int:
        """Settle one page of due jobs. Returns when to come back."""
        now = self._db.clock.now()
        due = [job_id for job_id, due_at in self._upcoming.pop(partition.number, []) if due_at <= now]
        if due:
            runs = scheduling.schedule(self._db, due, self._outbox.has_broker, partition.number)
            if runs is None:
                return now + _AFTER_LOSING_A_RACE
            # Only after the commit: a crash here leaves a queued run to offer again, never a message with no record.
            self._outbox.hand_over(runs)
            _log_unstarted(runs)
        now = self._db.clock.now()
        upcoming = self._upcoming[partition.number] = scheduling.upcoming(
            self._db, now + SECOND, PAGE, partition.buckets
        )
        self.last_tick_at = now
        return upcoming[0][1] if upcoming else now + SECOND


def _log_unstarted(runs: Sequence[Run]) -> None:
    for run in runs:
        if run.state != "queued" and run.cause != "paused":
            log.warning(f"run_{run.state}", job=run.job_id, run=run.id, reason=run.reason)
