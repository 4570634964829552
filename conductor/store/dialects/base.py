"""What the store asks of a database."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, Connection, Engine, Insert, Table
from sqlalchemy.exc import DBAPIError

from conductor.redaction import redact

CONNECT_TIMEOUT = 3
LOCK_TIMEOUT = 5
# A frozen process must not keep its row locks: the server drops a connection that is silent this long.
IDLE_TIMEOUT = 10


class Dialect(ABC):
    driver: str
    is_remote = True  # it has a clock of its own
    has_transactional_ddl = True
    skips_locked = False  # claims use FOR UPDATE SKIP LOCKED

    def __init__(self, url: URL) -> None:
        self.url = url.set(drivername=self.driver)

    def __str__(self) -> str:
        return redact(self.url.set(drivername=self.url.get_backend_name(), query={}).render_as_string())

    def prepare(self) -> None:  # noqa: B027
        """Whatever must exist before the first migration can connect."""

    @abstractmethod
    def create_engine(self, connections: int, timeout: int) -> Engine:
        """No statement may take longer than `timeout` seconds."""

    @abstractmethod
    def insert_new(self, table: Table) -> Insert:
        """An INSERT that passes over rows whose key exists, and hides no other error."""

    @abstractmethod
    def read_time(self, connection: Connection) -> float:
        """The server's clock, in seconds since the epoch."""

    def lost_a_race(self, error: DBAPIError) -> bool:
        """Whether the transaction failed only for another one, and can simply be tried again."""
        return False

    @contextmanager
    def writing(self, connection: Connection) -> Iterator[None]:
        """Wraps a transaction that writes, up to and including its commit."""
        yield

    def try_guard(self, connection: Connection, subject: int, number: int) -> bool:
        """False if another transaction is doing the same work. Only spares effort: row locks keep things right."""
        return True

    def explain(self, error: BaseException) -> str:
        return " ".join(str(error).split())
