"""What the store asks of a database."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DBAPIError

from conductor.redaction import redact

CONNECT_TIMEOUT = 3
LOCK_TIMEOUT = 5
# A frozen process must not keep its row locks: the server drops a connection that is silent this long.
IDLE_TIMEOUT = 10
# A former primary still answers reads, so a process that only reads finds the new one only by reconnecting.
_RECONNECT_AFTER = 300


def server_timeouts(timeout: int) -> tuple[int, int]:
    """The server's idle and lock timeouts. A migration needs long ones: its lock is on a connection that sits idle."""
    return (IDLE_TIMEOUT, LOCK_TIMEOUT) if timeout <= IDLE_TIMEOUT else (timeout, timeout)


class Dialect(ABC):
    driver: str
    is_remote = True  # the server has its own clock, which processes must follow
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
    def read_time(self, connection: Connection) -> float:
        """The server's clock, in seconds since the epoch."""

    def unless_it_exists(self, table: Table, quote: Callable[[str], str]) -> str:
        """The end of an INSERT that passes over rows whose key exists, and hides no other error."""
        return f"ON CONFLICT ({', '.join(quote(column.name) for column in table.primary_key)}) DO NOTHING"

    def lost_a_race(self, error: DBAPIError) -> bool:
        """Whether the transaction failed only for another one, and can simply be tried again."""
        return False

    def is_read_only(self, error: BaseException) -> bool:
        """Whether the server refused a write because it is not, or no longer, the primary."""
        return False

    @contextmanager
    def writing(self, connection: Connection) -> Iterator[None]:
        """Wraps a transaction that writes, up to and including its commit."""
        yield

    @property
    def writes_without_a_transaction(self) -> bool:
        """Whether a write is as safe and as bounded in time outside `writing`, where it commits by itself."""
        return False

    def hold_next(self, connection: Connection) -> None:  # noqa: B027
        """Nobody reads the next statement's result, so it may wait for the one after it."""

    def announce(self, connection: Connection) -> None:  # noqa: B027
        """Tell those who `listen`, at the commit, that a run is ready."""

    def listen(self, engine: Engine) -> Generator[bool, None, None] | None:
        """Yields every second or sooner, and whether something was announced. None if the server cannot tell us.

        It ends with its connection, or at once where announcements would not get through.
        """
        return None

    def is_sharded(self, connection: Connection) -> bool:
        return False

    def try_guard(self, connection: Connection, subject: int, number: int) -> bool:
        """False if another transaction is doing the same work. This only saves effort: row locks ensure safety."""
        return True

    def explain(self, error: BaseException) -> str:
        return " ".join(str(error).split())

    def _server_engine(self, connect: Callable[..., Any], connections: int, timeout: int, **options: Any) -> Engine:
        """`connect` is given the driver's arguments as the URL has them."""
        engine = create_engine(
            self.url,
            pool_size=connections,
            pool_use_lifo=True,
            pool_timeout=timeout,
            pool_recycle=_RECONNECT_AFTER,
            **options,
        )

        @event.listens_for(engine, "do_connect")
        def open_connection(_dialect: object, _record: object, _args: object, arguments: dict[str, Any]) -> Any:
            return connect(**arguments)

        @event.listens_for(engine, "handle_error")
        def follow_failover(context: ExceptionContext) -> None:
            # The same address may lead to the new primary by now, so all connections are thrown away.
            if self.is_read_only(context.original_exception):
                context.is_disconnect = True

        return engine
