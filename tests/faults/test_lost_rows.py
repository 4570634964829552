"""The database has lost a job's row, and kept its runs."""

import pytest
from sqlalchemy import text
from structlog.testing import capture_logs

from conductor.caller import Caller
from conductor.errors import ConflictError, DatabaseError
from conductor.scheduler.gatekeeper import Gatekeeper
from conductor.scheduler.reviver import Reviver
from conductor.store.rows import get_job
from conductor.store.runs import actions, claims, dead_letters, pods, reaping, results, waiting
from conductor.store.system import restores
from conductor.store.tables.jobs import jobs
from conductor.store.tasks import lifecycle
from conductor.tasks.requests import Timing
from conductor.times import DAY, HOUR, MINUTE, SECOND
from conductor.views.status import status
from dashboard.app import create_app
from dashboard.settings import Settings
from tests.conductor.tasks.desk import Desk, command
from tests.support.callers import ADA
from tests.support.chains import line
from tests.support.history import add_scheduler, add_worker


@pytest.fixture
def desk(any_database_url):
    with Desk(any_database_url) as desk:
        yield desk


@pytest.fixture
def small(sqlite_url):
    with Desk(sqlite_url) as desk:
        yield desk


def delete(desk, *job_ids):
    desk.db.run(lambda tx: tx.execute(jobs.delete().where(jobs.c.id.in_(job_ids))), write=True)


def lose(desk, *job_ids):
    """And the leader notices."""
    delete(desk, *job_ids)
    desk.clock.advance(6 * SECOND)
    Reviver(desk.db, lambda: True).step()


def losses(desk, caller=ADA):
    return [concern for concern in status(desk.db, caller)["concerns"] if concern["code"] == "job-lost"]


def test_a_running_tasks_result_is_stored_and_its_command_goes_on(desk):
    desk.load(command(options="concurrency=1"))
    desk.create(2)
    [run] = desk.admit()
    claim = desk.claim(run)
    with capture_logs() as logs:
        lose(desk, run.job_id)

    assert [entry["run"] for entry in logs if entry["event"] == "job_lost"] == [run.id]
    assert desk.finish(claim).state == "succeeded"
    assert desk.task(run.job_id)["state"] == "succeeded"
    assert len(desk.admit()) == 1


def test_a_queued_task_becomes_a_dead_letter_and_never_runs_without_its_payload(desk):
    desk.load(command())
    desk.create(payload={"to": "ada"})
    [run] = desk.admit()
    lose(desk, run.job_id)

    ended = desk.reread(run)
    assert (ended.state, ended.dead, ended.reason) == ("missed", True, "the database has lost its job's row")
    assert desk.claim(run) is None


@pytest.mark.parametrize("with_its_task", [False, True])
def test_a_lost_command_lets_its_tasks_end_and_its_line_is_loaded_again(desk, with_its_task):
    desk.load(command())
    desk.create(2)
    [pending] = desk.create(delay=MINUTE)
    done, silent = desk.admit()
    claim = desk.claim(done)
    desk.claim(silent)
    lose(desk, done.parent_id, *[done.job_id] * with_its_task)

    assert desk.finish(claim).state == "succeeded"
    assert len(reaping.mark_lost(desk.db, desk.clock.now(), desk.clock.now() + MINUTE)) == 1
    assert [desk.task(each)["state"] for each in (done.job_id, silent.job_id)] == ["succeeded", "queued"]

    desk.load(command() + "\n")
    [new] = desk.create()
    assert [run.job_id for run in desk.admit()] == [new]
    desk.admit(after=DAY)
    assert desk.task(pending)["state"] == "dead"


def test_the_leader_still_ends_other_jobs_runs_and_the_line_is_loaded_again(desk):
    crontab = "# conductor: name=a retries=2 overlap=queue\n* * * * * a\n# conductor: name=b\n* * * * * b\n"
    desk.load(crontab)
    damaged, other = desk.job("a"), desk.job("b")
    for run in desk.tick("2030-01-07T08:01:00Z"):
        desk.claim(run)
    desk.tick("2030-01-07T08:02:00Z")
    lose(desk, damaged.id)

    waiting.follow_pauses(desk.db)
    assert len(reaping.mark_lost(desk.db, desk.clock.now(), desk.clock.now() + MINUTE)) == 2
    assert (desk.states(damaged), desk.states(other)) == (["lost", "missed"], ["lost", "skipped"])
    assert get_job(desk.db, damaged.id).retired_at is not None

    desk.load(crontab + "\n")
    assert {run.job_id for run in desk.tick("2030-01-07T08:03:00Z")} == {desk.job("a").id, other.id}


def test_a_row_that_is_refused_is_reported_with_advice_and_holds_up_no_other(small):
    small.load("* * * * * a\n* * * * * b\n* * * * * c\n")
    live = refused, accepted, whole = small.tick("2030-01-07T08:01:00Z")
    for run in live:
        small.claim(run)
    refuse = f"BEFORE INSERT ON jobs WHEN new.id = '{refused.job_id}' BEGIN SELECT RAISE(ABORT, 'corrupt'); END"
    small.db.run(lambda tx: tx.execute(text(f"CREATE TRIGGER refuse {refuse}")), write=True)
    with capture_logs() as logs:
        lose(small, refused.job_id, accepted.job_id)

    advised = {entry["job"]: "ALTER TABLE jobs FORCE" in entry["message"] for entry in logs}
    assert advised == {refused.job_id: True, accepted.job_id: False}
    lost = reaping.mark_lost(small.db, small.clock.now(), small.clock.now() + MINUTE)
    assert {run.key for run in lost} == {accepted.key, whole.key}
    small.clock.advance(DAY)
    lose(small)
    assert [concern["severity"] for concern in losses(small)] == ["error"]


def test_before_it_is_put_back_a_pause_of_everything_still_ends_for_other_jobs(small):
    small.load(line("a", "1 8 * * *", "retries=1") + line("b", "1 8 * * *", "retries=1"))
    damaged, other = small.tick("2030-01-07T08:01:00Z")
    for run in (damaged, other):
        small.execute(run, "failed")
    actions.pause_everything(small.db, ADA, until=small.clock.now() + MINUTE)
    small.clock.advance(2 * SECOND)
    waiting.follow_pauses(small.db)
    delete(small, damaged.job_id)

    small.clock.advance(MINUTE)
    waiting.follow_pauses(small.db)
    stages = {run.job_id: run.stage for run in small.runs() if run.attempt == 2}
    assert stages == {damaged.job_id: "paused", other.job_id: "ready"}


def test_before_it_is_put_back_other_jobs_runs_from_a_backup_are_ended(small):
    small.load("* * * * * a\n* * * * * b\n")
    damaged, other = small.tick("2030-01-07T08:01:00Z")
    small.clock.advance(MINUTE)
    restores.declare(small.db, "ada")
    delete(small, damaged.job_id)

    waiting.end_doubtful(small.db)
    assert [small.reread(run).state for run in (damaged, other)] == ["queued", "missed"]


def test_before_it_is_put_back_the_gate_lets_other_jobs_go_and_then_rests(small):
    small.load(
        line("dump", "0 9 * * *") + line("a", "30 9 * * *", "after=dump") + line("b", "30 9 * * *", "after=dump")
    )
    small.execute(*small.tick("2030-01-07T09:00:00Z"))
    damaged, other = small.tick("2030-01-07T09:30:00Z")
    delete(small, damaged.job_id)

    keeper = Gatekeeper(small.db, lambda: True, DAY)
    keeper.step()
    assert [small.reread(run).stage for run in (damaged, other)] == ["gate", "ready"]
    assert keeper.step() >= 0.2


def test_before_a_command_is_put_back_other_runs_are_claimed_and_ended_and_its_result_waits(desk):
    desk.load("* * * * * work\n" + command())
    desk.create()
    [task], [other] = desk.admit(), desk.tick("2030-01-07T08:01:00Z")
    delete(desk, task.parent_id)

    won = {claim.key: claim for claim in claims.claim(desk.db, [task.key, other.key], "worker", "token")}
    assert won.keys() == {task.key, other.key}
    assert [run.key for run in reaping.mark_lost(desk.db, 0, 0)] == [other.key]
    with pytest.raises(DatabaseError, match=f"run {task.id} cannot end until its job's row"):
        desk.finish(won[task.key])
    lose(desk)
    assert desk.finish(won[task.key]).state == "succeeded"


def test_before_it_is_put_back_a_tasks_retry_is_neither_let_in_nor_in_the_way(small):
    small.load(command(options="retries=1"))
    damaged, other = small.create(2)
    for run in small.admit():
        small.execute(run, "failed")
    delete(small, damaged)
    assert [run.job_id for run in small.admit(after=MINUTE)] == [other]


@pytest.mark.parametrize("by", ["its worker", "the leader"])
def test_a_task_that_is_given_back_unstarted_never_runs_without_its_payload(small, by):
    small.load(command())
    small.create(payload={"to": "ada"})
    [run] = small.admit()
    claims.claim(small.db, [run.key], "worker", "token", at_once=0)
    lose(small, run.job_id)

    assert pods.adopt(small.db, [small.reread(run)], "other", "new") == []
    if by == "its worker":
        claims.release(small.db, [(run.key, "token")])
    else:
        reaping.mark_lost(small.db, 0, 0)
    assert small.claim(run) is None
    assert (small.reread(run).state, small.task(run.job_id)["state"]) == ("missed", "dead")


def test_the_dead_letter_of_a_task_that_was_lost_after_its_end_can_be_dismissed(small):
    small.load(command(options="retries=0"))
    small.create()
    run = small.execute(*small.admit(), "failed")
    delete(small, run.job_id)
    assert dead_letters.dismiss(small.db, "ada", [run.key], None) == 1


def test_the_status_has_an_error_for_an_hour_and_a_warning_for_a_week(desk):
    desk.load("* * * * * work\n")
    [run] = desk.tick("2030-01-07T08:01:00Z")
    assert losses(desk) == []
    lose(desk, run.job_id)

    [concern] = losses(desk)
    assert concern["severity"] == "error"
    assert f"({run.job_id}), last noticed at 2030-01-07T08:01:06" in concern["message"]
    [for_a_team] = losses(desk, Caller("tess", None, {"billing": "viewer"}))
    assert run.job_id not in for_a_team["message"]
    desk.clock.advance(HOUR)
    assert losses(desk) == [concern | {"severity": "warning"}]
    desk.clock.advance(7 * DAY)
    assert losses(desk) == []


def test_the_status_names_only_the_first_few(small):
    small.load("".join(f"* * * * * work {number}\n" for number in range(6)))
    ids = [run.job_id for run in small.tick("2030-01-07T08:01:00Z")]
    lose(small, *ids)
    [concern] = losses(small)
    assert sum(job_id in concern["message"] for job_id in ids) == 5
    assert " and more)" in concern["message"]


def test_nobody_is_told_that_a_lost_task_was_cancelled(small):
    small.load(command())
    small.create(key="once")
    [run] = small.admit()
    claim = small.claim(run)
    lose(small, run.job_id)
    reaping.mark_lost(small.db, 0, 0)

    for act in (
        lambda: actions.retry(small.db, ADA, run.key),
        lambda: lifecycle.reschedule(small.db, run.job_id, Timing(delay=MINUTE)),
        lambda: small.create(key="once"),
    ):
        with pytest.raises(ConflictError, match="the database has lost"):
            act()
    assert small.task(run.job_id)["cancelled_at"] is None
    results.revive(small.db, run.key, claim.token)
    assert (small.reread(run).state, small.reread(run).cancel_reason) == ("running", None)


def test_nobody_is_told_that_a_lost_line_was_removed(small):
    small.load("* * * * * work\n" + command())
    [pending] = small.create(delay=HOUR)
    [run] = small.tick("2030-01-07T08:01:00Z")
    command_id = small.job("remind").id
    lose(small, run.job_id, command_id)

    with pytest.raises(ConflictError, match="the database has lost"):
        actions.retry(small.db, ADA, run.key)
    with pytest.raises(ConflictError, match="was lost by the database"):
        small.create(name=command_id)
    assert "the database has lost" in small.task(pending)["waiting"]
    small.admit(after=DAY)
    assert "its command was lost by the database" in small.task(pending)["last_run"]["reason"]


def test_the_pages_and_the_api_show_what_was_put_back(sqlite_url):
    with Desk(sqlite_url) as desk:
        desk.load("* * * * * work\n" + command())
        desk.create()
        live = [*desk.admit(), *desk.tick("2030-01-07T08:01:00Z")]
        lose(desk, *(run.job_id for run in live), live[0].parent_id)

        client = create_app(desk.db, Settings()).test_client()
        paths = ["/", "/runs", "/dead-letters", "/timeline", "/api/v1/runs", f"/jobs/{live[1].job_id}"]
        paths += [f"/jobs/{live[0].parent_id}", f"/api/v1/tasks/{live[0].job_id}"]
        paths += [f"{prefix}/runs/{run.id}" for prefix in ("", "/api/v1") for run in live]
        assert {path: client.get(path).status_code for path in paths} == dict.fromkeys(paths, 200)
        for run in live:
            page = client.get(f"/jobs/{run.job_id}").text
            assert "The database lost its row" in page and "Schedule unknown" in page
            assert "was removed" not in page and "<strong>Cancelled" not in page
        add_worker(desk)
        add_scheduler(desk)
        assert "<h1>The database has lost data</h1>" in client.get("/").text
