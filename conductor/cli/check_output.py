"""How `conductor check` prints its report. Plain strings, since importing Rich would take a third of its time."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache
from itertools import islice
from typing import Any

import typer

from conductor.crontab.fields import REBOOT
from conductor.crontab.model import Entry, Problem
from conductor.crontab.options import written_options
from conductor.crontab.report import Report, Window, timetable_of
from conductor.crontab.schedule import Timetable
from conductor.crontab.text import mask_passwords, printable, readable
from conductor.crontab.words import describe
from conductor.crontab.zones import load_zone
from conductor.errors import UsageError
from conductor.times import format_time, to_datetime

MOST_FIRES = 5_000_000  # in JSON, of all jobs together
_MOST_FIRES_IN_TEXT = 60  # of one job
_FIRES_IN_A_ROW = 3
_COLOURS = {"error": "red", "warning": "yellow", "notice": "cyan"}


def _as_dict(path: str, entry: Entry) -> dict[str, Any]:
    return {
        "name": entry.name,
        "file": path,
        "line": entry.line,
        "user": entry.definition.user,
        "command": readable(entry.definition.command),
        "options": written_options(entry.definition.options),
    }


def print_json(report: Report, window: Window) -> None:
    entries = report.entries("cron")
    if window.until is not None:
        count, total = lru_cache(maxsize=None)(window.count), 0
        for _, entry in entries:
            if (total := total + count(timetable_of(entry))) > MOST_FIRES:
                raise UsageError(f"more than {MOST_FIRES:,} due times lie before --until; choose a shorter period")

    @lru_cache(maxsize=16384)
    def fires(table: Timetable) -> list[str]:
        return [format_time(instant) for instant in window.fires(table)]

    jobs = [
        _as_dict(path, entry)
        | {
            "schedule": entry.schedule,
            "description": describe(entry.expression),
            "timezone": entry.timezone,
            "fires": fires(timetable_of(entry)),
        }
        for path, entry in entries
    ]
    tasks = [_as_dict(path, entry) for path, entry in report.entries("command")]
    problems = [asdict(problem) for problem in report.problems]
    indent = 2 if sys.stdout.isatty() else None
    print(json.dumps({"jobs": jobs, "tasks": tasks, "problems": problems}, indent=indent))


@lru_cache(maxsize=16384)
def _fire_rows(table: Timetable, timezone: str, window: Window) -> list[str]:
    zone = load_zone(timezone)
    limit = _FIRES_IN_A_ROW if window.until is None else _MOST_FIRES_IN_TEXT
    moments = [to_datetime(instant, zone) for instant in islice(window.fires(table), limit)]
    clock = "%H:%M:%S" if any(moment.second for moment in moments) else "%H:%M"
    times = [f"{moment:%a %Y-%m-%d {clock} %Z}" for moment in moments]
    rows = [", ".join(times[start : start + _FIRES_IN_A_ROW]) for start in range(0, len(times), _FIRES_IN_A_ROW)]
    if window.until is not None and (more := window.count(table) - len(times)):
        rows.append(f"and {more:,} more, which --json lists")
    return rows or ["never" if window.until is None else "not in this period"]


def _entry_lines(entry: Entry, window: Window) -> Iterator[str]:
    definition = entry.definition
    rows = [("when", describe(entry.expression) + (f"  [{printable(entry.schedule)}]" if entry.schedule else ""))]
    if entry.kind == "cron" and entry.expression != REBOOT:
        rows[0] = ("when", f"{rows[0][1]}  {entry.timezone}")
        fires = _fire_rows(timetable_of(entry), entry.timezone, window)
        rows += [("" if index else "next" if window.until is None else "due", row) for index, row in enumerate(fires)]
    rows.append(("runs", printable(mask_passwords(definition.command))))
    if definition.user:
        rows.append(("as", definition.user))
    if options := written_options(definition.options):
        rows.append(("with", " ".join(f"{key}={value}" for key, value in options.items())))
    yield f"  {typer.style(entry.name, bold=True)}  (line {entry.line})"
    yield from (f"    {label:<5} {text}" for label, text in rows)


def _problem_line(problem: Problem) -> str:
    place = problem.file if problem.line is None else f"{problem.file}:{problem.line}"
    severity = typer.style(problem.severity, fg=_COLOURS[problem.severity])
    return f"{place}: {severity}: {problem.message} [{problem.code}]"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _summary(report: Report) -> str:
    found = _counted(len(report.entries("cron")), "job")
    if tasks := report.entries("command"):
        found += f" and {_counted(len(tasks), 'task command')}"
    counts = [_counted(n, severity) for severity in ("error", "warning", "notice") if (n := report.count(severity))]
    return f"{found} in {_counted(len(report.crontabs), 'file')}: {', '.join(counts) or 'no problems'}"


def print_text(report: Report, window: Window) -> None:
    lines = []
    for crontab in report.crontabs:
        if crontab.entries:
            lines.append(typer.style(crontab.source.path, underline=True))
            lines += [line for entry in crontab.entries for line in _entry_lines(entry, window)]
            lines.append("")
    # Problems come last, and errors last of all, where a long listing leaves the reader.
    problems = sorted(report.problems, key=lambda problem: -list(_COLOURS).index(problem.severity))
    lines += [*map(_problem_line, problems), _summary(report)]
    encoding = sys.stdout.encoding or "utf-8"
    typer.echo("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding))
