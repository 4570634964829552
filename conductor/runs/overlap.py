"""Making a run, and deciding its place beside the job's other live runs."""

from dataclasses import dataclass, field

from conductor.runs.keys import RunKey
from conductor.runs.lateness import jitter_of
from conductor.runs.records import ACTIVE, BESIDE, IN_LINE, WAITING, Job, Origin, Run, State


def new_run(job: Job, due_at: int, occurrence: int, origin: Origin, now: int) -> Run:
    """A first attempt that has no seat yet."""
    options = job.options
    delay = jitter_of(job) if origin == "schedule" else 0
    # A run that is asked for after its due time is late only from then on.
    asked_at = due_at if origin == "schedule" else job.created_at if origin == "task" else now
    return Run(
        job_id=job.id,
        due_at=due_at,
        occurrence=occurrence,
        attempt=1,
        origin=origin,
        parent_id=job.parent_id,
        definition_id=job.definition_id,
        queue=options.stored_queue,
        bucket=job.bucket,
        state="queued",
        created_at=now,
        not_before=max(due_at + delay, now),
        meant_at=max(due_at + delay, asked_at),
        deadline=options.deadline,
        last_attempt=1 + options.retries,
        gated=(bool(options.after) and origin in ("schedule", "backfill"))
        if options.after or options.skip_on
        else None,
    )


def never_started(run: Run, state: State, cause: str, reason: str) -> Run:
    run.state, run.cause, run.reason, run.finished_at = state, cause, reason, run.created_at
    return run


def let_go(run: Run, seat: str) -> None:
    """Nothing of its job is in its way any more. A task's run must still wait for room under its command's limit."""
    run.seat, run.offer_at = seat, run.not_before
    run.stage = "held" if run.origin == "task" else "gate" if run.gated else "ready"


@dataclass(slots=True)
class Seats:
    """The live runs of one job that a new run has to reckon with."""

    going: list[RunKey] = field(default_factory=list)
    has_active: bool = False
    waiting: RunKey | None = None
    replaced: list[tuple[RunKey, RunKey]] = field(default_factory=list)  # (run to cancel, run that replaces it)
    backfilling: list[RunKey] = field(default_factory=list)  # those of `going` that mend the past

    def add(self, key: RunKey, seat: str, is_backfill: bool = False) -> None:
        if seat == WAITING:
            self.waiting = key
        else:
            self.going.append(key)
            self.backfilling += [key] * is_backfill
            self.has_active |= seat == ACTIVE

    def admit(self, run: Run, overlap: str) -> None:
        """Apply the overlap policy to `run`. It waits for a backfill's runs, and is not skipped for them."""
        if overlap == "skip" and self.going == self.backfilling:
            overlap = "queue"
        if overlap == "allow":
            let_go(run, BESIDE + run.key.suffix)
        elif not self.going:
            self._activate(run)
        elif overlap == "replace":
            ahead = [*self.going, self.waiting] if self.waiting else self.going
            self.replaced += [(key, run.key) for key in ahead if key not in self.backfilling]
            self.waiting, run.seat = run.key, WAITING
            run.blocked_by = self.going[0].id
        elif overlap == "queue" and self.waiting is None:
            self.waiting, run.seat = run.key, WAITING
            run.blocked_by = self.going[0].id
        else:
            run.blocked_by = self.going[0].id
            reason = f"run {run.blocked_by} was still queued or running"
            if overlap == "queue" and self.waiting:
                reason += f", and run {self.waiting.id} was already waiting for it"
            never_started(run, "skipped", "overlap", reason)

    def line_up(self, run: Run, overlap: str) -> None:
        """Let `run` go now if it can. Otherwise it waits until those before it have ended, and is never skipped."""
        if self.is_free(overlap):
            self._activate(run)
        else:
            run.seat = IN_LINE + run.key.suffix

    def is_free(self, overlap: str) -> bool:
        return not (self.has_active if overlap == "allow" else self.going)

    def _activate(self, run: Run) -> None:
        let_go(run, ACTIVE)
        self.add(run.key, ACTIVE)
