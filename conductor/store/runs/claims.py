"""A worker taking runs. The compare-and-set here is what keeps a command from starting twice."""

from collections.abc import Mapping, Sequence

from sqlalchemy import and_, bindparam, select

from conductor.definition import Definition
from conductor.runs.endings import Ending, for_a_lost_job
from conductor.runs.keys import RunKey
from conductor.runs.planning import BEHIND_AFTER
from conductor.runs.records import Claim, Job, Run, lost_name
from conductor.runs.shares import CATCH_UP, Shares
from conductor.store.crontabs.definitions import get_definition, read_definition
from conductor.store.database import Session, scatter, writes, writes_apart
from conductor.store.rows import IN_BATCH, by_instant, get_jobs, lock_runs, update_runs
from conductor.store.runs.ending import end_runs
from conductor.store.runs.outbox import CATCHES_UP
from conductor.store.system import restores
from conductor.store.tables.jobs import definitions, jobs, runs
from conductor.store.transaction import Transaction

_CLAIMABLE = and_(
    runs.c.not_before <= bindparam("b_now"),
    runs.c.not_before + runs.c.deadline >= bindparam("b_now"),
)
# concat hides the index on `stage`. In a burst most rows have the same stage, so the primary key is the quicker way.
_CLAIM = (
    runs.update()
    .where(IN_BATCH, runs.c.stage.concat("").in_(["ready", "offered"]), _CLAIMABLE)
    .values(
        state="running",
        stage=None,
        offer_at=None,
        token=bindparam("b_token"),
        worker=bindparam("b_worker"),
        started_at=bindparam("b_now"),
        heartbeat_at=bindparam("b_now"),
        ahead=bindparam("b_ahead"),
    )
)
_MAY_BEGIN = (
    IN_BATCH,
    runs.c.token == bindparam("b_token"),
    runs.c.finished_at.is_(None),
    runs.c.cancel_reason.is_(None),
)
_BEGIN = runs.update().where(*_MAY_BEGIN).values(ahead=None, heartbeat_at=bindparam("b_now"))
_BEGUN = select(*runs.primary_key).where(*_MAY_BEGIN)
_CLAIMED = (
    select(runs.c.job_id, runs.c.queue, runs.c.origin, runs.c.not_before, runs.c.parent_id, runs.c.definition_id)
    .add_columns(runs.c.gated, jobs.c.name, jobs.c.payload, definitions.c.body)
    .join_from(runs, jobs, jobs.c.id == runs.c.job_id)
    .outerjoin(definitions, and_(definitions.c.job_id == runs.c.job_id, definitions.c.id == runs.c.definition_id))
    .where(IN_BATCH, runs.c.token == bindparam("b_token"))
)
_READY = (
    select(runs.c.job_id, runs.c.due_at, runs.c.occurrence, runs.c.attempt, runs.c.origin, runs.c.created_at)
    .where(runs.c.stage == "ready", runs.c.queue == bindparam("queue"), runs.c.offer_at <= bindparam("b_now"))
    .where(_CLAIMABLE)
    .order_by(runs.c.offer_at)
    .limit(bindparam("most"))
)
_FIRST_READY = (
    select(runs.c.queue)
    .where(runs.c.stage == "ready", runs.c.queue.in_(bindparam("queues", expanding=True)))
    .where(runs.c.offer_at <= bindparam("b_now"), _CLAIMABLE)
    .order_by(runs.c.queue, runs.c.offer_at)
    .limit(1)
)


_TO_THE_GATE = {"state": "queued", "stage": "gate", "gated": True} | dict.fromkeys(
    ("token", "worker", "started_at", "heartbeat_at", "ahead")
)


def _skipped_the_gate(definition: Definition, origin: str, attempt: int, gated: bool | None) -> bool:
    """A scheduler of the first release lets a run go whatever its `after=` and `skip-on=` say."""
    if gated is None and origin == "schedule" and attempt == 1:
        return bool(definition.options.after or definition.options.skip_on)
    return bool(gated)


@writes
def claim(tx: Transaction, keys: Sequence[RunKey], worker: str, token: str, at_once: int | None = None) -> list[Claim]:
    """The runs that this call won. `token` must be new for each call.

    If there are more keys than can start `at_once`, all are claimed ahead, and each needs `begin` before it starts.
    After a DatabaseError the claim may stand all the same: start nothing, and `release` the keys.
    """
    now = tx.now()
    won = []
    ahead = at_once is not None and len(keys) > at_once
    values = {"b_token": token, "b_worker": worker, "b_now": now, "b_ahead": ahead or None}
    commands: dict[tuple[str, str], tuple[str, Definition]] = {}
    for batch in by_instant(restores.beyond_doubt(tx, list(keys))):
        tx.execute_with_next(_CLAIM, batch | values)
        rest = batch["b_due_at"], batch["b_occurrence"], batch["b_attempt"]
        rows = tx.execute(_CLAIMED, {**batch, "b_token": token}).all()
        for job_id, queue, origin, not_before, parent_id, definition_id, gated, name, payload, body in rows:
            if not parent_id:
                definition = read_definition(tx, body)
                if _skipped_the_gate(definition, origin, rest[2], gated):
                    update_runs(tx, {RunKey(job_id, *rest): _TO_THE_GATE})
                    continue
            else:
                pinned = (parent_id, definition_id)
                if pinned not in commands:
                    command = get_jobs(tx, [parent_id]).get(parent_id)
                    commands[pinned] = command.name if command else lost_name(parent_id), get_definition(tx, *pinned)
                name, definition = commands[pinned]
            won.append(Claim(RunKey(job_id, *rest), token, queue, origin, not_before, name, definition, payload, ahead))
    return won


@writes_apart
def begin(tx: Transaction, tokens: Mapping[RunKey, str]) -> set[RunKey]:
    """Of these runs that were claimed ahead, those that may start. Safe to repeat.

    Until this commits, the leader knows that a silent worker never started them, and puts them back.
    """
    begun: set[RunKey] = set()
    for token in set(tokens.values()):
        for batch in by_instant(key for key in tokens if tokens[key] == token):
            ours = {**batch, "b_token": token}
            if tx.execute(_BEGIN, {**ours, "b_now": tx.now()}).rowcount == len(batch["b_jobs"]):
                rest = batch["b_due_at"], batch["b_occurrence"], batch["b_attempt"]
                begun.update(RunKey(job_id, *rest) for job_id in batch["b_jobs"])
            else:
                begun.update(RunKey(*row) for row in tx.execute(_BEGUN, ours))
    return begun


@scatter("one row of the outbox index; only with --broker database")
def first_ready(tx: Transaction, queues: Sequence[str]) -> str | None:
    """The first of these queues by name that has a run to claim. One statement for them all, which takes no lock."""
    # Given a list of one, MariaDB sorts all that queue's runs. No queue has the empty name.
    return tx.execute(_FIRST_READY, {"queues": ["", *queues], "b_now": tx.now()}).scalar()


def any_ready(session: Session, queue: str) -> bool:
    return first_ready(session, [queue]) is not None


@scatter("a page of the outbox index; only with --broker database", write=True)
def claim_ready(
    tx: Transaction,
    queue: str,
    most: int,
    worker: str,
    token: str,
    tried: list[RunKey],
    at_once: int | None = None,
    shares: Shares | None = None,
) -> list[Claim]:
    """Claim straight from the table. The keys go into `tried`, for `release` after an error."""
    statement = _READY.with_for_update(skip_locked=True) if tx.dialect.skips_locked else _READY
    if shares and (full := shares.jobs_at_their_limit()):
        statement = statement.where(runs.c.job_id.not_in(full))
    if shares and shares.is_used_up(CATCH_UP):
        statement = statement.where(~CATCHES_UP)
    keys = []
    for *fields, origin, created_at in tx.execute(statement, {"queue": queue, "b_now": tx.now(), "most": most}):
        key = RunKey(*fields)
        catches_up = origin == "schedule" and key.attempt == 1 and created_at - key.due_at > BEHIND_AFTER
        if shares is None or shares.take(key.job_id, catches_up):
            keys.append(key)
    tried += keys
    return claim(tx, keys, worker, token, at_once)


@writes
def release(tx: Transaction, unstarted: Sequence[tuple[RunKey, str]]) -> None:
    """Put back runs, given with their tokens, whose commands this worker has not started and never will.

    One that has a pod is handed over instead: it stays `running`, for another worker to adopt.
    """
    ours = set(unstarted)
    locked, found = lock_runs(tx, [key for key, _ in ours])
    live = [run for run in found if run.state == "running" and (run.key, run.token) in ours]
    update_runs(tx, {run.key: {"token": None, "worker": None} for run in live if run.pod_uid})
    put_back(tx, locked, [run for run in live if not run.pod_uid])


def put_back(tx: Transaction, locked: Mapping[str, Job], ours: Sequence[Run]) -> None:
    """The caller holds the locks, and knows that these commands never started. Their tokens stop counting."""
    now = tx.now()
    back: Mapping[str, object] = {"state": "queued", "stage": "ready", "offer_at": now} | dict.fromkeys(
        ("token", "worker", "started_at", "heartbeat_at", "ahead", "pod_json")
    )
    queued, endings = {}, []
    for run in ours:
        if run.cancel_reason:
            endings.append((run, Ending("cancelled", now, "cancelled", run.cancel_reason)))
        elif locked[run.job_id].is_lost:  # or a task would start without its payload
            endings.append((run, for_a_lost_job(now)))
        else:
            queued[run.key] = back
    update_runs(tx, queued)
    if endings:
        end_runs(tx, locked, endings)
