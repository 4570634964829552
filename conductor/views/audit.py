"""Who did what."""

from collections.abc import Sequence
from typing import Any

from conductor.crontab.text import mask_passwords, readable
from conductor.store.database import reads
from conductor.store.queries.audit import Entry, list_entries
from conductor.store.queries.jobs import labels
from conductor.store.transaction import Transaction
from conductor.times import format_time
from conductor.views.lookup import find_job
from conductor.views.paging import DEFAULT_LIMIT, cut, is_code, is_whole, one_more, read_cursor
from conductor.views.shapes import AuditEntry, AuditPage

# What people do to a job. Whatever else the log holds about one is a change to its definition.
_ACTS = {
    "trigger": "ran it by hand",
    "pause": "paused it",
    "resume": "resumed it",
    "cancel": "cancelled a run",
    "retry": "retried a run",
    "pause-everything": "paused everything",
    "resume-everything": "resumed everything",
}


@reads
def list_audit(
    tx: Transaction, job: str | None = None, cursor: str | None = None, limit: int = DEFAULT_LIMIT
) -> AuditPage:
    before = read_cursor(cursor, is_whole, is_code, is_code)
    found = list_entries(tx, find_job(tx, job).id if job else None, before, one_more(limit))
    page, next_cursor = cut(found, limit, lambda entry: entry[:3])
    return {"items": _views(tx, page), "next_cursor": next_cursor}


def definition_changes(tx: Transaction, job_id: str, most: int = 20) -> list[AuditEntry]:
    return _views(tx, list_entries(tx, job_id, None, most, without=tuple(_ACTS)))


def _views(tx: Transaction, entries: Sequence[Entry]) -> list[AuditEntry]:
    names = {job_id: label.name for job_id, label in labels(tx, (entry.job_id for entry in entries)).items()}
    return [
        {
            "at": format_time(entry.at),
            "actor": entry.actor,
            "action": entry.action,
            "job": names.get(entry.job_id),
            "job_id": entry.job_id or None,
            "run_id": detail.get("run"),
            "summary": _summary(entry.action, detail),
            "detail": detail,
        }
        for entry in entries
        for detail in [_shown(entry.detail)]
    ]


def _shown(value: Any) -> Any:
    if isinstance(value, dict):
        is_instant = isinstance(value.get("until"), int)
        return {k: format_time(v) if k == "until" and is_instant else _shown(v) for k, v in value.items()}
    if isinstance(value, list):
        return [_shown(item) for item in value]
    return mask_passwords(readable(value)) if isinstance(value, str) else value


def _summary(action: str, detail: dict[str, Any]) -> str:
    if action in _ACTS:
        until, note = detail.get("until"), detail.get("note")
        return _ACTS[action] + (f" until {until}" if until else "") + (f": {note}" if note else "")
    return "; ".join(f"{name}: {_in_words(value)}" for name, value in detail.items()) or action


def _in_words(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
