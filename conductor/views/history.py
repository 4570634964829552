"""A job's strip of recent due times, and its statistics."""

from collections import Counter
from collections.abc import Sequence

from conductor.runs.keys import RunKey
from conductor.runs.planning import timetable_of
from conductor.runs.records import BAD, Job
from conductor.store.queries.history import Outline
from conductor.times import SECOND, format_time
from conductor.views.shapes import Cell, Spread, Stats

STRIP = 20
OVERDUE_AFTER = 10 * SECOND


def overdue_since(job: Job, now: int) -> int | None:
    """The first of the due times that a scheduler should have given a row by now."""
    if job.kind == "task":
        return None  # it may be waiting for room, as it should
    return job.next_due_at if job.next_due_at is not None and job.next_due_at < now - OVERDUE_AFTER else None


def strip(job: Job, newest_first: Sequence[Outline], now: int) -> list[Cell]:
    cells = [_cell(job, run) for run in reversed(newest_first)]
    if (first := overdue_since(job, now)) is not None:
        cells.append(
            {
                "run_id": None,
                "state": "overdue",
                "cause": None,
                "scheduled_for": format_time(first),
                "due_count": max(1, timetable_of(job).count(first - 1, now)),
                "duration_ms": None,
            }
        )
    return cells[-STRIP:]


def stats(job: Job, newest_first: Sequence[Outline]) -> Stats:
    states = Counter[str](run.state for run in newest_first)
    judged = states["succeeded"] + sum(states[state] for state in BAD)
    ran = [run for run in reversed(newest_first) if run.duration is not None and run.state != "lost"]
    return {
        "runs": len(newest_first),
        "since": format_time(newest_first[-1].due_at) if newest_first else None,
        "states": dict(states),
        "success_rate": states["succeeded"] / judged if judged else None,
        "duration_ms": _spread([run.duration for run in ran]),
        "lateness_ms": _spread([run.lateness for run in newest_first]),
        "durations": [_cell(job, run) for run in ran],
    }


def _cell(job: Job, run: Outline) -> Cell:
    return {
        "run_id": RunKey(run.task_id or job.id, *run[:3]).id,
        "state": run.state,
        "cause": run.cause,
        "scheduled_for": format_time(run.due_at),
        "due_count": run.due_count,
        "duration_ms": run.duration and max(0, run.duration),
    }


def _spread(values: Sequence[int | None]) -> Spread | None:
    ordered = sorted(max(0, value) for value in values if value is not None)
    if not ordered:
        return None
    p50, p95 = (ordered[(len(ordered) * percent + 99) // 100 - 1] for percent in (50, 95))  # nearest rank
    return {"p50": p50, "p95": p95, "max": ordered[-1]}
