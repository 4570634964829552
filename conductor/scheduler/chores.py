"""What the leader does beside scheduling: ending stuck runs, deleting expired ones, and keeping output in bounds."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

import structlog

from conductor.needs import NO_POD_WORKERS
from conductor.runs.records import Run
from conductor.scheduler.naming import names_for_log
from conductor.scheduler.pace import Pace
from conductor.scheduler.reachability import Reachability
from conductor.sizes import rough_size
from conductor.store.database import Database
from conductor.store.runs import budget, reaping, retention
from conductor.store.tasks.queries import command_ids
from conductor.store.transaction import chunks

log = structlog.get_logger()

_READING_QUEUED = Pace(times=100, shortest=0, longest=4)
_JOBS_PER_STEP = 200
_COUNTING = Pace(times=20, shortest=2, longest=120)
_DROP_DOWN_TO = 0.9  # of the budget


class Reaper:
    def __init__(
        self,
        db: Database,
        leads: Callable[[], bool],
        reachability: Reachability,
        served: Callable[[], Collection[str]],
        expects_pod_workers: bool = False,
    ) -> None:
        self._db, self._leads, self._reachability, self._served = db, leads, reachability, served
        self._expects_pod_workers = expects_pod_workers
        self._read_queued_at = float("-inf")

    def step(self) -> float:
        if not self._leads():
            return 1
        span = self._reachability.heartbeat_span(self._db.clock.monotonic())
        lost = reaping.mark_lost(self._db, *span, self._is_silent) if span else []
        missed, refused = self._end_queued()
        names = names_for_log(self._db, {run.owner_id for run in (*lost, *missed, *refused)})

        def about(run: Run) -> dict[str, str | None]:
            return {"name": names.get(run.owner_id), "job": run.job_id, "run": run.id}

        for run in lost:
            emit, event = (log.warning, "run_put_back") if run.ahead else (log.error, "run_lost")
            emit(event, **about(run), worker=run.worker)
        for run in missed:
            log.error("run_missed", **about(run), reason="it was not started within its deadline")
        for run in refused:
            log.error("run_refused", **about(run), reason=NO_POD_WORKERS)
        return 0 if reaping.BATCH in (len(lost), len(missed), len(refused)) else 1

    def _end_queued(self) -> tuple[list[Run], list[Run]]:
        """This reads every queued run, so in a burst it is done less often. No run starts after its deadline anyway."""
        clock = self._db.clock
        if (began := clock.monotonic()) < self._read_queued_at:
            return [], []
        missed = reaping.mark_missed(self._db, self._served())
        refused = [] if self._expects_pod_workers else reaping.refuse_pod_runs(self._db)
        if not (missed or refused):
            self._read_queued_at = began + _READING_QUEUED.rest_after(clock.monotonic() - began)
        return missed, refused

    def _is_silent(self, heartbeat_at: int) -> bool:
        # We may have been frozen since the span was taken, or a worker may have seen the clock step before we did.
        self._db.sample_clock()
        return self._reachability.is_silent(heartbeat_at, self._db.clock.monotonic(), self._db.clock.now())


class Pruner:
    def __init__(self, db: Database, leads: Callable[[], bool], keep_for: int) -> None:
        self._db, self._leads, self._keep_for = db, leads, keep_for
        self._shortest = keep_for
        self._steps = Steps(db, self._round)

    def step(self) -> float:
        if not self._leads():
            return 2
        rest = self._steps.take()
        return min(60, self._shortest / 4000) if rest is None else rest

    def _round(self) -> Iterator[None]:
        db, after = self._db, ""
        commands: dict[str, int] = {}
        jobs: dict[int, list[str]] = defaultdict(list)
        while page := retention.own_retentions(db, after):
            for _, job_id, is_command, keep_for in page:
                if is_command:
                    commands[job_id] = keep_for
                else:
                    jobs[keep_for].append(job_id)
            after = page[-1][0]
            yield
        self._shortest = min([self._keep_for, *jobs, *commands.values()])
        for keep_for, job_ids in jobs.items():
            for some in chunks(job_ids, _JOBS_PER_STEP):
                while retention.prune_jobs(db, some, keep_for):
                    yield
                yield
        for parent in ("", *command_ids(db)):  # crontab jobs have the empty parent
            since: int | None = 0
            while since is not None:
                since = retention.prune_runs(db, commands.get(parent, self._keep_for), since, parent)
                yield
        while retention.prune_records(db, self._keep_for):
            yield


class OutputBudget:
    """Counts all stored output again and again, and drops the oldest when there is too much."""

    def __init__(self, db: Database, leads: Callable[[], bool], most: int) -> None:
        self._db, self._leads, self._most = db, leads, most
        self._steps = Steps(db, self._round)

    def step(self) -> float:
        if not self._leads():
            self._steps.abandon()  # another leader may drop some, and then our count is too high
            return 2
        rest = self._steps.take()
        return _COUNTING.rest_after(self._steps.worked) if rest is None else rest

    def _round(self) -> Iterator[None]:
        count = budget.Count()
        while budget.count_on(self._db, count):
            yield
        if count.total <= self._most:
            return
        excess = wanted = count.total - int(self._most * _DROP_DOWN_TO)
        for state in budget.DROP_ORDER:
            since = count.oldest.get(state)
            while since is not None and wanted > 0:
                keys, since = budget.oldest_with_output(self._db, state, since)
                if keys:
                    wanted -= budget.drop_for_budget(self._db, keys, wanted)
                yield
        if wanted < excess:
            log.info("output_over_budget", stored=rough_size(count.total), dropped=rough_size(excess - wanted))


class Steps:
    """Long work as rounds of short steps, with a rest after each that is some times as long."""

    def __init__(self, db: Database, new_round: Callable[[], Iterator[None]], idle_per_work: float = 2) -> None:
        self._clock, self._new_round, self._idle_per_work = db.clock, new_round, idle_per_work
        self._round: Iterator[None] | None = None
        self.worked = 0.0  # seconds, in the latest round

    def take(self) -> float | None:
        """The seconds to rest after this step, or None if it ended a round. After an error a new round begins."""
        began, going = self._clock.monotonic(), self._round
        if going is None:
            going, self.worked = self._new_round(), 0
        self._round = None
        is_over = next(going, True)
        self.worked += (took := self._clock.monotonic() - began)
        if is_over:
            return None
        self._round = going
        return self._idle_per_work * took

    def abandon(self) -> None:
        self._round = None
