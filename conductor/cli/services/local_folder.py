"""What `up` keeps on its own machine: which crontabs it runs, and how far its database had come."""

import fcntl
import json
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

import structlog

from conductor.definition import digest
from conductor.errors import ConflictError
from conductor.process.loop import Loop, stop_all
from conductor.runs.rewinds import Mark
from conductor.store.database import Database
from conductor.store.dialects.sqlite import SQLite
from conductor.stored import from_stored
from conductor.text import printable

log = structlog.get_logger()


class LocalFolder:
    """Beside a SQLite file, or else in `.conductor`. Where nothing can be written, `up` goes on without it."""

    def __init__(self, db: Database) -> None:
        self._db = db
        is_file = isinstance(db.dialect, SQLite)
        self._stem = os.path.realpath(str(db)) if is_file else os.path.abspath(f".conductor/{digest(str(db))}")
        self._lock: TextIO | None = None
        self._saved: Mark | None = None
        self._loop = Loop("local-folder", self._save)

    def occupy(self, paths: list[str], team_paths: list[str]) -> None:
        """Refuses to be a second `up` with other crontabs. One with the same ones is a standby."""
        owned = (each.partition("=") for each in team_paths)
        places = {*map(os.path.realpath, paths), *(f"{team}={os.path.realpath(path)}" for team, _, path in owned)}
        ours = "\n".join(sorted(map(printable, places)))
        try:
            Path(self._stem).parent.mkdir(parents=True, exist_ok=True)
            self._lock = lock = Path(f"{self._stem}.up").open("a+", encoding="utf-8")  # noqa: SIM115
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                lock.truncate(0)
                print(ours, end="", file=lock, flush=True)
            fcntl.flock(lock, fcntl.LOCK_SH)
            lock.seek(0)
            theirs = lock.read()
        except OSError as error:
            message = f"cannot write {self._stem}.up ({error.strerror}), so a restore may go unnoticed"
            log.warning("no_local_folder", message=message)
            return
        if theirs != ours:
            raise ConflictError(
                f"another `conductor up` already runs {', '.join(theirs.splitlines())} on the database {self._db}. "
                "Stop it and give all the paths to one `up`, or give this one its own --database"
            )

    def recall(self) -> None:
        """Before anything is scheduled."""
        with suppress(OSError, ValueError, TypeError):
            self._db.memory.note(from_stored(Mark, json.loads(Path(f"{self._stem}.mark").read_bytes())))
            self._db.memory.missing_since = float("-inf")  # no restore is under way, so there is nothing to wait for
        self._loop.start()

    def leave(self) -> None:
        """Once the scheduler has stopped. Another `up` may start while this one's commands finish."""
        stop_all([self._loop], 2)
        self._save()
        if self._lock:
            self._lock.close()

    def _save(self) -> float:
        if (mark := self._db.memory.mark) and mark != self._saved:
            with suppress(OSError):  # an older mark only notices less
                draft = Path(f"{self._stem}.mark.{os.getpid()}")
                draft.write_text(json.dumps(asdict(mark)), encoding="utf-8")
                draft.replace(f"{self._stem}.mark")
                self._saved = mark
        return 0.5
