"""Ending live runs, whoever reports it. A run that is `skipped` or `missed` from the first is stored by `add_runs`."""

from collections.abc import Mapping, Sequence
from typing import Any

from conductor.errors import DatabaseError
from conductor.runs.endings import Ending, is_dead, is_news, retry_of, summary_after, wants_retry
from conductor.runs.keys import RunKey
from conductor.runs.records import BAD, IN_LINE, LIVE, Job, Run, State
from conductor.store import tables
from conductor.store.crontabs.definitions import get_definition
from conductor.store.rows import change_job, get_runs, insert_runs, update_runs
from conductor.store.runs.seats import paused_among, promote
from conductor.store.transaction import Transaction
from conductor.telemetry.counters import count_endings


def end_runs(tx: Transaction, jobs: Mapping[str, Job], endings: Sequence[tuple[Run, Ending]]) -> None:
    """The caller holds the locks of the jobs and of the runs.

    Freeing a seat commits together with whatever takes it next, so that a due time cannot get in between.
    """
    now = tx.now()
    run_changes: dict[RunKey, dict[str, Any]] = {}
    job_changes: dict[str, dict[str, Any]] = {}
    retries, events, counted = [], [], []
    for run, ending in [*endings, *_needless_retries(tx, endings, now)]:
        if (job := jobs.get(run.job_id)) is None:  # a worker keeps such a result, and tries again
            raise DatabaseError(f"run {run.id} cannot end until its job's row, which the database has lost, is back")
        retrying = wants_retry(run, ending.state, job)
        if retrying:
            retries.append(retry_of(run, get_definition(tx, run.owner_id, run.definition_id).options, now))
        final = not (retrying or run.retried)
        run_changes[run.key] = _columns(run, ending, final)
        counted.append((run, ending, run_changes[run.key]["dead"] and not run.dead))
        news, failures = is_news(job, run, ending.state, final), job.failures
        summary = summary_after(job, run, ending.state, ending.finished_at, final)
        change_job(job, summary, job_changes)
        news = news and bool(summary)
        if news or ending.mail:
            streak = job.failures if ending.state in BAD else failures
            events.append(event_row(run, ending.state, now, streak, news, ending.mail))
    update_runs(tx, run_changes)
    _wait_if_paused(tx, jobs, retries)
    insert_runs(tx, retries)
    promote(tx, {run.job_id: jobs[run.job_id] for run, _ in endings}, now)
    tx.update_each(tables.jobs.jobs, job_changes)
    tx.insert_new(tables.jobs.events, events)
    tx.after_commit.append(lambda: count_endings(counted))


def _wait_if_paused(tx: Transaction, jobs: Mapping[str, Job], retries: Sequence[Run]) -> None:
    paused = paused_among(tx, (jobs[retry.job_id] for retry in retries))
    for retry in retries:
        if retry.job_id in paused:
            retry.seat, retry.stage, retry.offer_at = IN_LINE + retry.key.suffix, "paused", None


def cancel_runs(tx: Transaction, jobs: Mapping[str, Job], reasons: Mapping[RunKey, str]) -> None:
    """A queued run ends now. A running one keeps its seat until its worker has stopped the command."""
    live = [run for run in get_runs(tx, reasons, lock=True).values() if run.state in LIVE]
    running = [run for run in live if run.state == "running" and run.cancel_reason is None]
    update_runs(tx, {run.key: {"cancel_reason": reasons[run.key]} for run in running})
    queued = [run for run in live if run.state == "queued"]
    if queued:
        end_runs(tx, jobs, [(run, Ending("cancelled", tx.now(), "cancelled", reasons[run.key])) for run in queued])


def event_row(run: Run, state: State, at: int, streak: int, news: bool = True, mail: bool = False) -> dict[str, Any]:
    return {**run.key._asdict(), "state": state, "at": at, "news": news, "mail": mail, "streak": streak}


def _needless_retries(tx: Transaction, endings: Sequence[tuple[Run, Ending]], now: int) -> list[tuple[Run, Ending]]:
    """A run that was given up as lost may turn out to have succeeded, or been cancelled, before its retry starts."""
    done = {
        run.key.next_attempt: ending.state
        for run, ending in endings
        if run.retried and ending.state in ("succeeded", "cancelled")
    }
    return [
        (retry, Ending("cancelled", now, "needless", f"attempt {retry.attempt - 1} was not lost after all: {state}"))
        for retry in get_runs(tx, done, lock=True).values()
        if retry.state == "queued" and (state := done[retry.key])
    ]


def _columns(run: Run, ending: Ending, final: bool) -> dict[str, Any]:
    columns: dict[str, Any] = {
        "state": ending.state,
        "seat": None,
        "stage": None,
        "offer_at": None,
        "finished_at": ending.finished_at,
        "cause": ending.cause,
        "reason": ending.reason,
        "retried": not final,
        "dead": final and is_dead(run, ending.state),
    }
    if ending.started_at is not None:
        columns |= {name: getattr(ending, name) for name in _FROM_WORKER}
    if ending.mail_text is not None:
        columns["mail_text"] = ending.mail_text
    return columns


_FROM_WORKER = (
    "started_at",
    "exit_code",
    "exit_signal",
    "ran_as",
    "notes",
    "output_bytes",
    "peak_memory_bytes",
    "cpu_ms",
)
