"""A clock that only a test moves."""

from conductor.times import parse_time


def _instant(when):
    return parse_time(when) if isinstance(when, str) else when


class ManualClock:
    def __init__(self, start="2030-01-07T00:00:00Z"):
        self._now = _instant(start)
        self._elapsed = 1_000_000

    def now(self):
        return self._now

    def monotonic(self):
        return self._elapsed / 1000

    def advance(self, ms):
        """Let time pass. A negative length moves only the wall clock, since monotonic time never goes back."""
        self._now += ms
        self._elapsed += max(ms, 0)

    def set(self, when):
        """Let time pass until `when`: ISO 8601 or milliseconds."""
        self.advance(_instant(when) - self._now)

    def step(self, ms):
        """Jump the wall clock either way, as NTP or an operator would, with no time passing."""
        self._now += ms
