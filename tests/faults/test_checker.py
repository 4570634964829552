"""The checker can fail: with one safeguard taken away, it reports the promise which that safeguard keeps."""

import pytest

from conductor.store import migrate
from jobqueue.transport.publisher import Publisher
from tests.faults.checker import broken_promises
from tests.faults.story import NEVER, Line, due_times


def _broken(system, patience=30):
    return broken_promises(system.story, system.evidence(patience))


@pytest.mark.parametrize(
    ("safeguard", "promise", "complaint"),
    [
        ("rows-for-skips", "accounted for", "0 rows for due time"),
        ("overlap-slot", "no overlap", "started at"),
        ("database-clock", "never early", "ms early"),
        ("clean-environment", "same as cron", "leaked"),
    ],
)
def test_a_missing_safeguard_breaks_its_promise(system, safeguard, promise, complaint):
    system.env["FAULT_WITHOUT"] = safeguard
    system.start_in_order(Line("slow", lasts=1.3), Line("quick"))
    system.wait(lambda: len(system.ledger.read("slow")) >= 2, "two runs")

    found = system.wait(lambda: _broken(system).get(promise), "the checker to object", 30)

    assert any(complaint in what for what in found)


def test_without_the_compare_and_set_a_doubled_message_starts_a_command_twice(system):
    system.env["FAULT_WITHOUT"] = "compare-and-set"
    system.start_in_order(Line("job", NEVER))
    run = system.wait_for_state(system.trigger("job").id, "succeeded")

    Publisher(system.broker_url).publish("default", [run.id])
    system.wait(lambda: len(system.ledger.read()) > 1, "the second start")

    assert _broken(system, patience=0)["never twice"][0].startswith(f"{run.id} started")


def test_without_the_reaper_a_killed_workers_run_is_stuck(system):
    system.env["FAULT_WITHOUT"] = "reaper"
    _, worker = system.start_in_order(Line("job", NEVER, lasts="held"))
    run = system.trigger("job")
    system.wait_for_start("job")

    system.kill(worker)

    assert _broken(system, patience=6) == {"never stuck": [f"job: {run.id} is still running"]}


def test_a_scheduler_that_never_comes_leaves_due_times_unaccounted_for(system):
    migrate.upgrade(system.db)
    system.crontab(Line("job"))
    scheduler = system.scheduler()
    system.job("job")

    system.kill(scheduler)
    system.let_pass(1.1)

    assert "accounted for" in _broken(system, patience=0)


def test_the_checkers_own_schedule():
    assert list(due_times("@every 2s", 4000, 10_000)) == [6000, 8000, 10_000]
    assert list(due_times("* * * * *", 59_999, 120_000)) == [60_000, 120_000]
    assert list(due_times("30 1 * * *", 0, 2 * 86_400_000)) == [5_400_000, 91_800_000]
