"""`conductor check`: explain and validate crontabs, with no database."""

import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from conductor.cli.crontab_flags import DefaultsFlag, FormatFlag, PathsArgument, TimezoneFlag, read_settings
from conductor.cli.flags import JsonFlag, setting
from conductor.errors import UsageError
from conductor.times import parse_time

if TYPE_CHECKING:
    from conductor.crontab.model import Snapshot
    from conductor.crontab.report import Window

AfterFlag = Annotated[
    str | None, typer.Option("--after", metavar="TIME", help="List due times after this one. By default now.")
]
UntilFlag = Annotated[
    str | None,
    typer.Option("--until", metavar="TIME", help="List every due time up to this one. By default the next five."),
]
ClusterFlag = Annotated[bool, setting("--cluster", "Check for `conductor scheduler`, where @reboot never runs.")]
SmtpFlag = Annotated[str | None, setting("--smtp", "The scheduler's SMTP setting; MAILTO needs one.", metavar="URL")]


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    paths: PathsArgument,
    after: AfterFlag = None,
    until: UntilFlag = None,
    timezone: TimezoneFlag = None,
    format: FormatFlag = None,
    defaults: DefaultsFlag = None,
    cluster: ClusterFlag = False,
    smtp: SmtpFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Explain and validate crontabs. Runs nothing, and needs no database.

    Exits with 1 if there are errors. A PATH of - is standard input: crontab -l | conductor check -
    """
    from conductor.cli import check_output
    from conductor.crontab.report import build_report

    settings = read_settings(timezone, format, defaults, has_boot=not cluster, has_smtp=bool(smtp))
    window = _window(after, until, settings.timezone)
    report = build_report(_read(paths), settings)
    if as_json:
        check_output.print_json(report, window)
    else:
        check_output.print_text(report, window)
    if report.count("error"):
        raise typer.Exit(1)


def _window(after: str | None, until: str | None, timezone: str) -> "Window":
    from conductor.crontab.report import Window
    from conductor.crontab.zones import load_zone

    def instant(flag: str, text: str) -> int:
        try:
            return parse_time(text, load_zone(timezone))
        except ValueError as error:
            raise UsageError(f"{flag}: {error}") from None

    first = time.time_ns() // 1_000_000 if after is None else instant("--after", after)
    last = None if until is None else instant("--until", until)
    if last is not None and last < first:
        raise UsageError(f"--until is earlier than {'--after' if after else 'now; pass --after too'}")
    return Window(first, last)


def _read(paths: list[str]) -> "Snapshot":
    from dataclasses import replace

    from conductor.crontab.files import read_paths, read_stream

    named = [path for path in paths if path not in ("-", "/dev/stdin")]
    snapshot = read_paths(named)
    if len(named) == len(paths):
        return snapshot
    piped = read_stream(sys.stdin.buffer, "(standard input)")
    return replace(snapshot, files=snapshot.files + piped.files, problems=snapshot.problems + piped.problems)
