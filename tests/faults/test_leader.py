"""The leader dies or freezes, at any step of a tick."""

import pytest

from conductor.store import migrate
from tests.faults.story import Line

# In order. The second, third and fourth are inside the transaction.
STEPS = ("woken", "locked", "inserted", "advanced", "committed", "publishing", "published")
# Neither policy may pass over a due time, so each must show in the ledger.
EVERY_DUE_TIME = (
    Line("first", overlap="allow", options="catchup=all"),
    Line("second", overlap="allow", options="catchup=all"),
)


@pytest.fixture
def trapped(system):
    """Only a leader ticks, so the schedulers can share one trap."""
    migrate.upgrade(system.db)
    system.env["FAULT_TRAP"] = system.cwd / "trap"
    system.crontab(*EVERY_DUE_TIME)
    system.wait_until_present(system.worker(), system.worker(), system.scheduler(), system.scheduler())
    system.wait_for_progress("first")
    return system


def _spring(system, step, signal):
    trap = system.write("trap", f"{step} {signal}")
    system.wait(lambda: not trap.exists(), f"the leader to reach the step {step!r}")
    return next(each for each in system.processes if str(each.pid) == (system.cwd / "trapped").read_text())


def _assert_each_due_time_ran_once(system):
    evidence = system.check()
    for job in evidence.jobs:
        ran = sorted(
            each.due_at for each in evidence.executions if each.job == job.name and each.due_at <= evidence.until
        )
        assert ran == list(range(job.created_at // 1000 * 1000 + 1000, evidence.until + 1, 1000))


def test_each_due_time_runs_once_when_the_leader_is_killed_at_each_step(trapped):
    for step in STEPS:
        _spring(trapped, step, "SIGKILL")
        standby = trapped.scheduler()
        trapped.wait_for_progress("first")
        trapped.wait_until_present(standby)

    assert [each.popen.poll() for each in trapped.processes].count(-9) == len(STEPS)
    _assert_each_due_time_ran_once(trapped)


def test_each_due_time_runs_once_when_the_leader_is_frozen_past_its_lease_at_each_step(trapped):
    for step in STEPS:
        frozen = _spring(trapped, step, "SIGSTOP")
        trapped.wait(lambda frozen=frozen: trapped.leader() is not frozen, "the standby to take over")
        # Only once do we wait for the database to take the frozen leader's locks away. Else it wakes holding them.
        if step not in ("locked", "advanced"):
            trapped.wait_for_progress("first")
        frozen.thaw()
        trapped.wait_for_progress("first")

    _assert_each_due_time_ran_once(trapped)
