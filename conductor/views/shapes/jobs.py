"""Jobs, their figures and their problems."""

from typing import Literal

from typing_extensions import TypedDict  # pydantic cannot read the one in Python 3.11

from conductor.runs.health import Health
from conductor.runs.records import State
from conductor.views.shapes.audit import AuditEntry
from conductor.views.shapes.plans import Booking, DayOff, JobLink
from conductor.views.shapes.runs import RunView, Time

JobFilter = Literal["failing", "skipping", "paused", "running", "shadow", "ok", "new", "retired"]


class PauseView(TypedDict):
    since: Time
    until: Time | None
    by: str
    note: str | None


class MuteView(TypedDict):
    until: Time
    by: str
    note: str | None


class Cell(TypedDict):
    """The last attempt at one due time. `overdue` stands for due times that no scheduler has looked at yet.

    Those that it will skip for a pause are `skipped` already, with no `run_id`.
    """

    run_id: str | None
    state: State | Literal["overdue"]
    cause: str | None
    scheduled_for: Time
    due_count: int
    duration_ms: int | None
    caught_up: bool


class JobView(TypedDict):
    """`recent` is oldest first. `failures` and `skips` count due times in a row. `active_run` is queued or running.

    `description` is the comment above its line. `pause` is its own, and `team_pause` that of its whole team.
    `row_lost` means that it is retired because the database lost its row.
    """

    id: str
    name: str
    team: str | None
    description: str | None
    kind: str
    file: str
    line: int
    schedule: str
    schedule_words: str
    timezone: str
    queue: str
    shadow: bool
    health: Health
    next_run_at: Time | None
    pause: PauseView | None
    mute: MuteView | None
    team_pause: PauseView | None
    retired_at: Time | None
    row_lost: bool
    active_run: str | None
    active_state: State | None
    last_state: State | None
    last_success_run: str | None
    last_success_at: Time | None
    last_failure_run: str | None
    last_failure_at: Time | None
    failures: int
    skips: int
    recent: list[Cell]


class JobPage(TypedDict):
    """Failures first, then by name."""

    items: list[JobView]
    next_cursor: str | None


class Spread(TypedDict):
    p50: int
    p95: int
    max: int


class Stats(TypedDict):
    """Of the job's latest runs. `success_rate` (0 to 1) is `succeeded` of `due_times`.

    A due time or trigger counts once, by its last attempt, unless that is live, skipped or cancelled.
    """

    runs: int
    due_times: int
    succeeded: int
    since: Time | None
    states: dict[str, int]
    success_rate: float | None
    duration_ms: Spread | None
    lateness_ms: Spread | None
    durations: list[Cell]  # of those that ran to an end, oldest first


class Backlog(TypedDict):
    """A command's tasks that have a due time. `due` of them have reached it; those are counted up to a thousand."""

    pending: int
    due: int
    more_due: bool
    first_due_at: Time | None
    waiting: str | None  # what holds them up


class JobDetail(JobView):
    """`options` are those that differ from the defaults, as a crontab writes them. `variables` are names only."""

    crontab_line: str
    command: str
    user: str | None
    variables: list[str]
    options: dict[str, str]
    redirect: str | None
    queue_is_served: bool
    created_at: Time
    next_runs: list[Time]
    days_off: list[DayOff]
    bookings: list[Booking]
    after: list[JobLink]
    followers: list[JobLink]
    stats: Stats
    changes: list[AuditEntry]
    tasks: Backlog | None  # for a task command


class Problem(TypedDict):
    """A job that is failing, or is skipped again and again. `run` is the run to look at."""

    job: str
    job_id: str
    team: str | None
    description: str | None
    kind: Literal["failing", "skipping"]
    streak: int
    paused: bool
    mute: MuteView | None
    cause: str
    run: RunView | None
    last_lines: list[str]
    redirect: str | None
    can_capture: bool  # it has no last lines, and capture=all would keep more of its output
    last_success_at: Time | None


class ProblemList(TypedDict):
    """The most recent ones. `more` is true if there are others."""

    items: list[Problem]
    more: bool
