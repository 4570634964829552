"""Jobs."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import get_args

from conductor.caller import Caller
from conductor.crontab.options import written_options
from conductor.crontab.shown import redirect_of, shown_command
from conductor.crontab.words import describe
from conductor.errors import NotFoundError, UsageError
from conductor.runs.health import conditions
from conductor.runs.keys import is_job_id
from conductor.runs.lateness import jitter_of
from conductor.runs.pauses import Pause, in_force
from conductor.runs.planning import timetable_of
from conductor.runs.records import Job
from conductor.store.crontabs.definitions import get_definition
from conductor.store.database import reads
from conductor.store.queries import jobs as queries
from conductor.store.queries.history import Outline, latest, latest_of_each, latest_of_tasks
from conductor.store.queries.runs import going_runs
from conductor.store.queries.summaries import summary_of
from conductor.store.system.nodes import get_fleet
from conductor.store.system.team_pauses import pauses_over
from conductor.store.tasks.queries import first_due_times
from conductor.store.transaction import Transaction
from conductor.text import readable
from conductor.times import DAY, format_time, time_or_none
from conductor.views.audit import definition_changes
from conductor.views.bookings import bookings_over
from conductor.views.chains import runs_after, runs_before
from conductor.views.coming import days_off, may_skip_later, next_spared, own_pause
from conductor.views.history import STRIP, stats, strip, strip_reach
from conductor.views.lookup import find_job, find_task
from conductor.views.paging import DEFAULT_LIMIT, cut, is_code, is_count, is_text, one_more, read_cursor
from conductor.views.shapes import JobDetail, JobFilter, JobPage, JobView
from conductor.views.tasks.backlog import backlog_of
from conductor.views.wording import mute_view, pause_view

LONGEST_SEARCH = 200
_RUNS_IN_STATS = 200
_NEXT_RUNS = 5


@reads
def list_jobs(
    tx: Transaction,
    caller: Caller,
    search: str = "",
    show: str | None = None,
    cursor: str | None = None,
    limit: int = DEFAULT_LIMIT,
    recent: bool = True,
) -> JobPage:
    """`search` looks in all that is shown of a line, or is a task's id. `recent` reads each job's last runs."""
    jobs, next_cursor = page_of_jobs(tx, caller, search, show, cursor, limit)
    if not (jobs or show or cursor) and is_job_id(search.strip()):
        with suppress(NotFoundError):
            jobs = [find_task(tx, caller, search.strip())]
    return {"items": job_views(tx, jobs, recent), "next_cursor": next_cursor}


def page_of_jobs(
    tx: Transaction, caller: Caller, search: str, show: str | None, cursor: str | None, limit: int
) -> tuple[list[Job], str | None]:
    if show and show not in get_args(JobFilter):
        raise UsageError(f"{show[:40]!r} is not a filter; the filters are {', '.join(get_args(JobFilter))}")
    if len(search) > LONGEST_SEARCH:
        raise UsageError(f"a search is at most {LONGEST_SEARCH} characters long")
    after, most = read_cursor(cursor, is_count, is_text, is_code), one_more(limit)
    if not all(word.isprintable() for word in search.split()):
        return [], None
    found = queries.list_jobs(tx, search, show or None, queries.Place(*after) if after else None, most, caller.visible)
    places, next_cursor = cut(list(found), limit, lambda place: place)
    return [found[place] for place in places], next_cursor


@reads
def job_detail(tx: Transaction, caller: Caller, name_or_id: str) -> JobDetail:
    job, now = find_job(tx, caller, name_or_id), tx.now()
    definition = get_definition(tx, job.owner.id, job.definition_id)
    command, user = shown_command(definition), definition.user and readable(definition.user)
    over_it = pauses_over(tx, [job.team])[job.team]
    coming = _next_runs(tx, job, over_it, now, _NEXT_RUNS)
    start = "#@task" if job.owner.kind == "command" else job.schedule
    return {
        **job_views(tx, [job])[0],
        "crontab_line": " ".join(filter(None, (start, user, command))),
        "command": command,
        "user": user,
        "variables": [readable(name) for name, _ in definition.environment],
        "options": ({"name": job.name} if job.named else {}) | written_options(definition.options),
        "redirect": redirect_of(definition),
        "queue_is_served": get_fleet(tx).serves(definition.options.stored_queue),
        "created_at": format_time(job.created_at),
        "next_runs": [format_time(due) for due in coming],
        "days_off": days_off(tx, job, now, _NEXT_RUNS),
        "bookings": bookings_over(job, over_it, now),
        "after": runs_after(tx, job),
        "followers": runs_before(tx, job),
        "stats": stats(job, _latest(tx, job, _RUNS_IN_STATS, every_attempt=True)),
        "changes": definition_changes(tx, job),
        "tasks": backlog_of(tx, job) if job.kind == "command" else None,
    }


def _latest(tx: Transaction, job: Job, most: int, *, every_attempt: bool) -> list[Outline]:
    if job.kind == "command":
        return latest_of_tasks(tx, job.id, most, every_attempt=every_attempt)
    return latest(tx, job.id, most, every_attempt=every_attempt, jitter=jitter_of(job))


def _for_strips(tx: Transaction, jobs: Sequence[Job], now: int) -> dict[str, list[Outline]]:
    """Jobs that run equally often are read together."""
    found: dict[str, list[Outline]] = {}
    alike: dict[tuple[int, int], list[str]] = defaultdict(list)
    for job in jobs:
        if job.kind == "cron" and job.next_due_at is not None:
            alike[strip_reach(timetable_of(job), now // DAY * DAY), jitter_of(job)].append(job.id)
        else:
            found[job.id] = _latest(tx, job, STRIP, every_attempt=False)
    for (reach, jitter), ids in alike.items():
        found |= latest_of_each(tx, ids, STRIP, now - reach, jitter)
    return found


def pauses_of(job: Job, over_it: Sequence[Pause], now: int) -> list[Pause]:
    """Those that are on now. `over_it` are the recent pauses of everything and of its team."""
    own = [pause] if (pause := own_pause(job, now)) else []
    return own + [pause for pause in over_it if in_force([pause], now)]


def _schedule_words(job: Job) -> str:
    if job.is_lost and job.kind != "command":
        return "Schedule unknown"
    return "Once" if job.kind == "task" and not job.expression else describe(job.expression)


def _next_runs(tx: Transaction, job: Job, over_it: Sequence[Pause], now: int, most: int) -> list[int]:
    """The coming due times that no pause will skip. A task that has just one waits for the end of a pause."""
    ends = [pause.end for pause in pauses_of(job, over_it, now)]
    if None in ends or job.owner.retired_at is not None:
        return []
    resumes = max((end for end in ends if end), default=0)
    if job.kind == "command":
        # Which of its tasks' due times in a pause are skipped, and which wait, is on each task's own page.
        return [due for due in first_due_times(tx, job.id, None, most) if due >= resumes]
    if job.next_due_at is None:
        return []
    first = max(now + 1, job.next_due_at, resumes)
    if job.expression and may_skip_later(job, over_it, now):
        return next_spared(tx, job, over_it, now, first - 1, most)
    if not job.expression or (most == 1 and first == job.next_due_at):
        return [max(job.next_due_at, resumes)]
    return list(timetable_of(job).upcoming(first - 1, most))


@reads
def job_views(tx: Transaction, jobs: Sequence[Job], recent: bool = True) -> list[JobView]:
    now, going = tx.now(), going_runs(tx, (job.id for job in jobs))
    by_team = pauses_over(tx, (job.team for job in jobs))
    strips = _for_strips(tx, jobs, now) if recent else {}
    views: list[JobView] = []
    for job in jobs:
        active, summary = going.get(job.id), summary_of(tx, job)
        pauses = by_team[job.team]
        of_team = in_force((pause for pause in pauses if pause.team), now)
        coming = _next_runs(tx, job, pauses, now, 1)
        views.append(
            {
                "id": job.id,
                "name": job.name,
                "team": job.team,
                "description": job.description,
                "kind": job.kind,
                "file": job.file,
                "line": job.line,
                "schedule": job.schedule,
                "schedule_words": _schedule_words(job),
                "timezone": job.timezone,
                "queue": job.options.queue,
                "shadow": job.options.shadow,
                "health": conditions(job, summary, now)[0],
                "next_run_at": next(map(format_time, coming), None),
                "pause": pause_view(own) if (own := own_pause(job, now)) else None,
                "team_pause": pause_view(of_team) if of_team else None,
                "mute": mute_view(job, now),
                "retired_at": time_or_none(job.retired_at),
                "row_lost": job.is_lost,
                "active_run": active[0].id if active else None,
                "active_state": active[1] if active else None,
                "last_state": summary.last_state,
                "last_success_run": summary.last_success_id,
                "last_success_at": time_or_none(summary.last_success_at),
                "last_failure_run": summary.last_failure_id,
                "last_failure_at": time_or_none(summary.last_failure_at),
                "failures": summary.failures,
                "skips": job.skips,
                "recent": strip(job, strips[job.id], pauses, now) if recent else [],
            }
        )
    return views
