"""What follows from the end of a run: a retry, a dead letter, the job's summary, an event."""

import zlib
from dataclasses import dataclass
from typing import Any

from conductor.definition import Options
from conductor.runs.keys import RunKey
from conductor.runs.overlap import let_go
from conductor.runs.records import ACTIVE, BAD, BESIDE, LIVE, RETRIED, Job, Run, State
from conductor.times import HOUR, format_time

LONGEST_BACKOFF = HOUR  # unless the first backoff is itself longer


@dataclass(frozen=True, slots=True)
class Ending:
    state: State
    finished_at: int
    cause: str | None = None
    reason: str | None = None
    # The rest is known only to the worker.
    started_at: int | None = None
    exit_code: int | None = None
    exit_signal: int | None = None
    ran_as: str | None = None
    notes: str | None = None
    output_bytes: int = 0
    peak_memory_bytes: int | None = None
    cpu_ms: int | None = None
    mail: bool = False  # cron would mail its output
    mail_text: bytes | None = None  # what it would mail, where that is only a part


def for_a_lost_job(now: int) -> Ending:
    return Ending("missed", now, "removed", "the database has lost its job's row")


def wants_retry(run: Run, state: State, job: Job) -> bool:
    return (
        state in RETRIED
        and run.state == "running"
        and run.attempt < run.last_attempt
        and not run.retried
        and run.cancel_reason is None
        and job.retired_at is None
    )


def why_not_retry(run: Run, job: Job) -> str | None:
    """What forbids another attempt by hand, if anything does."""
    if run.state in LIVE or run.state == "succeeded":
        return f"run {run.id} {'is' if run.state in LIVE else 'has'} {run.state}, so there is nothing to retry"
    if run.retried:
        return f"run {run.id} was already retried as {run.key.next_attempt.id}"
    return why_retired(job)


def why_retired(job: Job) -> str | None:
    if job.owner.is_lost:
        return f"the database has lost the row of {job.name}; its line is loaded again as a new job"
    if job.is_lost:
        return f"the database has lost the row of task {job.id}, with its payload and schedule; create a new one"
    if job.owner.retired_at is not None:
        return f"{job.name} was removed from {job.file} at {format_time(job.owner.retired_at)}"
    return None if job.retired_at is None else f"task {job.id} was cancelled; create a new one"


def how_removed(command: Job) -> str:
    return "was lost by the database" if command.is_lost else f"was removed from {command.file}"


def is_dead(run: Run, state: State) -> bool:
    """Whether a run that has no next attempt is a dead letter. A task must never vanish without becoming one."""
    return state in RETRIED or (state == "missed" and (run.origin in ("task", "backfill") or run.attempt > 1))


def backoff(run: Run, options: Options) -> int:
    """Doubles with each attempt, plus up to a quarter so that jobs that failed together do not return together."""
    earlier_retries = max(0, options.retries - (run.last_attempt - run.attempt))
    delay = min(options.backoff << min(earlier_retries, 40), max(LONGEST_BACKOFF, options.backoff))
    return delay + (zlib.crc32(run.id.encode()) * delay >> 34)


def next_attempt(run: Run, now: int, not_before: int, last_attempt: int) -> Run:
    """The attempt after `run`. The caller gives it a seat."""
    return Run(
        *run.key.next_attempt,
        origin=run.origin,
        parent_id=run.parent_id,
        definition_id=run.definition_id,
        queue=run.queue,
        bucket=run.bucket,
        state="queued",
        created_at=now,
        not_before=not_before,
        meant_at=not_before,
        deadline=run.deadline,
        last_attempt=last_attempt,
        actor=run.actor,
        gated=run.gated,
    )


def retry_of(run: Run, options: Options, now: int) -> Run:
    """The automatic retry. It takes over the seat, so that no due time can get in between."""
    retry = next_attempt(run, now, now + backoff(run, options), run.last_attempt)
    let_go(retry, ACTIVE if run.seat == ACTIVE else BESIDE + retry.key.suffix)
    return retry


def summary_after(job: Job, run: Run, state: State, at: int, final: bool) -> dict[str, Any]:
    """The job's columns that change. `run` is still as it was before this ending."""
    if run.origin == "backfill" and not (state == "succeeded" and _mends_last_failure(job, run)):
        return {}  # the summary is about the present
    corrects_lost = run.state == "lost"
    if corrects_lost and (job.last_state != "lost" or job.last_failure_run != run.key.suffix):
        return {}  # a later run has ended since, and the summary is about that one
    if state == "succeeded":
        return {"last_state": state, "last_success_run": run.key.suffix, "last_success_at": at, "failures": 0}
    if state in BAD:
        failures = job.failures + (run.due_count if final and not corrects_lost else 0)
        return {"last_state": state, "last_failure_run": run.key.suffix, "last_failure_at": at, "failures": failures}
    if state == "skipped" and job.last_state == "missed" and not run.gated:
        return {"last_state": None, "failures": 0}  # in shadow mode no run succeeds, so this counts as the recovery
    return {}


def _mends_last_failure(job: Job, run: Run) -> bool:
    failure = job.last_failure_id
    return job.last_state in BAD and failure is not None and RunKey.parse(failure).due_at <= run.due_at


def is_news(job: Job, run: Run, state: State, final: bool) -> bool:
    """Whether alerting should hear of this ending. `job` is still as it was before it."""
    if run.origin == "canary":
        return False
    if state == "succeeded":
        return job.failures > 0
    return state in BAD and final
