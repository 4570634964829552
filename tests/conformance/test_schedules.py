"""Due times against those recorded from Debian's cron."""

import json
from pathlib import Path

import pytest

from conductor.crontab.model import ReadSettings, SourceFile
from conductor.crontab.parser import parse
from conductor.crontab.schedule import timetable
from conductor.times import MINUTE, format_time, parse_time

LINES = (Path(__file__).parent / "corpus/schedules.jsonl").read_text().splitlines()
CASES = {case["id"]: case for case in map(json.loads, LINES)}

# Cron rejects these. Each has the notice that we give, the first due time after 2025-05-31T12:00Z, and the reason.
ACCEPTED = {
    "full-day-name": ("long-name", "2025-06-02T00:00:00Z", "the meaning is plain"),
    "full-month-name": ("long-name", "2026-01-01T00:00:00Z", "the meaning is plain"),
    "at-daily-upper-case": ("macro-case", "2025-06-01T00:00:00Z", "the meaning is plain"),
    "at-every": ("every", "2025-05-31T12:05:00Z", "our own extension"),
}
TILDE = "minute-tilde-range-is-its-first-number"  # cronie's meaning, unless dialect=debian


def read(schedule, dialect="default"):
    source = SourceFile("tab", "tab", f"{schedule} echo ran\n".encode())
    return parse(source, ReadSettings(format="user", defaults=(("dialect", dialect),)))


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "fires" in case])
def test_due_times_are_crons(name):
    case = CASES[name]
    (entry,) = read(case["schedule"], "debian" if name == TILDE else "default").entries
    table = timetable(entry.expression, case["tz"])
    after, until = parse_time(case["after"]), parse_time(case["until"])
    expected = [parse_time(fire) for fire in case["fires"]]

    assert list(map(format_time, table.between(after, until))) == case["fires"]
    assert table.count(after, until) == len(expected)
    assert table.latest(after, until, 3) == expected[-3:]
    stepped = []
    while (after := table.next_after(after)) is not None and after <= until:
        stepped.append(after)
    assert stepped == sorted(set(expected))


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.get("error") and name not in ACCEPTED])
def test_what_cron_rejects_is_an_error(name):
    crontab = read(CASES[name]["schedule"])
    assert crontab.entries == []
    assert [(problem.line, problem.severity) for problem in crontab.problems] == [(1, "error")]


@pytest.mark.parametrize("name", ACCEPTED)
def test_some_rejected_schedules_load_with_a_notice(name):
    code, first, _reason = ACCEPTED[name]
    assert CASES[name]["error"]
    crontab = read(CASES[name]["schedule"])
    assert [(problem.severity, problem.code) for problem in crontab.problems] == [("notice", code)]
    table = timetable(crontab.entries[0].expression, "UTC")
    assert table.next_after(parse_time("2025-05-31T12:00:00Z")) == parse_time(first)


def test_a_tilde_range_picks_one_minute_from_it():
    case = CASES[TILDE]
    crontab = read(case["schedule"])
    fires = timetable(crontab.entries[0].expression, "UTC").between(*map(parse_time, (case["after"], case["until"])))
    (delay,) = {ours - parse_time(crons) for ours, crons in zip(fires, case["fires"], strict=True)}
    assert 0 <= delay <= 20 * MINUTE
    assert [problem.code for problem in crontab.problems] == ["random-range"]


@pytest.mark.parametrize(
    "name", [name for name, case in CASES.items() if case["kind"] in ("reversed-range", "trailing-junk")]
)
def test_traps_get_a_warning(name):
    codes = {p.code for p in read(CASES[name]["schedule"], "debian").problems if p.severity == "warning"}
    assert codes & {"reversed-range", "ignored-tail"}
