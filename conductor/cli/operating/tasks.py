"""`conductor task create`, `show`, `list`, `reschedule` and `cancel`."""

import json
import sys
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from conductor.cli.flags import JsonFlag, duration, grouped
from conductor.cli.operating import terminal
from conductor.cli.operating.connection import Target, not_blank
from conductor.errors import UsageError
from conductor.tasks.limits import LARGEST_PAYLOAD

if TYPE_CHECKING:
    from conductor.tasks.requests import Timing
    from conductor.views.tasks.shapes import TaskView

_COMMAND = "The name of a #@task line."
_LONGEST_INPUT = 4 * LARGEST_PAYLOAD
TaskArgument = Annotated[str, typer.Argument(metavar="TASK", help="A task's id.")]


@dataclass(frozen=True)
class When:
    at: Annotated[str | None, typer.Option("--at", metavar="TIME", help="Once, at this time.")] = None
    delay: Annotated[
        int | None, typer.Option("--in", parser=duration, metavar="DURATION", help="Once, after 2h, say.")
    ] = None
    schedule: Annotated[
        str | None, typer.Option("--schedule", metavar="SCHEDULE", help="Again and again, as in a crontab.")
    ] = None
    timezone: Annotated[
        str | None, typer.Option("--timezone", metavar="ZONE", help="The schedule's zone; at first it is UTC.")
    ] = None

    def timing(self) -> "Timing":
        from conductor.tasks.requests import Timing

        return Timing(terminal.read_time("--at", self.at), self.delay, self.schedule, self.timezone)


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Schedule runs of a #@task command, each with a payload.")
    for command in (create, show, list_, reschedule, cancel):
        group.command(command.__name__.rstrip("_"))(grouped(command))
    app.add_typer(group, name="task", rich_help_panel="Act")


def create(
    command: Annotated[str, typer.Argument(metavar="COMMAND", help=_COMMAND, callback=not_blank)],
    when: When,
    target: Target,
    payload: Annotated[
        str, typer.Option("--payload", metavar="JSON", help="For the command's standard input; - reads ours.")
    ] = "null",
    key: Annotated[
        str | None, typer.Option("--idempotency-key", metavar="KEY", help="Repeating a key makes no second task.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Create a task and print its id. With no time or schedule, it is due at once."""
    from conductor.tasks.requests import Request

    request = Request(command, when.timing(), _read_payload(payload), key)
    with target.connect() as client:
        task = client.create_task(request)
    terminal.report(task, task["id"], as_json)


def _read_payload(text: str) -> Any:
    given = sys.stdin.buffer.read(_LONGEST_INPUT + 1) if text == "-" else text
    if len(given) > _LONGEST_INPUT:
        raise UsageError(f"--payload: no payload can have more than {LARGEST_PAYLOAD:,} bytes")
    try:
        return json.loads(given)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"--payload is not JSON: {error}") from None


def show(task_id: TaskArgument, target: Target, as_json: JsonFlag = False) -> None:
    """Show a task's state, payload and last run."""
    with target.connect() as client:
        task = client.task(task_id)
    if as_json:
        terminal.print_json(task)
        return
    run = task["last_run"]
    terminal.print_facts(
        [
            ("Task", task["id"]),
            ("Command", task["command"]),
            ("State", task["state"]),
            ("Waiting", terminal.in_local_time(task["waiting"])),
            ("Due", terminal.local_time(task["due_at"])),
            ("Schedule", _schedule(task)),
            ("Created", terminal.local_time(task["created_at"])),
            ("Last run", run and f"{run['id']}, attempt {run['attempt']}: {run['state']}"),
            ("Reason", run and terminal.in_local_time(run["reason"])),
            ("Payload", json.dumps(task["payload"], ensure_ascii=False)),
        ]
    )


def list_(
    target: Target,
    command: Annotated[str | None, typer.Argument(metavar="[COMMAND]", help=_COMMAND, callback=not_blank)] = None,
    limit: Annotated[int, typer.Option("--limit", min=0, metavar="N", help="At most this many; 0 for all.")] = 50,
    as_json: JsonFlag = False,
) -> None:
    """List a command's pending tasks, earliest first, or with no COMMAND each command's backlog."""
    from conductor.client.following import every_item

    headings: tuple[str, ...]
    rows: list[tuple[object, ...]]
    with target.connect() as client:
        if command is None:
            commands = client.task_commands()["items"]
            shown: object = commands
            headings = "COMMAND", "PENDING", "DUE", "FIRST DUE", "WAITING"
            rows = [
                (
                    each["name"],
                    each["pending"],
                    f"{each['due']}{'+' * each['more_due']}",
                    terminal.local_time(each["first_due_at"]),
                    terminal.in_local_time(each["waiting"]),
                )
                for each in commands
            ]
        else:
            shown = tasks = list(every_item(partial(client.tasks, command), limit or None))
            headings = "TASK", "DUE", "SCHEDULE", "PAYLOAD"
            rows = [
                (task["id"], terminal.local_time(task["due_at"]), _schedule(task) or "", task.get("payload_preview"))
                for task in tasks
            ]
    if as_json:
        terminal.print_json(shown)
    elif rows:
        terminal.print_table(headings, rows)
    else:
        terminal.remark("No task is pending." if command else "No crontab has a #@task line.")


def reschedule(task_id: TaskArgument, when: When, target: Target, as_json: JsonFlag = False) -> None:
    """Give a pending task another time, or a recurring one another schedule or zone."""
    timing = when.timing()
    with target.connect() as client:
        task = client.reschedule_task(task_id, timing)
    terminal.report(task, f"Task {task['id']} is now due at {terminal.local_time(task['due_at'])}.", as_json)


def cancel(task_id: TaskArgument, target: Target, as_json: JsonFlag = False) -> None:
    """Cancel a task, with its queued and running runs."""
    with target.connect() as client:
        task = client.cancel_task(task_id)
    stopping = "; its worker is stopping the command" if task["state"] == "running" else ""
    terminal.report(task, f"Task {task['id']} is cancelled{stopping}.", as_json)


def _schedule(task: "TaskView") -> str | None:
    return task["schedule"] and f"{task['schedule']} ({task['timezone']})"
