"""The health of the installation, or of the part of it that is the caller's."""

from collections import Counter
from operator import itemgetter
from typing import cast

from conductor import __version__
from conductor.caller import Caller
from conductor.needs import written_name
from conductor.nodes import Node, SchedulerReport, WorkerReport
from conductor.store.crontabs.sources import list_sources
from conductor.store.database import reads
from conductor.store.queries.backlog import (
    Depth,
    by_written_name,
    count_dead,
    count_running,
    queue_depths,
    run_ready_since,
)
from conductor.store.queries.jobs import count_jobs, earliest_due_time
from conductor.store.runs.pods import has_pod_workers
from conductor.store.system.controls import pause_of_everything
from conductor.store.system.nodes import get_fleet
from conductor.store.transaction import Transaction
from conductor.times import format_time, time_or_none
from conductor.views.bookings import list_bookings
from conductor.views.concerns import concerns
from conductor.views.losses import loss_concerns
from conductor.views.pools import pool_concerns, unserved_queues
from conductor.views.runs import run_views
from conductor.views.shapes import CrontabProblem, JobCounts, PauseView, QueueView, SchedulerView, Status, WorkerView
from conductor.views.tasks.backlog import task_concerns
from conductor.views.teams import fleet_for, list_teams, team_concerns
from conductor.views.uses import current_uses
from conductor.views.wording import pause_view
from conductor.views.workers import worker_concerns

MOST_DEAD_COUNTED = 1000
_MOST_CRONTAB_PROBLEMS = 100


@reads
def status(tx: Transaction, caller: Caller) -> Status:
    teams = caller.visible
    stored_depths = queue_depths(tx, teams)
    depths = by_written_name(stored_depths)
    fleet = fleet_for(tx, caller, get_fleet(tx), depths)
    schedulers = sorted((_scheduler(node, fleet.now) for node in fleet.schedulers), key=itemgetter("role", "id"))
    uses = current_uses(tx, teams)
    names = sorted({*depths, *map(written_name, fleet.served_queues())})
    queues = [_queue(name, depths.get(name, Depth(0, 0, None)), fleet.workers_on(name)) for name in names]
    ready_since = min((depth.ready_since for depth in depths.values() if depth.ready_since is not None), default=None)
    oldest = None if ready_since is None else run_ready_since(tx, ready_since, teams)
    ticks = [node.report.last_tick_at for node in fleet.schedulers if node.report.last_tick_at]
    dead = count_dead(tx, MOST_DEAD_COUNTED + 1, teams)
    crontab_problems, severities = _crontab_problems(tx, caller)
    broken_files = {problem["file"]: problem["kept"] for problem in crontab_problems if problem["severity"] == "error"}
    view: Status = {
        "now": format_time(fleet.now),
        "version": __version__,
        "healthy": True,
        "concerns": [],
        "leader": next((scheduler["id"] for scheduler in schedulers if scheduler["role"] == "leader"), None),
        "last_tick_at": time_or_none(max(ticks, default=None)),
        "schedulers": schedulers,
        "workers": sorted((_worker(node, fleet.now) for node in fleet.workers), key=itemgetter("id")),
        "slots": sum(worker.slots for worker in fleet.takers()),
        "free_slots": sum(worker.free_slots for worker in fleet.takers()),
        "running": count_running(tx, teams),
        "queued": sum(queue["queued"] for queue in queues),
        "oldest_queued": run_views(tx, caller, [oldest])[0] if oldest else None,
        "queues": queues,
        "unserved_queues": unserved_queues(fleet, depths, uses),
        "crontab_problems": crontab_problems[:_MOST_CRONTAB_PROBLEMS],
        "crontab_errors": severities["error"],
        "crontab_warnings": severities["warning"],
        "paused": all_paused(tx, caller),
        "bookings": list_bookings(tx, caller)["items"],
        "teams": list_teams(tx, caller),
        "jobs": cast(JobCounts, count_jobs(tx, teams)),
        "dead_letters": min(dead, MOST_DEAD_COUNTED),
        "more_dead_letters": dead > MOST_DEAD_COUNTED,
    }
    view["concerns"] = [
        *loss_concerns(tx, caller),
        *worker_concerns(fleet, stored_depths),
        *concerns(view, earliest_due_time(tx), broken_files, fleet.on_demand()),
        *pool_concerns(fleet, stored_depths, uses, lambda: has_pod_workers(tx)),
        *team_concerns(view["teams"]),
        *task_concerns(tx, caller),
    ]
    view["healthy"] = all(concern["severity"] != "error" for concern in view["concerns"])
    return view


@reads
def all_paused(tx: Transaction, caller: Caller) -> PauseView | None:
    pause = pause_of_everything(tx)
    return pause_view(pause) if pause else None


def _crontab_problems(tx: Transaction, caller: Caller) -> tuple[list[CrontabProblem], Counter[str]]:
    """The stored errors, then warnings, and how many there are of each. Notices are for `conductor check`."""
    sources = list_sources(tx, troubled_only=True)
    found: list[CrontabProblem] = [
        {"file": p.file, "line": p.line, "severity": p.severity, "message": p.message, "kept": source.kept}
        for source in sources
        for p in source.problems
        if p.severity != "notice" and caller.sees(p.team)
    ]
    severities = Counter(problem["severity"] for problem in found)
    for team, severity, number in (kind for source in sources for kind in source.left_out):
        severities[severity] += number if caller.sees(team) else 0
    return sorted(found, key=lambda problem: problem["severity"] != "error"), severities


def _scheduler(node: Node[SchedulerReport], now: int) -> SchedulerView:
    return {
        "id": node.id,
        "role": "silent" if not node.is_alive(now) else "leader" if node.report.leads else "standby",
        "version": node.version,
        "started_at": format_time(node.started_at),
        "seen_at": format_time(node.seen_at),
        "last_tick_at": time_or_none(node.report.last_tick_at),
        "partitions": list(node.report.leads),
        "broker_error": node.report.broker_error,
        "election_error": node.report.election_error,
        "crontab_warning": node.report.crontab_warning,
    }


def _worker(node: Node[WorkerReport], now: int) -> WorkerView:
    return {
        "id": node.id,
        "state": "silent" if not node.is_alive(now) else "draining" if node.report.draining else "working",
        "version": node.version,
        "started_at": format_time(node.started_at),
        "seen_at": format_time(node.seen_at),
        "queues": node.report.written_queues,
        "slots": node.report.slots,
        "busy": node.report.busy,
    }


def _queue(name: str, depth: Depth, workers: list[WorkerReport]) -> QueueView:
    return {
        "name": name,
        "queued": depth.queued,
        "ready": depth.ready,
        "oldest_ready_at": time_or_none(depth.ready_since),
        "workers": len(workers),
        "free_slots": sum(worker.free_slots for worker in workers),
    }
