"""The little that the scheduler needs from a broker. Messages are hints: the runs table is the truth."""

from collections.abc import Sequence
from typing import Protocol


class Broker(Protocol):
    """Thread-safe. Calls return or raise BrokerError within a few seconds."""

    def publish(self, queue: str, run_ids: Sequence[str]) -> None:
        """Send one message."""

    def depth(self, queue: str) -> int:
        """Messages that no worker has fetched yet."""

    def close(self) -> None: ...
