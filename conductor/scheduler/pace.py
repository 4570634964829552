"""How long a loop rests, so that it takes a bounded share of the time however slow its work becomes."""

from typing import NamedTuple


class Pace(NamedTuple):
    times: float  # as long as the work took
    shortest: float  # seconds
    longest: float

    def rest_after(self, took: float) -> float:
        return min(max(self.shortest, took * self.times), self.longest)
