"""`conductor backfill` and `backfills`."""

import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from conductor.cli.flags import JsonFlag, grouped
from conductor.cli.operating import terminal
from conductor.cli.operating.connection import JobArgument, JobFlag, Target
from conductor.crontab.zones import load_zone
from conductor.errors import ConductorError, UsageError
from conductor.text import counted
from conductor.times import parse_time, to_datetime

if TYPE_CHECKING:
    from conductor.client.mending import Mending
    from conductor.views.mending.shapes import BackfillPlan, BackfillView

AgainFlag = Annotated[bool, typer.Option("--again", help="Also run what has succeeded.")]
YesFlag = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
WaitFlag = Annotated[bool, typer.Option("--wait", help="Show progress, and exit with 1 unless all of it succeeds.")]
_MOST_ROWS = 40


def register(app: typer.Typer) -> None:
    for command in (backfill, backfills):
        app.command(rich_help_panel="Mend the past")(grouped(command))


def backfill(
    job: JobArgument,
    target: Target,
    since: Annotated[str, typer.Option("--since", metavar="TIME", help="From this time or date, or 3d for days ago.")],
    until: Annotated[
        str | None,
        typer.Option("--until", metavar="TIME", help="Up to and including this time or date.", show_default="now"),
    ] = None,
    again: AgainFlag = False,
    parallel: Annotated[int, typer.Option("--parallel", metavar="N", min=1, max=16, help="Runs at once.")] = 1,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would run.")] = False,
    yes: YesFlag = False,
    wait: WaitFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run the due times of a range that have not succeeded, oldest first.

    A time with no offset is in the job's zone. A range holds at most 50,000 due times.
    Asking twice runs nothing twice. Ctrl-C ends --wait, not the backfill.
    """
    from conductor.views.mending.shapes import Range

    asked = Range(since, until, again)
    with target.connect() as client:
        plan = client.mending.plan(job, asked)
        if not as_json:
            print_plan(plan)
        elif dry_run:
            terminal.print_json(plan)
        warn(plan["warnings"])
        if dry_run:
            return
        if plan["to_run"] and not yes:
            if not sys.stdin.isatty():
                raise UsageError("nothing was run: add --yes to run these, or --dry-run to only see them")
            ask(f"Run {counted(plan['to_run'], 'due time')} of {plan['job']}?")
        # The times that were shown, since `3d` and `now` have moved on meanwhile.
        started = client.mending.backfill(plan["job_id"], Range(plan["since"], plan["until"], again), parallel)
        view = started["backfill"]
        if view and not as_json:
            terminal.say(f"Backfill {view['id']} is {view['state']}.")
            if not wait:
                terminal.remark(f"Follow it with `conductor backfills {view['id']} --wait`; `cancel` takes the id too.")
        if view and wait:
            started["backfill"] = view = _follow(client.mending, view)
    if as_json:
        terminal.print_json(started)
    if view and wait:
        _require_success(view)


def backfills(
    target: Target,
    backfill_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Show only this one.")] = None,
    job: JobFlag = None,
    wait: WaitFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """List backfills with their progress, those that are running first."""
    if wait and backfill_id is None:
        raise UsageError("--wait needs a backfill's ID")
    with target.connect() as client:
        if backfill_id is None:
            found = client.mending.backfills(job)["items"]
        else:
            view = client.mending.progress(backfill_id)
            found = [_follow(client.mending, view) if wait else view]
    if as_json:
        terminal.print_json(found[0] if backfill_id else found)
    elif found:
        terminal.print_table(("ID", "JOB", "STATE", "FROM", "PROGRESS"), map(_row, found))
    else:
        terminal.remark("There are no backfills.")
    if wait:
        _require_success(found[0])


def _row(view: "BackfillView") -> tuple[str, ...]:
    return view["id"], view["job"], view["state"], _in_zone(view["since"], view["timezone"]), progress(view)


def progress(view: "BackfillView") -> str:
    left = "left" if view["state"] == "running" else "not finished"
    others = (view["failed"], "failed"), (view["passed_over"], "passed over"), (view["left"], left)
    parts = [f"{view['succeeded']:,} of {view['total']:,} succeeded", *(f"{n:,} {what}" for n, what in others if n)]
    return ", ".join(parts) + (f": {terminal.in_local_time(view['reason'])}" if view["reason"] else "")


def _follow(mending: "Mending", view: "BackfillView") -> "BackfillView":
    said = None
    while True:
        if (words := progress(view)) != said:
            terminal.remark(said := words)
        if view["state"] != "running":
            return view
        time.sleep(1)
        view = mending.progress(view["id"])


def _require_success(view: "BackfillView") -> None:
    if view["state"] != "done" or view["failed"]:
        raise ConductorError(f"backfill {view['id']} is {view['state']}: {progress(view)}")


def print_plan(plan: "BackfillPlan") -> None:
    from conductor.views.mending.shapes import fate_in_words

    zone, shown = plan["timezone"], plan["stretches"][:_MOST_ROWS]
    rows = [
        (
            _in_zone(each["first"], zone),
            _in_zone(each["last"], zone) if each["count"] > 1 else None,
            f"{each['count']:,}",
            fate_in_words(each),
            "run" if each["will_run"] else "leave",
        )
        for each in shown
    ]
    terminal.print_table(("DUE", "TO", "COUNT", "STATE", "PLAN"), rows)
    if rest := plan["due_times"] - sum(each["count"] for each in shown):
        terminal.say(f"... and {counted(rest, 'more due time')}.")
    terminal.say(summary(plan))
    for note in plan["notes"]:
        terminal.say(note)


def summary(plan: "BackfillPlan") -> str:
    live = f", {plan['live']:,} queued or running" if plan["live"] else ""
    due_times = counted(plan["due_times"], "due time")
    return f"{plan['job']} has {due_times}: {plan['to_run']:,} to run, {plan['succeeded']:,} already succeeded{live}."


def _in_zone(instant: str, zone: str) -> str:
    return to_datetime(parse_time(instant), load_zone(zone)).strftime("%Y-%m-%d %H:%M:%S %Z")


def warn(warnings: list[str]) -> None:
    for warning in dict.fromkeys(warnings):
        terminal.remark(f"Warning: {warning}")


def ask(question: str) -> None:
    """Only on a terminal, so that scripts go on working."""
    if sys.stdin.isatty() and not typer.confirm(question, err=True):
        raise ConductorError("nothing was run")
