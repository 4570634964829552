"""`conductor check`: explain and validate crontabs, with no database."""

import gc
import os
from typing import Annotated

import typer

from conductor.cli.crontabs.crontab_flags import PathsArgument, ReadFlags, read_input, read_instant, read_now
from conductor.cli.crontabs.team_flags import TeamPathFlag, TeamQueueFlag, TeamTemplateFlag, with_teams
from conductor.cli.flags import JsonFlag, grouped, setting, variable_glob
from conductor.cli.services.service_flags import queue_name
from conductor.errors import UsageError
from conductor.text import printable

AfterFlag = Annotated[
    str | None, typer.Option("--after", metavar="TIME", help="List due times after this one. By default now.")
]
UntilFlag = Annotated[
    str | None,
    typer.Option("--until", metavar="TIME", help="List every due time up to this one. By default the next few."),
]
ClusterFlag = Annotated[bool, setting("--cluster", "Check for pods, which have no boot, root or shared disk.")]
SmtpFlag = Annotated[str | None, setting("--smtp-url", "The scheduler's setting; MAILTO needs one.", metavar="URL")]
StrictFlag = Annotated[bool, typer.Option("--strict", help="Exit with 1 on warnings too, as in CI.")]
RuntimeFlag = Annotated[
    bool, typer.Option("--runtime", help="Also look here, in a worker's image, for programs, users and folders.")
]
PassEnvFlag = Annotated[
    list[str] | None,
    setting("--pass-env", "The worker's setting: these variables count as set.", parser=variable_glob, metavar="GLOB"),
]
QueueFlag = Annotated[
    list[str] | None,
    setting(
        "--queue", "The worker's setting: --runtime looks at these queues' jobs.", parser=queue_name, metavar="NAME"
    ),
]
TemplatesFlag = Annotated[
    list[str] | None,
    setting("--pod-templates", "The pod worker's setting: a pod= must name one of these.", metavar="PATH"),
]
BriefFlag = Annotated[bool, typer.Option("--brief", help="Print the problems without the list of jobs.")]


def register(app: typer.Typer) -> None:
    app.command()(grouped(check))


def check(
    paths: PathsArgument,
    after: AfterFlag = None,
    until: UntilFlag = None,
    *,
    reading: ReadFlags,
    team_paths: TeamPathFlag = None,
    team_queues: TeamQueueFlag = None,
    team_templates: TeamTemplateFlag = None,
    cluster: ClusterFlag = False,
    smtp: SmtpFlag = None,
    strict: StrictFlag = False,
    runtime: RuntimeFlag = False,
    pass_env: PassEnvFlag = None,
    queues: QueueFlag = None,
    pod_templates: TemplatesFlag = None,
    brief: BriefFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Explain crontabs, and say what will differ on a cluster. Runs nothing, and needs no database.

    Exits with 1 if there are errors. A PATH of - is standard input: crontab -l | conductor check -
    """
    from conductor.check.findings import Surroundings, find_problems
    from conductor.check.forecast import forecast
    from conductor.check.pods import pod_problems
    from conductor.cli.crontabs import check_output
    from conductor.crontab.neighbours import neighbours_of
    from conductor.crontab.report import Window, build_report

    gc.set_threshold(1_000_000)  # nearly all that is made here lives to the end, so searching for garbage is waste
    # Mail is the scheduler's setting, so a worker cannot tell that it is missing.
    settings = reading.settings(paths, has_boot=not cluster, has_smtp=bool(smtp) or runtime)
    settings = with_teams(settings, team_paths, team_queues, team_templates)
    first = read_now() if after is None else read_instant("--after", after, settings.timezone)
    last = None if until is None else read_instant("--until", until, settings.timezone)
    if last is not None and last < first:
        raise UsageError(f"--until is earlier than {'--after' if after else 'now; pass --after too'}")
    if missing := next((path for path in pod_templates or () if not os.path.exists(path)), None):
        raise UsageError(f"--pod-templates: {printable(missing)}: no such file or folder")
    window = Window(first, last)
    report = build_report(read_input(paths, settings), settings, first, lambda: neighbours_of(paths, settings))
    worker = dict(os.environ) if runtime else None
    around = Surroundings(window.after, pass_env or (), worker, cluster, queues or ("default",))
    report = report.with_problems(find_problems(report.crontabs, around))
    report = report.with_problems(pod_problems(report.crontabs, paths, pod_templates or ()))
    busiest = forecast((entry for _, entry in report.entries("cron")), window.after)
    if as_json:
        check_output.print_json(report, window, busiest)
    else:
        check_output.print_text(report, window, busiest, settings.timezone, brief=brief)
    if report.count("error") or (strict and report.count("warning")):
        raise typer.Exit(1)
