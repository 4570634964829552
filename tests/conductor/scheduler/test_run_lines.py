"""The scheduler's log lines about runs name the job, as a worker's do."""

import pytest
from structlog.testing import capture_logs

from conductor.errors import DatabaseError
from conductor.operations import acts
from conductor.scheduler import naming
from conductor.scheduler.chores import Reaper
from conductor.scheduler.gatekeeper import Gatekeeper
from conductor.scheduler.reachability import Reachability
from conductor.scheduler.ticker import Ticker
from conductor.times import DAY, HOUR, MINUTE
from tests.conductor.tasks.desk import WHOLE, Desk, command
from tests.support.callers import ADA
from tests.support.chains import line


@pytest.fixture
def desk(sqlite_url):
    with Desk(sqlite_url) as desk:
        yield desk


def logged(*steps):
    with capture_logs() as logs:
        for step in steps:
            step()
    return sorted((entry["event"], entry["name"]) for entry in logs)


def tick(desk, at):
    desk.clock.set(at)
    ticker = Ticker(desk.db, lambda: [WHOLE], desk.tray)
    return logged(ticker.step, ticker.step)


def test_skips_cost_one_read_together_and_runs_that_go_cost_none(desk, monkeypatch):
    reads, names_of = [], naming.names_of
    monkeypatch.setattr(naming, "names_of", lambda db, ids: reads.append(len(ids)) or names_of(db, ids))
    desk.load(line("a", "* * * * *") + line("b", "* * * * *"))
    assert tick(desk, "2030-01-07T08:01:00Z") == []
    assert tick(desk, "2030-01-07T08:02:00Z") == [("run_skipped", "a"), ("run_skipped", "b")]
    assert reads == [2]


def test_a_line_is_logged_even_if_its_name_cannot_be_read(desk, monkeypatch):
    def away(*_):
        raise DatabaseError("away")

    monkeypatch.setattr(naming, "names_of", away)
    desk.load(line("a", "0 9 * * *", "catchup=none"))
    assert tick(desk, "2030-01-07T10:00:00Z") == [("run_missed", None)]


def test_the_reaper_names_a_task_by_its_command(desk):
    desk.load(line("a", "1 8 * * *") + command())
    desk.create()
    desk.admit()
    desk.tick("2030-01-07T08:01:00Z")
    desk.clock.advance(2 * HOUR)
    reaper = Reaper(desk.db, lambda: True, Reachability(MINUTE), list)
    assert logged(reaper.step) == [("run_missed", "a"), ("run_missed", "remind")]


def test_a_run_that_is_held_back_is_named(desk):
    desk.load(line("dump", "0 9 * * *") + line("upload", "30 9 * * *", "after=dump"))
    desk.execute(*desk.tick("2030-01-07T09:00:00Z"), "failed")
    desk.tick("2030-01-07T09:30:00Z")
    assert logged(Gatekeeper(desk.db, lambda: True, DAY).step) == [("run_skipped", "upload")]


@pytest.mark.parametrize("is_paused", [False, True])
def test_a_run_that_waited_too_long_is_logged_as_missed_only_if_no_pause_kept_it(desk, is_paused):
    desk.load(line("dump", "0 9 * * *") + line("upload", "30 9 * * *", "after=dump"))
    desk.claim(*desk.tick("2030-01-07T09:00:00Z"))
    [upload] = desk.tick("2030-01-07T09:30:00Z")
    if is_paused:
        acts.pause(desk.db, ADA, "upload", "on leave")
    desk.clock.advance(2 * HOUR)
    assert logged(Gatekeeper(desk.db, lambda: True, DAY).step) == ([] if is_paused else [("run_missed", "upload")])
    assert desk.reread(upload).state == ("queued" if is_paused else "missed")
