"""Ranges, zones and other people's pauses on the command line."""

import re
import time

import pytest

from conductor.cli.operating import terminal
from conductor.times import format_time


@pytest.fixture
def in_berlin(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Europe/Berlin")
        time.tzset()
        yield
    time.tzset()


def test_until_holds_its_own_time_and_before_does_not(bench, cli):
    first, second = (format_time(run.due_at) for run in bench.runs(bench.job("good"))[:2])
    assert [len(cli("runs", "--job", "good", end, second, "--json").json) for end in ("--until", "--before")] == [2, 1]
    assert "ends before it begins" in cli("runs", "--since", second, "--until", first, expect=2).err


def test_a_range_in_a_repeated_hour_holds_both_passes_and_reasons_are_in_the_same_zone(in_berlin):
    assert format_time(terminal.read_time("--since", "2026-10-25T02:20")) == "2026-10-25T00:20:00Z"
    assert format_time(terminal.read_time("--until", "2026-10-25T02:40", is_end=True)) == "2026-10-25T01:40:00Z"
    reason = "2 due times from 2026-10-25T00:30:00Z to 2026-10-25T01:30:00Z"
    assert terminal.in_local_time(reason) == "2 due times from 2026-10-25 02:30:00 CEST to 2026-10-25 02:30:00 CET"


def test_a_colleagues_pause_is_replaced_only_on_request(bench, cli):
    refused = cli("pause", "résumé/ü", "--for", "1h", expect=1)
    assert "ada until resumed: on leave" in refused.err and "--replace" in refused.err
    cli("pause", "résumé/ü", "--for", "1h", "--replace", "--note", "back\xa0soon")
    assert bench.job("résumé/ü").pause_note == "back soon"


def test_backlogs_and_the_notes_on_dead_letters_are_in_this_machines_zone(bench, cli, in_berlin):
    bench.load("# conductor: name=remind\n#@task remind.sh\n")
    cli("task", "create", "remind", "--in", "2h")
    assert re.search(r"remind .* [\d-]{10} [\d:]{8} CES?T", cli("task", "list").out)
    assert re.search(r"bad was removed from crontab at [\d-]{10} [\d:]{8} CES?T;", cli("dead-letters").err)
