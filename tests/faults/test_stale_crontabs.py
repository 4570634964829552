"""A scheduler wakes from a freeze to find that the crontab has moved on."""

from tests.faults.story import Line


def _two_schedulers(system, first_folder, second_folder):
    first = system.scheduler(folder=first_folder)
    system.worker()
    system.wait_for_start("old")
    second = system.scheduler(folder=second_folder)
    system.wait_until_present(second)
    return first, second


def _loaded(system):
    return {job.name for job in system.jobs() if job.retired_at is None}


def test_a_leader_thawed_with_an_older_crontab_does_not_bring_it_back(system):
    system.crontab(Line("kept"), Line("old"), folders=("here", "there"))
    stale, fresh = _two_schedulers(system, "here", "there")
    stale.freeze()
    system.crontab(Line("kept"), Line("new"), folders=("there",))
    system.wait_for_start("new")

    stale.thaw()
    system.stop(fresh)
    stale.wait_for_log("crontabs_stale")
    system.wait_for_progress("kept", "new")

    assert system.leader() is stale
    assert _loaded(system) == {"kept", "new"}
    system.check()


def test_an_edit_that_was_undone_while_the_leader_was_frozen_is_undone(system):
    original = system.crontab(Line("old"))
    frozen, other = _two_schedulers(system, "crontabs", "crontabs")
    frozen.freeze()
    system.crontab(Line("new"))
    system.wait_for_start("new")
    system.kill(other)

    system.write("crontabs/jobs", original)
    frozen.thaw()

    system.wait(lambda: _loaded(system) == {"old"}, "the file to be in force", 30)
    system.check()
