"""The database is down, or someone else holds its locks."""

from sqlalchemy import select

from conductor.store.rows import get_job
from conductor.store.tables.jobs import events
from tests.faults.story import NEVER, Line
from tests.faults.system import System


def _ever_lost(system):
    """A late result replaces `lost` in the row, so the row cannot tell."""
    logged = any("run_lost" in process.log for process in system.processes)
    return logged or system.rows(select(events).where(events.c.state == "lost"))


def test_an_outage_longer_than_lost_after_kills_nothing_and_loses_nothing(closing, tmp_path, own_database, redis_url):
    system = closing(System(tmp_path, own_database.new_database(), redis_url))
    system.start_in_order(
        Line("ends", NEVER, lasts="held", fails=1),
        Line("lasts", NEVER, lasts="held"),
        Line("latest"),
        Line("all", options="catchup=all"),
    )
    ends, lasts = system.trigger("ends"), system.trigger("lasts")
    system.wait_for_start("ends"), system.wait_for_start("lasts")

    own_database.kill()
    down = system.now()
    system.release("ends")
    system.let_pass(6)
    up = system.now()
    own_database.start()

    ended = system.wait_for_state(ends.id, "failed")
    assert (ended.exit_code, ended.finished_at < up) == (3, True)
    assert system.run("logs", ends.id).stdout == f"output of {ends.id}\n"
    system.wait_for_progress("latest", "all")
    assert system.reread(lasts.id).state == "running"
    system.release("lasts")
    system.check()
    assert not _ever_lost(system)
    assert system.reread(lasts.id).state == "succeeded"
    [gap] = [run for run in system.runs("latest") if run.due_at <= up - 1000 and (run.range_end or run.due_at) > down]
    assert (gap.state, gap.due_count >= 5) == ("missed", True)
    caught_up = [each.due_at for each in system.ledger.read("all") if down < each.due_at <= up]
    assert caught_up == list(range(down // 1000 * 1000 + 1000, up + 1, 1000))


def test_a_result_that_waits_for_a_lock_does_not_silence_the_workers_heartbeats(system):
    system.start_in_order(Line("locked", NEVER, lasts="held"), Line("bystander", NEVER, lasts="held"))
    locked, _ = system.trigger("locked"), system.trigger("bystander")
    system.wait_for_start("locked"), system.wait_for_start("bystander")

    def hold_the_lock_like_a_frozen_leader(tx):
        get_job(tx, locked.job_id, lock=True)
        system.release("locked")
        system.let_pass(6)
        return system.now() - system.runs("bystander")[0].heartbeat_at

    assert system.db.run(hold_the_lock_like_a_frozen_leader, write=True) < system.story.lost_after
    system.release("bystander")
    system.check()
    assert not _ever_lost(system)
