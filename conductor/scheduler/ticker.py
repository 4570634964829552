"""The scheduling loop: wakes at the earliest due time, and at least every second."""

from collections.abc import Callable, Sequence

import structlog

from conductor.election.elector import Partition
from conductor.runs.planning import BEHIND_AFTER
from conductor.runs.records import Run
from conductor.scheduler.naming import names_for_log
from conductor.scheduler.outbox import Outbox
from conductor.store.database import Database
from conductor.store.runs import scheduling
from conductor.times import SECOND

log = structlog.get_logger()

PAGE = 250
_SHORT_PAUSE = 30
_LAST_STRETCH = 2
_SHORT_SLEEP = 0.0001  # seconds
_LONGEST_WAIT_FOR_A_GAP = 1.0  # seconds


class Ticker:
    def __init__(self, db: Database, led: Callable[[], Sequence[Partition]], outbox: Outbox) -> None:
        self._db, self._led, self._outbox = db, led, outbox
        # Looked up before the wait, so that a due time begins with the write. Only a hint: the write reads again.
        self._upcoming: dict[int, list[tuple[str, int]]] = {}
        self.last_tick_at: int | None = None
        self._behind: set[int] = set()  # partitions that may have jobs with a backlog to settle
        self._rest_until = 0.0
        self._step_took = 0  # milliseconds
        self._step_jobs = 1

    def step(self) -> float:
        wake_at = self._db.clock.now() + SECOND
        for partition in self._led():
            if partition in self._led():
                wake_at = min(wake_at, self._tick(partition))
        if behind := [partition for partition in self._led() if partition.number in self._behind]:
            wake_at = self._catch_up(behind[0], wake_at)
        wait = min(wake_at - self._db.clock.now(), SECOND)
        # One long sleep would overshoot by a millisecond or more, so the last stretch is taken in short ones.
        return (wait - _LAST_STRETCH) / SECOND if wait > _LAST_STRETCH else _SHORT_SLEEP if wait > 0 else 0

    def _tick(self, partition: Partition) -> int:
        """Settle one page of due jobs, or look for the next. Returns when to come back."""
        now = self._db.clock.now()
        known = self._upcoming.get(partition.number, [])
        if known and now < known[0][1] <= now + _LAST_STRETCH:
            return known[0][1]
        self._upcoming.pop(partition.number, None)
        if due := [job_id for job_id, due_at in known if due_at <= now]:
            runs = scheduling.schedule(self._db, due, self._outbox.has_broker, partition.number)
            if runs is None:
                return now + _SHORT_PAUSE
            # Only after the commit: a crash here leaves a queued run to offer again, never a message with no record.
            self._outbox.hand_over(runs)
            _log_unstarted(self._db, runs)
            if len(due) < PAGE and now - known[0][1] < _SHORT_PAUSE:
                return now + _SHORT_PAUSE  # nothing else is due, so let the runs get to a worker first
        now = self._db.clock.now()
        upcoming = scheduling.upcoming(self._db, now + SECOND, PAGE, partition.buckets)
        if upcoming and upcoming[0][1] < now - BEHIND_AFTER:
            # Jobs with a backlog would fill every page until the last of them was settled.
            self._behind.add(partition.number)
            upcoming = scheduling.upcoming(self._db, now + SECOND, PAGE, partition.buckets, behind=False)
        self._upcoming[partition.number], self.last_tick_at = upcoming, now
        return upcoming[0][1] if upcoming else now + SECOND

    def _catch_up(self, partition: Partition, next_tick: int) -> int:
        """One step, if it fits before the next tick or has waited long enough. Returns when to come back."""
        clock = self._db.clock
        now, began = clock.now(), clock.monotonic()
        if began < self._rest_until:
            return min(next_tick, now + _SHORT_PAUSE)
        if now + self._step_took >= next_tick and began < self._rest_until + _LONGEST_WAIT_FOR_A_GAP:
            return next_tick
        due = scheduling.upcoming(self._db, now, min(PAGE, 2 * self._step_jobs), partition.buckets, behind=True)
        if not due:
            self._behind.discard(partition.number)
            return next_tick
        runs = scheduling.schedule(self._db, [job_id for job_id, _ in due], self._outbox.has_broker, partition.number)
        self._outbox.hand_over(runs or [])
        _log_unstarted(self._db, runs or [])
        self._upcoming.pop(partition.number, None)  # a job that has caught up may be the next one due
        took = clock.monotonic() - began
        self._step_took, self._step_jobs = int(took * SECOND), len({run.job_id for run in runs or []}) or 1
        self._rest_until = clock.monotonic() + took / 2  # leaves the database to claims and results
        return now


def _log_unstarted(db: Database, runs: Sequence[Run]) -> None:
    unstarted = [run for run in runs if run.state != "queued" and run.cause not in ("paused", "calendar")]
    names = names_for_log(db, {run.job_id for run in unstarted})
    for run in unstarted:
        log.warning(f"run_{run.state}", name=names.get(run.job_id), job=run.job_id, run=run.id, reason=run.reason)
