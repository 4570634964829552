import time

import pytest

from conductor.store.runs.output import NewOutput, add_output
from conductor.times import HOUR
from conductor.views.audit import list_audit
from tests.support.callers import ADA
from tests.support.waiting import wait_for


def test_a_second_trigger_is_refused_and_names_the_first(cli, bench, way):
    run_id = cli("trigger", "résumé/ü", "--idempotency-key", "once").out.strip()
    assert cli("trigger", "résumé/ü", "--idempotency-key", "once", "--json").json["id"] == run_id
    refused = cli("trigger", "résumé/ü", expect=1)
    assert (refused.out, f"run {run_id} was still queued or running" in refused.err) == ("", True)
    assert cli("trigger", "résumé/ü", "--wait", "--json", expect=1).json["blocked_by"] == run_id
    assert "is cancelled" in cli("cancel", run_id).out
    assert "has already ended" in cli("cancel", run_id, expect=1).err
    assert bench.states(bench.job("résumé/ü")) == ["cancelled", "skipped", "skipped"]
    actor = list_audit(bench.db, ADA)["items"][0]["actor"]
    assert actor == "token:laptop" if "CONDUCTOR_URL" in way else "@" in actor


def test_pause_and_resume(cli, bench):
    assert ": disk swap" in cli("pause", "good", "--note", "disk swap", "--for", "2h").out
    job = bench.job("good")
    assert job.paused_until - job.paused_at == pytest.approx(2 * HOUR, abs=5000)
    paused = cli("pause", "--all", "--until", "2999-01-01T01:00+01:00", "--json").json
    assert paused["until"] == "2999-01-01T00:00:00Z"
    assert "Everything is still paused" in cli("resume", "good").err
    assert bench.job("good").paused_at is None
    cli("resume", "--all")
    assert cli("status", "--json").json["paused"] is None
    assert "has passed" in cli("pause", "good", "--until", "2020-01-01", expect=2).err


def test_retry_takes_many_and_goes_on_past_a_refusal(cli, bench):
    first, second, *rest = bench.runs(bench.job("bad"))
    done = cli("retry", first.id, bench.job("good").last_success_id, second.id, expect=1)
    assert done.out.split() == [first.key.next_attempt.id, second.key.next_attempt.id]
    assert "has succeeded" in done.err
    assert "no dead letters" in cli("retry", "--dead", "--job", "good").err
    assert [result["id"] for result in cli("retry", "--dead", "--json").json] == [run.id for run in rest]
    assert bench.states(bench.job("bad")) == ["failed", "queued"] * 5


@pytest.mark.parametrize(
    "arguments",
    [
        ["pause"],
        ["pause", ""],
        ["pause", "good", "--all"],
        ["pause", "good", "--for", "1h", "--until", "2999-01-01"],
        ["resume"],
        ["retry"],
        ["retry", "a-run", "--dead"],
        ["retry", "--dead", "--job", ""],
        ["trigger", "good", "--idempotency-key", "a\nb"],
    ],
)
def test_an_unclear_request_is_refused_before_connecting(call, arguments):
    assert call(*arguments, expect=2).err


@pytest.mark.parametrize(
    ("way", "ending", "status"), [("database", "succeeded", 0), ("api", "failed", 1)], indirect=["way"]
)
def test_wait_follows_live_output_and_retries(conductor, bench, way, ending, status):
    bench.load("# conductor: name=flaky retries=1 backoff=0\n0 0 1 1 * true\n")
    job = bench.job("flaky")
    waiting = conductor.start("trigger", "flaky", "--wait", env=way)
    [run] = wait_for(lambda: bench.runs(job))
    bench.clock.set(int(time.time() * 1000))
    claim = bench.claim(run)
    add_output(bench.db, [NewOutput(run.key, [(0, b"first try\n")])])
    waiting.wait_for_log("first try")
    bench.finish(claim, "failed")
    waiting.wait_for_log("Attempt 1 failed: exit 1")
    bench.execute(bench.runs(job)[1], ending, b"second try\n")
    assert waiting.wait() == status
    assert (waiting.log.count("first try"), waiting.log.count("second try")) == (1, 1)
