"""Saying that the database has lost a job's row. What is put back in its place is retired, and shows nowhere else."""

from collections.abc import Iterator

from conductor.caller import Caller
from conductor.store.system.losses import recent_loss
from conductor.store.transaction import Transaction
from conductor.times import HOUR, format_time
from conductor.views.shapes import Concern

_ERROR_FOR = HOUR  # long enough for a monitor to see. Nothing tells us when the database has been checked


def loss_concerns(tx: Transaction, caller: Caller) -> Iterator[Concern]:
    if loss := recent_loss(tx):
        # Whose they were went with their rows, so a team is told too, but not which.
        which = f" ({', '.join(loss.job_ids)}{' and more' * loss.more})" if caller.visible is None else ""
        yield {
            "severity": "error" if tx.now() - loss.at < _ERROR_FOR else "warning",
            "code": "job-lost",
            "message": f"The database has lost a job's row{which}, last noticed at {format_time(loss.at)}. "
            "Check it for damage: the scheduler's log has more under job_lost. "
            "A lost task must be created again, and a lost line is loaded again without its pause.",
        }
