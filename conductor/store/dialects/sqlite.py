"""SQLite, for one machine with a local disk."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

from conductor.errors import DatabaseError, UsageError
from conductor.store.dialects.base import LOCK_TIMEOUT, Dialect
from conductor.store.dialects.urls import check_parameters


class SQLite(Dialect):
    driver = "sqlite+pysqlite"
    is_remote = False

    def __init__(self, url: URL) -> None:
        if url.host or url.database in (None, "", ":memory:"):
            raise UsageError("--database: SQLite needs a file: sqlite:///relative.db or sqlite:////absolute/path.db")
        check_parameters(url, ())
        super().__init__(url)
        self.path = Path(url.database or "").absolute()
        # SQLite's own waiting sleeps in steps of up to 100 ms; threads of one process queue here instead.
        self._writer = threading.Lock()

    def __str__(self) -> str:
        return str(self.path)

    def prepare(self) -> None:
        """The file is readable by its owner alone, since it holds the crontabs' variables."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)
        except OSError as error:
            raise UsageError(f"cannot create the database {self.path}: {error.strerror}") from None

    def create_engine(self, connections: int, timeout: int) -> Engine:
        def connect() -> sqlite3.Connection:
            if not self.path.exists():
                raise DatabaseError(
                    f"there is no database at {self.path}; start `conductor up` here, or name one with --database"
                )
            # Each size of batch is another statement, and a large one. Kept by each connection, they fill tens of MB.
            return sqlite3.connect(
                self.path, timeout=LOCK_TIMEOUT, isolation_level=None, check_same_thread=False, cached_statements=0
            )

        engine = create_engine(self.url, creator=connect, pool_size=connections, pool_use_lifo=True)

        @event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _record: object) -> None:
            connection.execute("PRAGMA journal_mode=WAL")
            connection.execute("PRAGMA synchronous=FULL")  # "never twice" rests on a claim surviving a power cut
            # Each connection has a cache of its own, which another's write empties. The system's cache serves them all.
            connection.execute("PRAGMA cache_size=-256")  # KiB

        return engine

    def read_time(self, connection: Connection) -> float:
        return time.time()

    def lost_a_race(self, error: DBAPIError) -> bool:
        return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY

    @contextmanager
    def writing(self, connection: Connection) -> Iterator[None]:
        with self._writer:
            # Take the write lock now. A transaction that read first could not wait for another writer, and would fail.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            try:
                yield
            except BaseException:
                connection.rollback()
                raise
