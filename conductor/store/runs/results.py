"""What a worker reports about the runs it holds, always under the token of its claim."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, func, select

from conductor.runs.endings import Ending
from conductor.runs.keys import RunKey
from conductor.runs.records import ACTIVE, BESIDE, IN_LINE, Run
from conductor.store.database import scatter, writes
from conductor.store.rows import IN_BATCH, by_instant, get_jobs, get_runs, update_runs
from conductor.store.runs.ending import end_runs
from conductor.store.runs.output import NewOutput, add_output, expect_output
from conductor.store.runs.seats import read_seats
from conductor.store.tables.jobs import runs
from conductor.store.tables.system import nodes
from conductor.store.transaction import PAGE, Transaction

_HEARTBEAT = (
    runs.update()
    .where(IN_BATCH, runs.c.token == bindparam("b_token"), runs.c.finished_at.is_(None))
    .values(heartbeat_at=bindparam("b_now"))
)
_CANCELLED = (
    select(runs.c.job_id, runs.c.due_at, runs.c.occurrence, runs.c.attempt, runs.c.cancel_reason)
    .where(runs.c.state == "running", runs.c.worker == bindparam("worker"), runs.c.cancel_reason.is_not(None))
    .limit(PAGE)
)


@dataclass(frozen=True, slots=True)
class Result:
    key: RunKey
    token: str
    ending: Ending
    last_lines: bytes | None = None  # given, if only as b"", when output is still to come


@writes
def finish(tx: Transaction, results: Sequence[Result], output: Sequence[NewOutput] = ()) -> None:
    """Safe to repeat. A result replaces `lost`, however late it comes."""
    jobs = get_jobs(tx, [result.key.job_id for result in results], lock=True)
    found = get_runs(tx, [result.key for result in results], lock=True)
    endings = [
        (run, result.ending)
        for result in results
        if (run := found.get(result.key)) and run.token == result.token and run.state in ("running", "lost")
    ]
    add_output(tx, [new for new in output if new.key in found])
    ours = [each for each in results if each.key in found and found[each.key].token == each.token]
    expect_output(tx, {each.key: each.last_lines for each in ours if each.last_lines is not None})
    end_runs(tx, jobs, endings)


@scatter("a row for each process; only after a failure", write=True)
def try_writing(tx: Transaction, worker: str) -> None:
    """If this small write works just after another has failed, the database is there, and refused that one."""
    tx.execute(nodes.update().where(nodes.c.id == worker).values(seen_at=tx.now()))
    tx.execute(select(func.count()).select_from(nodes))  # one shard that is away is an outage too


@writes
def heartbeat(tx: Transaction, tokens: Mapping[RunKey, str]) -> list[RunKey]:
    """Returns the runs that are no longer running under their token: see `revive`."""
    by_token = defaultdict(list)
    for key, token in tokens.items():
        by_token[token].append(key)
    now = tx.now()
    matched = sum(
        tx.execute(_HEARTBEAT, {**batch, "b_token": token, "b_now": now}).rowcount
        for token, keys in by_token.items()
        for batch in by_instant(keys)
    )
    if matched == len(tokens):
        return []
    alive = {key for key, run in get_runs(tx, tokens).items() if run.state == "running" and run.token == tokens[key]}
    return [key for key in tokens if key not in alive]


@writes
def revive(tx: Transaction, key: RunKey, token: str) -> RunKey | None:
    """Make a `lost` run `running` again, since its command never stopped. If a successor runs, returns that instead."""
    job = get_jobs(tx, [key.job_id], lock=True).get(key.job_id)  # a task may have expired with its run
    run = get_runs(tx, [key], lock=True).get(key)
    if job is None or run is None or run.token != token or run.state != "lost":
        return None
    allowed = job.options.overlap == "allow"
    going = read_seats(tx, [job], all_live=True)[job.id].going
    rivals = get_runs(tx, [other for other in going if not allowed or other[:3] == key[:3]], lock=True).values()
    for rival in rivals:
        if rival.state == "running":
            return rival.key
    update_runs(tx, {rival.key: _step_back(rival) for rival in rivals})
    # A retry that stepped back or is paused waits for the active seat, so a run that has one must take that seat.
    has_active = any(other.seat == ACTIVE for other in get_runs(tx, going).values())
    seat = BESIDE + key.suffix if allowed and (has_active or not (rivals or run.retried)) else ACTIVE
    undone: dict[str, object] = dict.fromkeys(("finished_at", "cause", "reason"))
    if job.kind == "task" and job.retired_at is not None and not job.is_lost and run.cancel_reason is None:
        undone["cancel_reason"] = "its task was cancelled while its worker was cut off"
    update_runs(tx, {key: {"state": "running", "seat": seat, "heartbeat_at": tx.now(), "dead": False, **undone}})
    return None


def _step_back(run: Run) -> dict[str, object]:
    return {"seat": IN_LINE + run.key.suffix, "stage": None, "offer_at": None}


@scatter("running runs only")
def cancel_requests(tx: Transaction, worker: str) -> dict[RunKey, str]:
    return {RunKey(*key): reason for *key, reason in tx.execute(_CANCELLED, {"worker": worker})}
