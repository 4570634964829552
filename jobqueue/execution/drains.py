"""Keeping a finished run's pipe open for the children that it left in the background."""

import os
import subprocess
from contextlib import suppress

MOST_DRAINS = 1024


class Drains:
    """Each such pipe goes to a `cat` that discards it and ends with the last writer.

    So the children get no SIGPIPE even when the worker restarts, and their output costs the worker nothing.
    """

    def __init__(self) -> None:
        self._cats: list[subprocess.Popen[bytes]] = []

    def adopt(self, pipe: int) -> None:
        """The caller still closes its own descriptor."""
        if len(self._cats) < MOST_DRAINS:
            os.set_blocking(pipe, True)
            with suppress(OSError):
                nowhere = subprocess.DEVNULL
                self._cats.append(
                    subprocess.Popen(
                        ["cat"], stdin=pipe, stdout=nowhere, stderr=nowhere, env={}, cwd="/", start_new_session=True
                    )
                )

    def reap(self) -> None:
        self._cats = [cat for cat in self._cats if cat.poll() is None]
