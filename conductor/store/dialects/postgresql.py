"""PostgreSQL through psycopg 3. Nothing is kept in a pooled session, so PgBouncer may pool by transaction."""

import os
import ssl
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Engine
from sqlalchemy.exc import ArgumentError, DBAPIError

from conductor.errors import UsageError
from conductor.store.dialects import tls
from conductor.store.dialects.base import CONNECT_TIMEOUT, Dialect, server_timeouts
from conductor.store.dialects.urls import check_parameters, wrong

_RACES = ("40001", "40P01", "55P03")  # serialization failure, deadlock, lock timeout
_CHANNEL = "conductor_ready"
_READ_ONLY = "25006"
_LIBPQ_PARAMETERS = ("host", "port", "target_session_attrs", "application_name", "options", "channel_binding")


class PostgreSQL(Dialect):
    driver = "postgresql+psycopg"
    skips_locked = True

    def __init__(self, url: URL) -> None:
        check_parameters(url, (*tls.PARAMETERS, *_LIBPQ_PARAMETERS), repeatable=("host",))
        self._tls = tls.read_tls(url)
        self._begin = "BEGIN"
        super().__init__(url)

    def create_engine(self, connections: int, timeout: int) -> Engine:
        try:
            from conductor.store.dialects.psycopg_connection import BoundedConnection
        except ImportError:
            raise UsageError("PostgreSQL needs its driver: install cron-conductor with the extra [postgres]") from None

        idle, lock_wait = server_timeouts(timeout)
        # One round trip opens the transaction and sets its timeouts. SET LOCAL leaves nothing in a pooled session.
        self._begin = (
            f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '{idle}s';"
            f" SET LOCAL lock_timeout = '{lock_wait}s'; SET LOCAL statement_timeout = '{timeout + 1}s'"
        )
        # Reads open no transaction: that saves two round trips, and a frozen reader ties up no pooled connection.
        settings: dict[str, Any] = {"autocommit": True, "prepare_threshold": None, "client_encoding": "utf8"}
        settings |= {"connect_timeout": CONNECT_TIMEOUT, **self._tls_settings()}

        def connect(**given: Any) -> Any:
            connection = BoundedConnection.connect(**given | settings)
            connection.patience = timeout
            return connection

        try:
            return self._server_engine(connect, connections, timeout)
        except ArgumentError:
            raise wrong("write several servers as ?host=HOST:PORT&host=HOST:PORT") from None

    def _tls_settings(self) -> dict[str, Any]:
        if not self._tls.is_verified:
            return {}
        self._tls.context()  # so that a file that cannot be read is reported now
        # The OpenSSL inside psycopg's wheel does not know where this system keeps its authorities.
        trusted = os.environ.get("PGSSLROOTCERT") or ssl.get_default_verify_paths().cafile or "system"
        mode = "verify-ca" if self._tls.mode == tls.CA_ONLY else "verify-full"
        return {"sslmode": mode, "sslrootcert": self._tls.authority or trusted, "sslkey": self._tls.key}

    def read_time(self, connection: Connection) -> float:
        return float(connection.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())").scalar_one())

    def lost_a_race(self, error: DBAPIError) -> bool:
        return getattr(error.orig, "sqlstate", None) in _RACES

    def is_read_only(self, error: BaseException) -> bool:
        return getattr(error, "sqlstate", None) == _READ_ONLY

    @contextmanager
    def writing(self, connection: Connection) -> Iterator[None]:
        connection.exec_driver_sql(self._begin)
        yield

    def announce(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"NOTIFY {_CHANNEL}")

    def listen(self, engine: Engine) -> Generator[bool, None, None]:
        from conductor.store.dialects.psycopg_connection import notifications

        return notifications(engine, _CHANNEL)

    def try_guard(self, connection: Connection, subject: int, number: int) -> bool:
        return bool(connection.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({subject:d}, {number:d})").scalar())

    def explain(self, error: BaseException) -> str:
        # Only the primary message: the details quote the statement or the row, which may hold a crontab's variables.
        primary = getattr(getattr(error, "diag", None), "message_primary", None)
        return primary or tls.with_advice(super().explain(error))
