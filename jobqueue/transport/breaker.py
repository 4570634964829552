"""A circuit breaker: while the broker is down, say so once and try it only now and then."""

import random
import threading
import time
from collections.abc import Callable

import structlog

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 3.0  # also the longest that work waits after the broker is back

log = structlog.get_logger()


class Breaker:
    """Thread-safe. `monotonic` gives seconds."""

    def __init__(self, broker: str, role: str, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._fields = {"broker": broker, "role": role}
        self._monotonic = monotonic
        self._lock = threading.Lock()
        self._opened_at = 0.0
        self._next_try = 0.0
        self._pause = FIRST_PAUSE
        self.cause: str | None = None  # set while open

    def pause_left(self) -> float:
        """Seconds until the next try is allowed."""
        with self._lock:
            return max(0.0, self._next_try - self._monotonic())

    def failed(self, cause: str) -> None:
        with self._lock:
            now = self._monotonic()
            if self.cause is None:
                self._opened_at, self._pause = now, FIRST_PAUSE
                log.warning("broker_unavailable", cause=cause, **self._fields)
            self.cause = cause
            # Jitter, so that a fleet does not come back in step.
            self._next_try = now + self._pause * random.uniform(0.5, 1.0)
            self._pause = min(2 * self._pause, LONGEST_PAUSE)

    def succeeded(self) -> None:
        with self._lock:
            if self.cause is not None:
                self.cause, self._next_try = None, 0.0
                log.info("broker_available", down_seconds=round(self._monotonic() - self._opened_at, 1), **self._fields)
