"""Single values that concern the whole installation."""

import json
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from sqlalchemy import bindparam, select

from conductor.runs.pauses import Pause, in_force, takes_effect
from conductor.store.database import reads, writes
from conductor.store.tables.system import controls
from conductor.store.transaction import PAGE, Transaction
from conductor.stored import from_stored

PAUSES = "pauses"
_PAUSES_KEPT = 10
_GET = select(controls.c.value).where(controls.c.name == bindparam("name"))
_GET_SOME = select(controls.c.name, controls.c.value).where(controls.c.name.in_(bindparam("names", expanding=True)))
_GET_SOME = _GET_SOME.limit(PAGE)


@reads
def get_control(tx: Transaction, name: str) -> Any:
    """None if it was never set."""
    return json.loads(tx.execute(_GET, {"name": name}).scalar() or "null")


def get_controls(tx: Transaction, names: Collection[str]) -> dict[str, Any]:
    """In one statement. Those that were never set are None."""
    found = tx.execute(_GET_SOME, {"names": sorted(names)}).all()
    return dict.fromkeys(names) | {name: json.loads(value) for name, value in found}


@writes
def lock_control(tx: Transaction, name: str, initial: Any = None) -> Any:
    """Its value, which is `initial` if it was never set. Nobody else can change it until the transaction ends."""
    tx.insert_new(controls, [{"name": name, "value": json.dumps(initial)}])
    return json.loads(tx.execute(_GET.with_for_update(), {"name": name}).scalar_one())


def set_control(tx: Transaction, name: str, value: Any) -> None:
    """Follows `lock_control`."""
    tx.execute(controls.update().where(controls.c.name == name).values(value=json.dumps(value)))


@reads
def get_pauses(tx: Transaction, command_id: str = "", lock: bool = False) -> list[Pause]:
    """The recent and booked pauses of everything, or a task command's before its latest.

    Pauses that have ended still decide the due times that are settled late.
    """
    return read_pauses((lock_control if lock else get_control)(tx, PAUSES + command_id))


def read_pauses(stored: Any) -> list[Pause]:
    return [from_stored(Pause, item) for item in stored or []]


def set_pauses(tx: Transaction, pauses: list[Pause], command_id: str = "") -> None:
    now = tx.now()
    over = [pause for pause in pauses if pause.end is not None and pause.end <= takes_effect(now)]
    forgotten = sorted(over, key=lambda pause: pause.end or 0)[:-_PAUSES_KEPT]
    set_control(tx, PAUSES + command_id, [asdict(pause) for pause in pauses if pause not in forgotten])


@reads
def pause_of_everything(tx: Transaction) -> Pause | None:
    return in_force(get_pauses(tx), tx.now())
