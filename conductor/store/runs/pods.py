"""Runs that go on in a pod, whatever becomes of their worker. A pod may start only once its UID is stored here."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import func, or_, select

from conductor.runs.keys import RunKey, new_token
from conductor.runs.pods import PodRecord
from conductor.runs.records import Claim, Run
from conductor.store.crontabs.definitions import get_definition
from conductor.store.database import reads, scatter, writes
from conductor.store.rows import SELECT_RUNS, get_jobs, get_runs, is_run, update_runs
from conductor.store.system.controls import get_control, lock_control
from conductor.store.system.nodes import get_fleet
from conductor.store.tables.jobs import jobs, output, runs
from conductor.store.transaction import Transaction

_INSTALLATION = "installation"
_MOST_PER_LOOK = 1000


@writes
def installation_id(tx: Transaction) -> str:
    """Tells our pods from those of another installation in the same namespace. The first pod worker makes it."""
    return str(get_control(tx, _INSTALLATION) or lock_control(tx, _INSTALLATION, new_token()))


@reads
def has_pod_workers(tx: Transaction) -> bool:
    """Whether one has ever started, or a scheduler was told of some. None need be there now: it may be restarting."""
    if get_control(tx, _INSTALLATION):
        return True
    return any(node.report.expects_pod_workers for node in get_fleet(tx).schedulers)


@writes
def store_pods(tx: Transaction, records: Mapping[RunKey, tuple[str, PodRecord]]) -> set[RunKey]:
    """Each is given with its claim's token. Returns those that were stored. Safe to repeat.

    A run takes one UID, for good. So a worker that has lost its claim can make a pod, but can never start one.
    """
    changes = {}
    for key, run in get_runs(tx, records, lock=True).items():
        token, record = records[key]
        if run.token == token and run.state == "running" and run.pod_uid in (None, record.uid):
            started = {"started_at": record.started_at} if record.started_at else {}
            changes[key] = {"pod_uid": record.uid or None, "pod_json": record.dump(), **started}
    update_runs(tx, changes)
    return set(changes)


@scatter("running runs only")
def unattended(tx: Transaction, queues: Sequence[str], present: Collection[str] | None) -> list[Run]:
    """Running runs that were handed over, or whose worker is not among those `present`, if they are known."""
    is_alone = or_(runs.c.worker.is_(None), *([runs.c.worker.not_in(sorted(present))] if present else []))
    statement = SELECT_RUNS.where(runs.c.state == "running", runs.c.queue.in_(queues), is_alone)
    return [Run(*row) for row in tx.execute(statement.order_by(runs.c.state, runs.c.due_at).limit(_MOST_PER_LOOK))]


@writes
def adopt(tx: Transaction, seen: Sequence[Run], worker: str, token: str) -> list[Claim]:
    """Takes those that nobody has taken since they were `seen`. After a DatabaseError, release them all."""
    before = {run.key: run.token for run in seen}
    found = get_runs(tx, before, lock=True).values()
    won = [run for run in found if run.state == "running" and run.token in (before[run.key], token)]
    known = get_jobs(tx, (run.job_id for run in won))
    # Nothing more of a lost job starts: the leader ends such a run if it has no pod yet.
    won = [run for run in won if (job := known.get(run.job_id)) and (run.pod_uid or not job.is_lost)]
    ours = {"token": token, "worker": worker, "heartbeat_at": tx.now(), "ahead": None}
    update_runs(tx, {run.key: ours for run in won})
    return [
        Claim(
            run.key,
            token,
            run.queue,
            run.origin,
            run.not_before,
            known[run.job_id].name,
            get_definition(tx, run.owner_id, run.definition_id),
            None if run.pod_uid else tx.execute(select(jobs.c.payload).where(jobs.c.id == run.job_id)).scalar(),
        )
        for run in won
    ]


@reads
def output_end(tx: Transaction, key: RunKey) -> int:
    """Ask after the adoption has committed: from then on, the earlier worker can add nothing."""
    return int(tx.execute(select(func.max(output.c.end_byte)).where(is_run(output, key))).scalar() or 0)
