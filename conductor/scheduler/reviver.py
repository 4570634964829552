"""The loop that undoes damage to jobs: by a scheduler of the first release, or by the database."""

from collections.abc import Callable

import structlog

from conductor.errors import DatabaseError
from conductor.runs.keys import RunKey
from conductor.store.database import Database
from conductor.store.runs import orphans, reviving
from conductor.store.system.losses import note_loss

log = structlog.get_logger()

_LOST = "the database has lost this job's row; check the database for damage"
# MariaDB keeps a lost row's index entries, and then refuses a row with the same ones.
_REFUSED = "the row cannot be put back (if an index is corrupt, run `ALTER TABLE jobs FORCE`)"


class Reviver:
    def __init__(self, db: Database, leads: Callable[[], bool]) -> None:
        self._db, self._leads = db, leads

    def step(self) -> float:
        if not self._leads():
            return 2
        for command_id in orphans.lost_commands(self._db):  # first, since a task cannot be read without its command
            self._put_back(command_id)
        for job_id, run in orphans.lost_jobs(self._db).items():
            self._put_back(job_id, run)
        after = ""
        while page := reviving.dormant(self._db, after):
            for job in reviving.revive(self._db, page):
                log.info("job_revived", message="an older release could not read its schedule", job=job.id)
            after = page[-1]
        return 15

    def _put_back(self, job_id: str, run: RunKey | None = None) -> None:
        """A row that is refused holds up no other. An outage ends the step at the next note."""
        note_loss(self._db, job_id)
        message = _LOST
        try:
            if run:
                orphans.put_back_job(self._db, run)
            else:
                orphans.put_back_command(self._db, job_id)
        except DatabaseError as error:
            message += f"; {_REFUSED}: {error}"
        log.error("job_lost", message=message, job=job_id, run=run and run.id)
