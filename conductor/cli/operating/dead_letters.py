"""`conductor dead-letters` and `dismiss`."""

from typing import Annotated

import typer

from conductor.cli.flags import JsonFlag, grouped
from conductor.cli.operating import terminal
from conductor.cli.operating.connection import JobFlag, Target
from conductor.cli.operating.rerunning import every_group
from conductor.errors import UsageError
from conductor.text import counted


def register(app: typer.Typer) -> None:
    for command in (dead_letters, dismiss):
        app.command(rich_help_panel="Mend the past")(grouped(command))


def dead_letters(target: Target, job: JobFlag = None, as_json: JsonFlag = False) -> None:
    """List dead letters by job and cause. `runs --dead` lists each one."""
    with target.connect() as client:
        groups = list(every_group(client, job))
    if as_json:
        terminal.print_json(groups)
        return
    if not groups:
        terminal.remark("There are no dead letters.")
        return
    rows = [
        (each["job"], each["cause"], f"{each['count']:,}", terminal.local_time(each["first_due"]), each["latest"]["id"])
        for each in groups
    ]
    terminal.print_table(("JOB", "CAUSE", "COUNT", "FIRST DUE", "LATEST RUN"), rows)
    for job_id, group in {each["job_id"]: each for each in groups if each["refusal"]}.items():
        way = f"conductor dismiss --dead --job {job_id}"
        if group["successor"]:
            way = f"its line is now {group['successor']['name']}: conductor retry --dead --job {job_id} --successor"
        terminal.remark(f"{terminal.in_local_time(group['refusal'])}; {way}")


def dismiss(
    target: Target,
    runs: Annotated[list[str] | None, typer.Argument(metavar="[RUN]...", help="Ids from `conductor runs`.")] = None,
    dead: Annotated[bool, typer.Option("--dead", help="All dead letters, instead of named runs.")] = False,
    job: JobFlag = None,
    cause: Annotated[
        str | None, typer.Option("--cause", metavar="CAUSE", help="Only this cause, from `conductor dead-letters`.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Take dead letters off the list, without running them.

    They keep their state and output, and can still be retried.
    """
    from conductor.runs.keys import new_token

    if bool(runs) == dead:
        raise UsageError("name the runs to dismiss, or give --dead" + (", not both" if dead else ""))
    if (job or cause is not None) and not dead:
        raise UsageError("--job and --cause go with --dead")
    total, more, bulk_key = 0, True, new_token()
    with target.connect() as client:
        while more:
            batch = client.mending.dismiss(runs) if runs else client.mending.dismiss_dead(job, cause, bulk_key)
            total, more = total + batch["dismissed"], batch["more"]
    terminal.report({"dismissed": total}, f"Dismissed {counted(total, 'dead letter')}.", as_json)
