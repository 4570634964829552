"""Runs that have their seat, and wait for other jobs.

Such a run comes to the stage `gate`. The leader reads the named jobs' rows, and then, in a transaction about the
waiting job alone, lets the run go, ends it, or leaves it at the stage `after`. Nothing is written to the named jobs,
so they may lie on other shards, and a second leader can only reach the same verdict.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from sqlalchemy import or_, select

from conductor.runs.chains import Awaited, Verdict, judge, without_alert, would_alert
from conductor.runs.endings import Ending
from conductor.runs.keys import RunKey
from conductor.runs.lateness import after_waiting
from conductor.runs.planning import why_closed
from conductor.runs.records import ACTIVE, AT_THE_GATE, IN_LINE, Job, Run
from conductor.store.crontabs.calendars import calendar_of
from conductor.store.database import Database, reads, scatter, writes
from conductor.store.queries.chains import awaited, behind, job_meant
from conductor.store.rows import get_jobs, get_runs, lock_runs, update_runs
from conductor.store.runs.ending import end_runs
from conductor.store.runs.seats import is_asked_for, paused_among, promote
from conductor.store.tables.jobs import runs
from conductor.store.transaction import PAGE, Transaction

BATCH = 200
_LONGEST_CHAIN = 100  # links that are followed to find the run that holds up the rest
_NEWCOMERS = select(*runs.primary_key).where(runs.c.stage == "gate").order_by(runs.c.stage, runs.c.queue).limit(BATCH)


@scatter("a stretch of the outbox index")
def newcomers(tx: Transaction) -> list[RunKey]:
    return [RunKey(*row) for row in tx.execute(_NEWCOMERS)]


@scatter("a stretch of the outbox index")
def waiting(tx: Transaction, after: RunKey | None = None) -> dict[RunKey, tuple[str | None, int]]:
    """A page of those that have been looked at, each with its blocker's id and when to look again."""
    c = runs.c
    statement = select(*runs.primary_key, c.blocked_by, c.offer_at).where(c.stage == "after")
    if after:
        statement = statement.where(c.job_id >= after.job_id, or_(c.job_id > after.job_id, c.due_at > after.due_at))
    # `concat` keeps a planner from walking the primary key, which has the whole history.
    rows = tx.execute(statement.order_by(c.job_id.concat(""), c.due_at).limit(PAGE))
    return {RunKey(*row[:4]): (row.blocked_by, row.offer_at) for row in rows}


def decide(db: Database, keys: Sequence[RunKey], retention: int) -> dict[RunKey, Verdict]:
    """Judge these runs, and act on it. Returns the verdicts on those that were at the gate, as carried out."""
    verdicts = _verdicts(db, keys, retention)
    ended = _act(db, verdicts) if verdicts else set()
    return {key: verdict if key in ended else replace(verdict, ending=None) for key, verdict in verdicts.items()}


@reads
def _verdicts(tx: Transaction, keys: Sequence[RunKey], retention: int) -> dict[RunKey, Verdict]:
    @cache
    def meant(team: str | None, name: str) -> Job | None:
        return job_meant(tx, team, name)

    @cache
    def look(team: str | None, name: str, due_at: int) -> Awaited:
        return awaited(tx, name, meant(team, name), due_at, retention)

    found = [run for run in get_runs(tx, keys).values() if run.stage in AT_THE_GATE]
    jobs, now = get_jobs(tx, (run.job_id for run in found)), tx.now()
    found = [run for run in found if run.job_id in jobs]  # see `orphans`
    verdicts = {}
    for run in found:
        job = jobs[run.job_id]
        # A scheduler of the first release makes runs on any day.
        if run.origin == "schedule" and run.attempt == 1 and (day := calendar_of(tx, job).name_at(run.due_at)):
            verdicts[run.key] = Verdict(Ending("skipped", now, "calendar", why_closed(day)))
        else:
            named = [look(job.team, name, run.due_at) for name in job.options.after]
            verdicts[run.key] = judge(run, job.options.shadow, named, now)
    return verdicts | _one_alert_each(tx, found, jobs, verdicts)


def _one_alert_each(
    tx: Transaction, found: Sequence[Run], jobs: Mapping[str, Job], verdicts: Mapping[RunKey, Verdict]
) -> dict[RunKey, Verdict]:
    """Of the jobs that wait too long for one run, anywhere down its chain, one is missed and the rest skipped."""
    late = [(run, by) for run in found if verdicts[run.key].is_late and (by := verdicts[run.key].blocker)]
    if not late:
        return {}
    now, paused = tx.now(), paused_among(tx, jobs.values())
    told: dict[RunKey, Run | None] = {}
    quiet = {}
    for run, blocker in late:
        if run.origin != "schedule" or run.job_id in paused:
            continue
        head = _head_of_chain(tx, blocker)
        if head.key not in told:
            missed = [each for each in behind(tx, head, PAGE) if (each.state, each.cause) == ("missed", "deadline")]
            theirs = get_jobs(tx, (each.job_id for each in missed))
            missed = [each for each in missed if each.job_id in theirs]
            told[head.key] = next((each for each in missed if would_alert(theirs[each.job_id], each, now)), None)
        if (teller := told[head.key]) is None:
            told[head.key] = run if would_alert(jobs[run.job_id], run, now) else None
        elif teller.job_id != run.job_id:
            quiet[run.key] = without_alert(verdicts[run.key], teller)
    return quiet


def _head_of_chain(tx: Transaction, run: Run) -> Run:
    for _ in range(_LONGEST_CHAIN):
        ahead = get_runs(tx, [RunKey.parse(run.blocked_by)]) if run.stage == "after" and run.blocked_by else {}
        if not ahead:
            break
        [run] = ahead.values()
    return run


@writes
def _act(tx: Transaction, verdicts: Mapping[RunKey, Verdict]) -> set[RunKey]:
    """Returns the runs that it ended. A pause or a cancellation may have come first."""
    jobs, found = lock_runs(tx, verdicts)
    now, paused = tx.now(), paused_among(tx, jobs.values())
    changes: dict[RunKey, dict[str, object]] = {}
    endings, in_line = [], {}
    for run in found:
        if run.stage not in AT_THE_GATE:
            continue
        job, verdict = jobs[run.job_id], verdicts[run.key]
        blocker = verdict.blocker and verdict.blocker.id
        if verdict.look_at is not None:
            changes[run.key] = {"stage": "after", "offer_at": verdict.look_at, "blocked_by": blocker}
        elif job.id in paused and (verdict.is_late or not verdict.ending) and not is_asked_for(tx, run, job):
            changes[run.key], in_line[job.id] = _in_line(run, now) | {"stage": "paused"}, job
        elif verdict.ending:
            changes[run.key] = {"blocked_by": blocker}
            endings.append((run, verdict.ending))
        else:
            start = max(run.not_before, now)
            times = {"not_before": start, "offer_at": start, **after_waiting(run, now)}
            changes[run.key] = {"stage": "ready", "gated": False, "blocked_by": None, **times}
    update_runs(tx, changes)
    if endings:
        end_runs(tx, jobs, endings)
    promote(tx, in_line, now)
    return {run.key for run, _ in endings}


def _in_line(run: Run, now: int) -> dict[str, object]:
    return {"seat": IN_LINE + run.key.suffix, "stage": None, "offer_at": None, **after_waiting(run, now)}


def make_way(tx: Transaction, job: Job) -> None:
    """A run by hand is about to take the seat of one that only waits. The caller holds the job's lock."""
    if job.options.after and job.options.overlap in ("skip", "queue"):
        active = select(*runs.primary_key).where(runs.c.job_id == job.id, runs.c.seat == ACTIVE)
        keys = tx.execute(active.limit(1)).all()
        found = get_runs(tx, [RunKey(*key) for key in keys], lock=True).values()
        update_runs(tx, {run.key: _in_line(run, tx.now()) for run in found if run.stage in AT_THE_GATE})
