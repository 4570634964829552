"""Ending the runs that nobody else will: their worker vanished, or none ever came."""

from collections.abc import Callable, Collection

from sqlalchemy import ColumnElement, or_, select

from conductor.needs import NO_POD_WORKERS, POD_POOL, mark_of, marked, why_unserved
from conductor.runs.endings import Ending
from conductor.runs.keys import RunKey
from conductor.runs.pods import is_for_pods
from conductor.runs.records import Run
from conductor.store.database import Database, scatter, writes
from conductor.store.rows import lock_runs
from conductor.store.runs.claims import put_back
from conductor.store.runs.ending import end_runs
from conductor.store.runs.pods import has_pod_workers
from conductor.store.tables.jobs import runs
from conductor.store.transaction import Transaction
from conductor.times import format_duration, format_time

BATCH = 200


def mark_lost(db: Database, earliest: int, latest: int, confirm: Callable[[int], bool] = lambda _: True) -> list[Run]:
    """End running runs whose last heartbeat lies outside this span. A later one is from before a clock step.

    The span may be out of date by the time that a run is locked, so `confirm` is then asked about its heartbeat.
    Those that cannot have started are queued again. They are returned too, with `ahead` set.
    A pod outlives its worker, so its run keeps its seat until it is adopted, unless somebody has cancelled it.
    """

    def judge(run: Run, now: int) -> Ending | None:
        if run.state != "running" or run.heartbeat_at is None or earliest <= run.heartbeat_at <= latest:
            return None
        if (run.pod_uid and not run.cancel_reason) or not confirm(run.heartbeat_at):
            return None
        if run.pod_uid:
            return Ending("lost", now, "lost", "it was cancelled with no pod worker there, so its pod may still run")
        run.ahead = run.ahead or is_for_pods(run.queue)
        reason = (
            f"worker {run.worker} was last heard from at {format_time(run.heartbeat_at)}; "
            "whether the command finished is unknown"
        )
        return Ending("lost", now, "lost", reason)

    silent = or_(runs.c.heartbeat_at < earliest, runs.c.heartbeat_at > latest)
    may_end = or_(runs.c.pod_uid.is_(None), runs.c.cancel_reason.is_not(None))
    keys = _find(db, ("state", "due_at"), runs.c.state == "running", silent, may_end)
    return _end(db, keys, judge) if keys else []


def mark_missed(db: Database, served_queues: Collection[str]) -> list[Run]:
    """End runs that have been ready for longer than their deadline."""

    def judge(run: Run, now: int) -> Ending | None:
        if run.stage not in ("ready", "offered") or run.not_before + run.deadline >= now:
            return None
        reason = f"no worker started it within its deadline of {format_duration(run.deadline)}"
        if run.queue not in served_queues:
            reason += f": {why_unserved(run.queue)}" if mark_of(run.queue) else f": none serves the queue {run.queue!r}"
        return Ending("missed", now, "deadline", reason)

    overdue = runs.c.not_before + runs.c.deadline < db.clock.now()
    keys = _find(db, ("stage", "queue", "offer_at"), runs.c.stage.in_(["ready", "offered"]), overdue)
    return _end(db, keys, judge) if keys else []


def refuse_pod_runs(db: Database) -> list[Run]:
    """End the ready runs that need a pod, if no pod worker is to be expected. They are not retried."""

    def judge(run: Run, now: int) -> Ending | None:
        is_ready = run.stage in ("ready", "offered")
        return Ending("failed", now, "start", f"could not start: {NO_POD_WORKERS}") if is_ready else None

    for_pods = runs.c.queue.like(marked("%", f"{POD_POOL}%")), runs.c.not_before <= db.clock.now()
    keys = _find(db, ("stage", "queue", "offer_at"), runs.c.stage.in_(["ready", "offered"]), *for_pods)
    return _end(db, keys, judge) if keys and not has_pod_workers(db) else []


@scatter("live runs only")
def _find(tx: Transaction, index: tuple[str, ...], *conditions: ColumnElement[bool]) -> list[RunKey]:
    """Asks for the order of an index, since PostgreSQL would otherwise hope to fill the batch from the history."""
    statement = select(*runs.primary_key).where(*conditions).order_by(*runs.c[index]).limit(BATCH)
    return [RunKey(*row) for row in tx.execute(statement)]


@writes
def _end(tx: Transaction, keys: list[RunKey], judge: Callable[[Run, int], Ending | None]) -> list[Run]:
    """Judges again under the locks, since a heartbeat or a claim may have come in between."""
    jobs, found = lock_runs(tx, keys)
    endings = [(run, ending) for run in found if (ending := judge(run, tx.now()))]
    put_back(tx, jobs, [run for run, _ in endings if run.ahead])
    end_runs(tx, jobs, [(run, ending) for run, ending in endings if not run.ahead])
    return [run for run, _ in endings]
