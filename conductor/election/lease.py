"""The little that an election needs from whatever holds its leases."""

from dataclasses import dataclass
from typing import Protocol

from conductor.errors import ConductorError

MOST_PARTITIONS = 32


class LeaseError(ConductorError):
    """The lease could not be read or written."""


@dataclass(frozen=True, slots=True)
class Lease:
    holder: str  # empty once released
    seconds: int  # how long it must stay unchanged before another may take it
    version: str  # opaque, and different after every write


class Leases(Protocol):
    """Calls return or raise a ConductorError within a few seconds."""

    def read(self, name: str) -> Lease | None:
        """None if it does not exist."""

    def write(self, name: str, holder: str, seconds: int, previous: Lease | None) -> Lease | None:
        """Replace `previous`, or create the lease if that is None. Returns None if someone else was first."""
