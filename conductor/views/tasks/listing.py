"""Tasks, by the names and ids that people see."""

import json
from collections.abc import Sequence

from conductor.caller import Caller
from conductor.runs.records import Job, Run
from conductor.store.database import reads
from conductor.store.queries.runs import RunFilter, list_runs
from conductor.store.rows import get_jobs
from conductor.store.tasks.payloads import payload_previews
from conductor.store.tasks.queries import command_ids, get_payload, pending_tasks
from conductor.store.transaction import Transaction
from conductor.times import format_time, time_or_none
from conductor.views.lookup import find_command, find_task
from conductor.views.paging import DEFAULT_LIMIT, cut, is_code, is_whole, one_more, read_cursor
from conductor.views.runs import run_detail, run_views
from conductor.views.shapes import RunView
from conductor.views.tasks.backlog import backlog_of, why_pending
from conductor.views.tasks.shapes import (
    CommandList,
    CommandView,
    PendingTask,
    TaskDetail,
    TaskPage,
    TaskState,
    TaskView,
)


@reads
def task_detail(tx: Transaction, caller: Caller, task_id: str) -> TaskDetail:
    task = find_task(tx, caller, task_id)
    [view] = task_views(tx, caller, [task])
    run, command = view["last_run"], task.owner
    if task.next_due_at is not None:
        waiting = why_pending(tx, command, task.next_due_at)
    elif run and run["state"] == "queued":
        waiting = why_pending(tx, command, tx.now()) or run_detail(tx, caller, run["id"])["waiting"]
    else:
        waiting = None
    return {**view, "payload": json.loads(get_payload(tx, task.id) or "null"), "waiting": waiting}


@reads
def list_tasks(
    tx: Transaction, caller: Caller, command: str, cursor: str | None = None, limit: int = DEFAULT_LIMIT
) -> TaskPage:
    """The pending ones. The others are found by their runs."""
    after, most = read_cursor(cursor, is_whole, is_code), one_more(limit)
    found = pending_tasks(tx, find_command(tx, caller, command).id, (after[0], after[1]) if after else None, most)
    page, next_cursor = cut(found, limit, lambda task: (task.next_due_at, task.id))
    previews = payload_previews(tx, (task.id for task in page))
    items: list[PendingTask] = [
        {**view, "payload_preview": previews.get(view["id"], "")} for view in task_views(tx, caller, page)
    ]
    return {"items": items, "next_cursor": next_cursor}


@reads
def list_commands(tx: Transaction, caller: Caller) -> CommandList:
    items: list[CommandView] = []
    for job in sorted(get_jobs(tx, command_ids(tx, caller.visible)).values(), key=lambda job: job.name):
        backlog, options = backlog_of(tx, job), job.options
        if job.retired_at is None or backlog["first_due_at"]:
            items.append(
                {
                    "id": job.id,
                    "name": job.name,
                    "team": job.team,
                    "queue": options.queue,
                    "concurrency": options.concurrency,
                    **backlog,
                }
            )
    return {"items": items}


@reads
def task_views(tx: Transaction, caller: Caller, found: Sequence[Job]) -> list[TaskView]:
    last: list[Run] = [
        run for task in found if task.settled_until for run in list_runs(tx, RunFilter(task.id), None, 1)
    ]
    runs = {view["job_id"]: view for view in run_views(tx, caller, last)}
    return [_view(task, runs.get(task.id)) for task in found]


def _view(task: Job, run: RunView | None) -> TaskView:
    state: TaskState = "scheduled" if run is None else "dead" if run["dead"] else run["state"]
    return {
        "id": task.id,
        "command": task.name,
        "command_id": task.parent_id,
        "state": "scheduled" if task.next_due_at is not None else state,
        "due_at": time_or_none(task.next_due_at),
        "schedule": task.schedule or None,
        "timezone": task.timezone if task.schedule else None,
        "created_at": format_time(task.created_at),
        "cancelled_at": None if task.is_lost else time_or_none(task.retired_at),
        "last_run": run,
    }
