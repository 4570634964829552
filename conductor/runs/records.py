"""Jobs and runs. Each field is the column of the same name, unless a comment says otherwise."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from conductor.definition import Definition, Options, load_options
from conductor.runs.keys import RunKey
from conductor.runs.pauses import Pause, read_bookings

State = Literal[
    "queued", "running", "succeeded", "failed", "timed_out", "cancelled", "interrupted", "lost", "skipped", "missed"
]
STATES: tuple[State, ...] = get_args(State)
LIVE: tuple[State, ...] = ("queued", "running")
RETRIED: tuple[State, ...] = ("failed", "timed_out", "interrupted", "lost")
BAD: tuple[State, ...] = (*RETRIED, "missed")

Origin = Literal["schedule", "manual", "reboot", "task", "canary", "backfill"]

# Where a queued run is on its way to a worker. None while it waits behind another run, and once it is claimed.
#   ready: may be claimed from `not_before` on;  offered: the same, and a message has been sent for it;
#   held: any run of a task, until there is room for it under its command's limit.
#   paused: in line, until a pause of its job, its team or everything ends.
#   gate: has yet to be judged by its `after=`;  after: was, and waits for `blocked_by` or until `offer_at`.
Stage = Literal["ready", "offered", "held", "paused", "gate", "after"]
AT_THE_GATE: tuple[Stage, ...] = ("gate", "after")

# Why not all of a run's output is kept. `conductor.runs.kept` has each in plain words.
Cut = Literal["limit", "no-room", "refused", "budget", "abandoned"]

# A run has a seat for exactly as long as it is live, and (job, seat) is unique. The names sort in this order.
ACTIVE = "active"  # the one run of a job that may go
BESIDE = "beside:"  # + suffix: a run that overlap=allow lets go beside others
WAITING = "waiting"  # the one run that overlap=queue or replace keeps
IN_LINE = "waiting:"  # + suffix: catch-up runs, repeats from a clock change and re-driven runs

LOST = "lost"  # the fingerprint of what stands in for a row that the database has lost


def lost_name(job_id: str) -> str:
    return f"lost-{job_id}"


# What a task takes from its command. Its own columns of these names are blank, and never reach a Job.
FROM_COMMAND = (
    *("name", "named", "file", "line", "definition_id", "options_json", "team", "description"),
    *("paused_at", "paused_until", "paused_by", "pause_note", "booked", "booked_from"),
    *("muted_until", "muted_by", "mute_note"),
)


@dataclass(slots=True)
class Job:
    id: str
    kind: Literal["cron", "command", "task", "canary"]  # a command is a `#@task` line; tasks are its children
    bucket: int
    created_at: int
    parent_id: str = ""  # a task's command
    name: str = ""  # stored empty for tasks and canaries, which keeps them out of the index that lists jobs
    named: bool = False
    file: str = ""
    line: int = 0
    fingerprint: str = ""
    definition_id: str = ""
    options_json: str = "{}"  # a copy of the definition's, so that scheduling reads one table
    schedule: str = ""
    expression: str = ""
    timezone: str = "UTC"
    next_due_at: int | None = None
    settled_until: int = 0  # every due time up to here has its row, even if the clock steps back
    retired_at: int | None = None
    paused_at: int | None = None
    paused_until: int | None = None
    paused_by: str | None = None
    pause_note: str | None = None
    last_state: State | None = None  # of the last run that succeeded or ended badly
    last_success_run: str | None = None  # RunKey.suffix
    last_success_at: int | None = None
    last_failure_run: str | None = None
    last_failure_at: int | None = None
    failures: int = 0  # due times in a row that ended badly for good
    skips: int = 0  # due times in a row skipped for overlap
    team: str | None = None  # a copy of the option, so that SQL can filter by it
    description: str | None = None  # the comment lines above it: printable, masked, at most 1,000 characters
    recent_skips: str | None = None  # see `health.after_due_time`
    skips_often: bool = False
    muted_until: int | None = None  # its latest mute, which may be over
    muted_by: str | None = None
    mute_note: str | None = None
    former_names: str | None = field(default="", compare=False)  # see `naming.with_former`; None from the first release
    follows: bool | None = None  # it has `after=`
    booked: str | None = None  # see `bookings`
    booked_from: int | None = None  # the start of the first of them
    command: "Job | None" = None  # a task's; not a column

    def __post_init__(self) -> None:
        if self.kind == "task":
            assert self.command, "a task cannot be read without its command"
            for name in FROM_COMMAND:
                setattr(self, name, getattr(self.command, name))

    @property
    def owner(self) -> "Job":
        """The crontab line that it belongs to, which holds its definitions and raises its alerts."""
        return self.command or self

    @property
    def is_lost(self) -> bool:
        """Then it is retired, though nobody removed or cancelled it."""
        return self.fingerprint == LOST

    @property
    def pause(self) -> Pause | None:
        """Its latest pause, which may be over."""
        if self.paused_at is None:
            return None
        return Pause(self.paused_at, self.paused_until, self.paused_by or "", self.pause_note)

    @property
    def bookings(self) -> tuple[Pause, ...]:
        """Its booked pauses in order. The first few may have begun."""
        return read_bookings(self.booked) if self.booked else ()

    @property
    def options(self) -> Options:
        return load_options(self.options_json)

    @property
    def last_success_id(self) -> str | None:
        return self.last_success_run and f"{self.id}-{self.last_success_run}"

    @property
    def last_failure_id(self) -> str | None:
        return self.last_failure_run and f"{self.id}-{self.last_failure_run}"

    def is_muted(self, now: int) -> bool:
        return self.muted_until is not None and now < self.muted_until

    def is_paused(self, now: int) -> bool:
        return self.has_own_pause(now) or any(pause.covers(now) for pause in self.bookings)

    def has_own_pause(self, now: int) -> bool:
        """Whether `pause` is on."""
        return self.paused_at is not None and (self.paused_until is None or now < self.paused_until)


@dataclass(slots=True)
class Run:
    job_id: str
    due_at: int
    occurrence: int
    attempt: int
    origin: Origin
    parent_id: str  # a task's command, which owns the definition
    definition_id: str
    queue: str
    bucket: int
    state: State
    created_at: int
    not_before: int  # when it became, or becomes, ready
    deadline: int  # how long after that it may still start
    last_attempt: int
    seat: str | None = None  # the column is named `slot`
    stage: Stage | None = None
    offer_at: int | None = None  # when to send the next message for it
    offers: int = 0
    actor: str | None = None  # who triggered or re-drove it
    cause: str | None = None  # one word for programs: overlap, paused, shadow, late, deadline, exit, signal...
    reason: str | None = None  # the same in plain words
    blocked_by: str | None = None  # a run id
    due_count: int = 1  # a long gap is one row for the due times from `due_at` to `range_end`
    range_end: int | None = None
    range_schedule: str | None = None  # "ZONE EXPRESSION" of those due times, since the line may be edited
    meant_at: int | None = None  # when it should start: its due time, after jitter or backoff. See `runs.lateness`
    gated: bool | None = None  # True until `after=` has let it go. None if its maker knew no `after=` or `skip-on=`
    finished_at: int | None = None
    # The rest is written only after the insert.
    token: str | None = None
    waited: int | None = None  # for the jobs in its `after=`. `meant_at` has been moved on by as much
    worker: str | None = None
    started_at: int | None = None
    heartbeat_at: int | None = None
    cancel_reason: str | None = None  # set when someone asks for a running run to be cancelled
    ran_as: str | None = None
    exit_code: int | None = None
    exit_signal: int | None = None
    notes: str | None = None  # one to a line
    output_bytes: int = 0  # written by the command, kept or not
    retried: bool = False  # the next attempt exists
    dead: bool = False  # a dead letter
    peak_memory_bytes: int | None = None  # of all its processes together; None if it was not measured
    cpu_ms: int | None = None
    ahead: bool | None = None  # claimed, and its worker may not start it before it has cleared this
    output_cut: Cut | None = None
    output_kept: int | None = None  # bytes, where some were cut
    output_due_by: int | None = None  # set while its result is stored and its output is not; the worker renews it
    pod_uid: str | None = None  # the one pod that may execute it. From then on it is never put back, only handed over
    pod_json: str | None = None  # see `runs.pods`
    dismissed_by: str | None = None  # who took it off the dead letters

    @property
    def key(self) -> RunKey:
        return RunKey(self.job_id, self.due_at, self.occurrence, self.attempt)

    @property
    def id(self) -> str:
        return self.key.id

    @property
    def owner_id(self) -> str:
        """The job that its definition is stored under."""
        return self.parent_id or self.job_id


@dataclass(frozen=True, slots=True)
class Claim:
    key: RunKey
    token: str
    queue: str
    origin: Origin
    not_before: int
    job_name: str  # for a task, its command's
    definition: Definition
    payload: bytes | None  # a task's standard input
    ahead: bool = False  # it may start only after `claims.begin`
