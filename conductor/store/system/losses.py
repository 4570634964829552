"""The jobs whose rows the database has lost, for the status. Kept apart from them, since it may refuse them back."""

from dataclasses import asdict, dataclass

from conductor.store.database import reads, writes
from conductor.store.system import restores
from conductor.store.system.controls import get_control, lock_control, set_control
from conductor.store.transaction import Transaction
from conductor.stored import from_stored
from conductor.times import DAY

_LOSS = "lost-jobs"
_KEPT_FOR = 7 * DAY
_MOST_NAMED = 5


@dataclass(frozen=True, slots=True)
class Loss:
    at: int  # when a row was last found missing
    job_ids: list[str]  # the first few
    more: bool


@reads
def recent_loss(tx: Transaction) -> Loss | None:
    loss = from_stored(Loss, stored) if (stored := get_control(tx, _LOSS)) else None
    return loss if loss and tx.now() - loss.at < _KEPT_FOR else None


@writes
def note_loss(tx: Transaction, job_id: str) -> None:
    restores.check(tx)  # a restore empties the table of jobs for a moment
    lock_control(tx, _LOSS)
    before = recent_loss(tx) or Loss(0, [], False)
    ids = list(dict.fromkeys([*before.job_ids, job_id]))
    set_control(tx, _LOSS, asdict(Loss(tx.now(), ids[:_MOST_NAMED], before.more or len(ids) > _MOST_NAMED)))
