"""There is one clock, the database's. Processes follow it, and tests replace it."""

import time
from typing import Protocol


class Clock(Protocol):
    def now(self) -> int:
        """Milliseconds since the epoch. It may step either way."""

    def monotonic(self) -> float:
        """Seconds, for measuring how long something took."""


class HostClock:
    def now(self) -> int:
        return time.time_ns() // 1_000_000

    def monotonic(self) -> float:
        return time.monotonic()


class FollowingClock:
    """Another machine's time, kept as an offset from our monotonic clock. It errs late, so nothing runs early."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()
        self._sampled: float | None = None

    def observe(self, remote: float, asked: float, answered: float) -> None:
        """The remote clock read `remote` seconds at some moment between two readings of our monotonic clock."""
        lowest, highest = remote - answered, remote - asked
        # A slow answer says little, so an earlier estimate stands for as long as it is still possible.
        if self._sampled is None or not lowest <= self._offset <= highest:
            self._offset = lowest
        self._sampled = answered

    def age(self) -> float:
        """Seconds since the last observation."""
        return float("inf") if self._sampled is None else time.monotonic() - self._sampled

    def now(self) -> int:
        return int((time.monotonic() + self._offset) * 1000)

    def monotonic(self) -> float:
        return time.monotonic()
