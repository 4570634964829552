"""The loop that lets tasks in. It is apart from the ticker, so that no number of tasks delays a crontab job's row."""

from collections.abc import Callable, Mapping, Sequence

import structlog

from conductor.election.elector import Partition
from conductor.nodes import Fleet
from conductor.runs.records import Job
from conductor.scheduler.outbox import Outbox
from conductor.scheduler.pace import Pace
from conductor.store.crontabs import loading
from conductor.store.database import Database
from conductor.store.queries.jobs import earliest_due_time
from conductor.store.rows import get_jobs
from conductor.store.system import nodes
from conductor.store.system.controls import pause_of_everything
from conductor.store.system.team_pauses import paused_teams
from conductor.store.tasks import admission
from conductor.store.tasks.admission import Buckets, Demand, is_given_up, is_open
from conductor.store.tasks.queries import command_ids
from conductor.tasks.sharing import Lane, capacities
from conductor.times import SECOND

log = structlog.get_logger()

_LOOK_EVERY = 0.25  # for tasks that are due as soon as they are made, and for retries
_FOR_DUE = Pace(times=20, shortest=_LOOK_EVERY, longest=1)
_FOR_HELD = _FOR_DUE._replace(longest=5)
_SOONEST = 0.015
_MAKE_WAY = 200  # milliseconds before a crontab job is due
_GIVE_HEAD_START = 0.03


class Admission:
    def __init__(self, db: Database, led: Callable[[], Sequence[Partition]], outbox: Outbox) -> None:
        self._db, self._led, self._outbox = db, led, outbox
        self._crontabs: loading.Version | None = None
        self._command_ids: list[str] = []
        self._commands: dict[str, Job] = {}
        self._fleet = Fleet()
        self._all_paused = False
        self._paused_teams: set[str] = set()
        self._first_due: dict[str, int] = {}
        self._held_since: dict[Lane, int] = {}
        self._served_at: dict[str, float] = {}
        self._refresh_at = self._look_at = self._look_for_held_at = float("-inf")
        self._patience = _SOONEST

    def step(self) -> float:
        partitions, clock = self._led(), self._db.clock
        if not partitions:
            return 1
        buckets = [part.buckets for part in partitions if part.buckets] or None
        if clock.monotonic() >= self._refresh_at:
            self._refresh()
        if not self._commands or self._all_paused:
            return 1
        self._look(buckets)
        now = clock.now()
        if demand := self._demand(now):
            return self._make_way(now) or self._admit(demand, buckets)
        coming = [(due_at - now) / SECOND for due_at in self._first_due.values() if due_at > now]
        return max(0, min([self._look_at - clock.monotonic(), 1, *coming]))

    def _refresh(self) -> None:
        """Where no crontab declares a task command, this one read each second is all that the loop does."""
        version = loading.stored_version(self._db)
        if version != self._crontabs:
            self._command_ids, self._crontabs = command_ids(self._db), version
        if self._command_ids:
            self._commands, self._fleet = get_jobs(self._db, self._command_ids), nodes.get_fleet(self._db)
            self._all_paused = pause_of_everything(self._db) is not None
            self._paused_teams = set(paused_teams(self._db, (job.team for job in self._commands.values())))
        self._refresh_at = self._db.clock.monotonic() + 1

    def _look(self, buckets: Buckets) -> None:
        """What is found is only a hint: admission reads again."""
        clock, now = self._db.clock, self._db.clock.now()
        if (began := clock.monotonic()) >= self._look_at:
            watched = [job.id for job in self._commands.values() if is_open(job, now) or is_given_up(job, now)]
            self._first_due = admission.first_due(self._db, watched, now + 2 * SECOND, buckets)
            self._look_at = self._next_look(began, _FOR_DUE)
        if (began := clock.monotonic()) >= self._look_for_held_at:
            self._held_since = admission.held_since(self._db, buckets)
            self._look_for_held_at = self._next_look(began, _FOR_HELD)

    def _next_look(self, began: float, pace: Pace) -> float:
        ended = self._db.clock.monotonic()
        return ended + pace.rest_after(ended - began)

    def _demand(self, now: int) -> dict[Lane, Demand]:
        """The lanes that have work and could move. The command that was served longest ago comes first."""
        due = {Lane(job, self._commands[job].options.stored_queue) for job, at in self._first_due.items() if at <= now}
        lanes = [lane for lane in due.union(self._held_since) if self._can_move(lane, now)]
        lanes.sort(key=lambda lane: (self._served_at.get(lane.command_id, float("-inf")), lane))
        return {lane: Demand(lane in due, self._held_since.get(lane)) for lane in lanes}

    def _can_move(self, lane: Lane, now: int) -> bool:
        command = self._commands.get(lane.command_id)
        if command is None or command.team in self._paused_teams:
            return False
        is_served = bool(self._fleet.takers(lane.queue))
        return (is_served and is_open(command, now)) or is_given_up(command, now)

    def _make_way(self, now: int) -> float:
        """Tasks that are late anyway wait a moment more, so that a crontab job does not start behind a batch."""
        if all(now - due_at < SECOND for due_at in self._first_due.values()):
            return 0
        lead = (earliest_due_time(self._db) or 0) - self._db.clock.now()
        return lead / SECOND + _GIVE_HEAD_START if 0 < lead <= _MAKE_WAY else 0

    def _admit(self, demand: Mapping[Lane, Demand], buckets: Buckets) -> float:
        now, clock = self._db.clock.now(), self._db.clock
        gone = {lane: waiting for lane, waiting in demand.items() if is_given_up(self._commands[lane[0]], now)}
        served = {lane.command_id for lane, waiting in gone.items() if self._give_up(lane, waiting, buckets)}
        if wanted := {lane: waiting for lane, waiting in demand.items() if lane not in gone}:
            queues = {job.options.stored_queue for job in self._commands.values() if job.retired_at is None}
            capacity = capacities(self._fleet.takers(), queues.union(lane.queue for lane in wanted))
            limits = {job.id: job.options.concurrency for job in self._commands.values()}
            runs = admission.admit(self._db, wanted, capacity, limits, self._outbox.has_broker, buckets)
            self._outbox.hand_over(runs)
            served |= {run.parent_id for run in runs}
        self._served_at |= dict.fromkeys(served, clock.monotonic())
        # Nothing tells us when a slot comes free, so we ask again: soon while they do, and less often while not.
        self._patience = _SOONEST if served else min(self._patience * 1.5, _LOOK_EVERY)
        if served:
            self._look_again(served, buckets)
        return min(self._patience, (SECOND - clock.now() % SECOND) / SECOND)  # tasks fall due on whole seconds

    def _look_again(self, served: set[str], buckets: Buckets) -> None:
        others = {command: due_at for command, due_at in self._first_due.items() if command not in served}
        until = self._db.clock.now() + 2 * SECOND
        self._first_due = others | admission.first_due(self._db, sorted(served), until, buckets)

    def _give_up(self, lane: Lane, waiting: Demand, buckets: Buckets) -> bool:
        if ended := admission.give_up(self._db, lane, waiting, buckets):
            name = self._commands[lane.command_id].name
            log.error("tasks_given_up", job=lane.command_id, name=name, count=len(ended), reason="it was removed")
        return bool(ended)
