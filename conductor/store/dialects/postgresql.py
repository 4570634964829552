"""PostgreSQL through psycopg 3. Nothing is kept in the session, so PgBouncer may pool by transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Engine, Insert, Table, create_engine
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import DBAPIError

from conductor.errors import UsageError
from conductor.store.dialects.base import CONNECT_TIMEOUT, IDLE_TIMEOUT, LOCK_TIMEOUT, Dialect

_RACES = ("40001", "40P01", "55P03")  # serialization failure, deadlock, lock timeout


class PostgreSQL(Dialect):
    driver = "postgresql+psycopg"
    skips_locked = True

    def create_engine(self, connections: int, timeout: int) -> Engine:
        try:
            return create_engine(
                self.url,
                pool_size=connections,
                pool_use_lifo=True,
                pool_timeout=timeout,
                connect_args={
                    "connect_timeout": CONNECT_TIMEOUT,
                    "tcp_user_timeout": timeout * 1000,
                    "prepare_threshold": None,
                },
            )
        except ImportError:
            raise UsageError("PostgreSQL needs its driver: install cron-conductor with the extra [postgres]") from None

    def insert_new(self, table: Table) -> Insert:
        return insert(table).on_conflict_do_nothing(index_elements=list(table.primary_key))

    def read_time(self, connection: Connection) -> float:
        return float(connection.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())").scalar_one())

    def lost_a_race(self, error: DBAPIError) -> bool:
        return getattr(error.orig, "sqlstate", None) in _RACES

    @contextmanager
    def writing(self, connection: Connection) -> Iterator[None]:
        connection.exec_driver_sql(
            f"SELECT set_config('idle_in_transaction_session_timeout', '{IDLE_TIMEOUT}s', true),"
            f" set_config('lock_timeout', '{LOCK_TIMEOUT}s', true)"
        )
        yield

    def try_guard(self, connection: Connection, subject: int, number: int) -> bool:
        return bool(connection.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({subject:d}, {number:d})").scalar())
