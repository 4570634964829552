"""Writing down who did what."""

import json
from typing import Any

from conductor.runs.keys import new_token
from conductor.store.database import writes
from conductor.store.tables.jobs import audit
from conductor.store.transaction import Transaction


def audit_row(at: int, actor: str, action: str, job_id: str, detail: dict[str, Any]) -> dict[str, Any]:
    return {
        "job_id": job_id,
        "at": at,
        "id": new_token(),
        "actor": actor[:200],
        "action": action,
        "detail": json.dumps(detail),
    }


@writes
def record(tx: Transaction, /, actor: str, action: str, job_id: str = "", **detail: Any) -> None:
    tx.insert(audit, [audit_row(tx.now(), actor, action, job_id, detail)])
