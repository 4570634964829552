"""Clocks are wrong, or step. libfaketime moves the wall clock of one process and leaves its monotonic clock alone."""

import subprocess
from functools import cache

import pytest

from conductor.store import migrate
from conductor.times import HOUR, MINUTE, SECOND
from tests.faults.story import NEVER, Line, real_now
from tests.faults.system import System
from tests.support.programs import require
from tests.support.servers import MariaDB


@cache
def _library():
    return subprocess.check_output([require("faketime"), "-m", "-f", "+0", "printenv", "LD_PRELOAD"], text=True).strip()


class WallClock:
    def __init__(self, path, offset=0):
        self.path = path
        self.env = {
            "LD_PRELOAD": _library(),
            "FAKETIME_TIMESTAMP_FILE": path,
            "FAKETIME_NO_CACHE": 1,
            "FAKETIME_DONT_FAKE_MONOTONIC": 1,
            "FAKETIME_FORCE_MONOTONIC_FIX": 0,
        }
        self.set(offset)

    def set(self, offset):
        draft = self.path.with_suffix(".new")
        draft.write_text(f"{offset // SECOND:+d}\n")
        draft.replace(self.path)


class MariaDBWithAClock(MariaDB):
    def __init__(self):
        super().__init__()
        self.clock = WallClock(self.folder / "clock")

    def command(self):
        return ["env", *(f"{name}={value}" for name, value in self.clock.env.items()), *super().command()]


@pytest.fixture
def stepping(closing, tmp_path, redis_url):
    """A system, and a function that steps its database's clock by whole seconds."""
    server = closing(MariaDBWithAClock())
    system = closing(System(tmp_path, server.new_database(), redis_url))

    def step(by):
        offset = (system.story.offsets[-1][1] if system.story.offsets else 0) + by // SECOND * SECOND
        system.story.offsets.append((real_now(), offset))
        server.clock.set(offset)
        system.db.sample_clock()
        assert abs(system.db.now() - system.now()) < 5 * SECOND

    return system, step


def test_hosts_whose_clocks_are_minutes_out_and_then_step_run_nothing_early_or_twice(system):
    ahead, behind = WallClock(system.cwd / "ahead", 5 * MINUTE), WallClock(system.cwd / "behind", -5 * MINUTE)
    migrate.upgrade(system.db)
    system.crontab(Line("job", overlap="allow", options="catchup=all"), Line("long", NEVER, lasts="held"))
    first, *_ = system.scheduler(env=ahead.env), system.worker(env=ahead.env), system.worker(env=behind.env)
    system.wait_for_progress("job")
    long = system.trigger("long")
    second = system.scheduler(env=behind.env)
    system.wait_until_present(second)

    ahead.set(-7 * MINUTE), behind.set(7 * MINUTE)
    system.wait_for_progress("job")
    system.stop(first)
    system.wait_for_progress("job")
    behind.set(-7 * MINUTE)
    system.wait_for_progress("job")

    assert system.reread(long.id).state == "running"
    system.release("long")
    evidence = system.check()
    assert {run.state for run in evidence.runs if run.due_at <= evidence.until} == {"succeeded"}
    assert "run_lost" not in first.log + second.log


def test_steps_of_the_databases_clock_repeat_nothing_and_lose_no_running_job(stepping):
    system, step = stepping
    scheduler, _ = system.start_in_order(Line("job"), Line("long", NEVER, lasts="held"))
    long = system.trigger("long")
    system.wait_for_start("long")
    system.let_pass(system.story.lost_after / SECOND)  # until the scheduler is ready to find runs lost

    for by in (5 * MINUTE, -3 * SECOND, 10 * MINUTE):
        before = system.now()
        step(by)
        system.wait_for_start("job", after=max(before, system.now()) + SECOND)
    step(-10 * MINUTE)
    system.let_pass(2)
    known = len(system.runs("job"))
    system.let_pass(2)
    assert len(system.runs("job")) == known
    step(10 * MINUTE)
    system.wait_for_progress("job")

    assert system.reread(long.id).state == "running"
    system.release("long")
    evidence = system.check()
    assert "run_lost" not in scheduler.log
    assert max(run.due_count for run in evidence.runs) > 590


def test_a_reload_at_second_59_and_a_move_to_earlier_today_lose_and_add_nothing(stepping):
    system, step = stepping
    step(24 * HOUR - real_now() % (24 * HOUR) + 12 * HOUR)  # noon
    system.start_in_order(Line("minutely", "* * * * *"), Line("daily", "0 18 * * *"))
    minute = (system.now() + 10 * SECOND) // MINUTE * MINUTE + MINUTE
    step(minute - 5 * SECOND - system.now())
    system.wait(lambda: system.now() > minute - 1300, "second 59")

    system.crontab(Line("added", NEVER), Line("minutely", "* * * * *", lasts=0.1), Line("daily", "0 9 * * *"))
    system.wait_for_start("minutely", after=minute - 1)
    system.wait(lambda: system.job("daily").schedule == "0 9 * * *", "the reload")

    evidence = system.check()
    assert [each.due_at for each in evidence.executions].count(minute) == 1
    assert system.runs("daily") == []
    assert system.job("daily").next_due_at == minute // (24 * HOUR) * 24 * HOUR + 33 * HOUR
