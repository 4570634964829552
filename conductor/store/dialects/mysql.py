"""MySQL, MariaDB and Vitess, through PyMySQL."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, event
from sqlalchemy.exc import DBAPIError, DisconnectionError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from conductor.store.dialects import tls
from conductor.store.dialects.base import CONNECT_TIMEOUT, IDLE_TIMEOUT, Dialect, server_timeouts
from conductor.store.dialects.urls import check_parameters, wrong

_RACES = (1203, 1205, 1213)  # a Vitess tablet has no transaction free, lock wait timeout, deadlock
_READ_ONLY = (1290, 1792, 1836)  # by a server option, by the transaction's mode, by InnoDB's
_CANNOT_CONNECT = 2003
_NO_SUCH_TABLE = 1146
_NO_SUCH_VARIABLE = 1193
_MULTI_STATEMENTS = 1 << 16  # a capability: several statements may share a round trip. Not used with Vitess
_NOT_IN_VSCHEMA = re.compile(r"table \S+ not found")
# By default a tablet has 20 transactions for all its clients, so one process must not be able to take them all.
VITESS_WRITERS = 8
_TIME = "SELECT UTC_TIMESTAMP(6)"
# Each vtgate would answer that from its own clock. A key sends it to one shard, and COUNT makes it one row.
_TIME_OF_ONE_SHARD = f"{_TIME}, COUNT(*) FROM controls WHERE name = 'mark'"


class MySQL(Dialect):
    driver = "mysql+pymysql"
    has_transactional_ddl = False

    def __init__(self, url: URL) -> None:
        if not url.database:
            raise wrong("the URL names no database; write mysql://USER:PASSWORD@HOST/DATABASE")
        check_parameters(url, (*tls.PARAMETERS, "unix_socket", "charset"))
        if url.query.get("charset", "utf8mb4") != "utf8mb4":
            raise wrong("the charset is always utf8mb4")
        self._tls = tls.read_tls(url)
        super().__init__(url.difference_update_query(tls.PARAMETERS))
        self._is_vitess: bool | None = None  # known from the first connection on
        self._writers = threading.BoundedSemaphore(VITESS_WRITERS)
        self._timeout = 0

    def create_engine(self, connections: int, timeout: int) -> Engine:
        self._timeout = timeout
        settings = {
            "charset": "utf8mb4",
            "password": (self.url.password or "").encode(),  # the driver would use Latin-1
            "connect_timeout": CONNECT_TIMEOUT,
            "read_timeout": timeout,
            "write_timeout": timeout,
            # Only `writing` opens a transaction. On Vitess, one that reads would hold a connection of each shard.
            "autocommit": True,
            "ssl_disabled": self._tls.mode == "disable",
        }
        certificates = tls.Renewing(self._tls)

        def connect(**given: Any) -> Any:
            flags = given["client_flag"] | (0 if self._is_vitess else _MULTI_STATEMENTS)
            return self._set_up(_connect(given | settings | {"ssl": certificates.context(), "client_flag": flags}))

        engine = self._server_engine(connect, connections, timeout)

        @event.listens_for(engine, "checkin")
        def note_use(_connection: object, record: Any) -> None:
            record.info["used"] = time.monotonic()

        @event.listens_for(engine, "checkout")
        def replace_idle(_connection: object, record: Any, _proxy: object) -> None:
            if time.monotonic() - record.info.get("used", float("inf")) > IDLE_TIMEOUT - 2:
                raise DisconnectionError("the server is about to drop this connection")

        return engine

    def _set_up(self, connection: Any) -> Any:
        idle, lock_wait = server_timeouts(self._timeout)
        with connection.cursor() as cursor:
            if self._is_vitess is None:
                self._is_vitess = _is_vtgate(cursor)
            if self._is_vitess:
                # A vtgate can be told to drop settings silently, and the store is wrong under REPEATABLE READ.
                cursor.execute("SET enable_system_settings=1")
            cursor.execute(f"SET wait_timeout={idle}, innodb_lock_wait_timeout={lock_wait}")
            cursor.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
        return connection

    @contextmanager
    def writing(self, connection: Connection) -> Iterator[None]:
        with ExitStack() as turn:
            if self._is_vitess:
                if not self._writers.acquire(timeout=self._timeout):
                    raise PoolTimeoutError
                turn.callback(self._writers.release)
            driver: Any = connection.connection.dbapi_connection
            driver.in_transaction = True
            if self._is_vitess:
                connection.exec_driver_sql("BEGIN")
            else:
                driver.hold("BEGIN")
            try:
                yield
            except Exception:
                connection.rollback()  # before the next writer has its turn
                raise

    @property
    def writes_without_a_transaction(self) -> bool:
        return self._is_vitess is False  # there each write takes its turn

    def hold_next(self, connection: Connection) -> None:
        driver: Any = connection.connection.dbapi_connection
        driver.holds_next = driver.in_transaction and not self._is_vitess

    def is_sharded(self, connection: Connection) -> bool:
        if not self._is_vitess:
            return False
        keyspace = (self.url.database or "").partition("@")[0]
        rows = connection.exec_driver_sql("SHOW VSCHEMA KEYSPACES")
        return any((name, sharded) == (keyspace, "true") for name, sharded, *_ in rows)

    def unless_it_exists(self, table: Table, quote: Callable[[str], str]) -> str:
        # INSERT IGNORE would also hide truncation. Vitess forbids assigning to the leading key column.
        last = quote(list(table.columns)[-1].name)
        return f"ON DUPLICATE KEY UPDATE {last} = {quote(table.name)}.{last}"

    def read_time(self, connection: Connection) -> float:
        try:
            moment = connection.exec_driver_sql(_TIME_OF_ONE_SHARD if self._is_vitess else _TIME).scalar_one()
        except DBAPIError as error:
            if _code(error.orig) != _NO_SUCH_TABLE:
                raise
            moment = connection.exec_driver_sql(_TIME).scalar_one()  # with no schema yet, nothing depends on it
        return float(moment.replace(tzinfo=UTC).timestamp())

    def lost_a_race(self, error: DBAPIError) -> bool:
        return _code(error.orig) in _RACES

    def is_read_only(self, error: BaseException) -> bool:
        return _code(error) in _READ_ONLY

    def explain(self, error: BaseException) -> str:
        if len(error.args) != 2:
            return super().explain(error)
        # Vitess appends the statement and its values, which may hold a crontab's variables.
        message = " ".join(str(error.args[1]).partition(": Sql: ")[0].split())
        if self._is_vitess and _NOT_IN_VSCHEMA.fullmatch(message):
            message += "; give the keyspace the VSchema that `conductor db vschema` prints"
        return tls.with_advice(f"{message} (error {error.args[0]})")


def _code(error: BaseException | None) -> object:
    return error.args[0] if error is not None and error.args else None


def _is_vtgate(cursor: Any) -> bool:
    """By a variable that only Vitess has: the version that it announces is a setting."""
    import pymysql

    try:
        cursor.execute("SELECT @@transaction_mode")
    except pymysql.Error as error:
        if _code(error) != _NO_SUCH_VARIABLE:
            raise
        return False
    return True


def _connect(arguments: dict[str, Any]) -> Any:
    import pymysql

    from conductor.store.dialects.pymysql_connection import QuickConnection

    try:
        return QuickConnection(**arguments)
    except pymysql.OperationalError:
        raise
    except Exception as error:  # the driver trips in many ways over a greeting that is not MySQL's
        if isinstance(error, pymysql.Error) and isinstance(_code(error), int):
            raise
        raise pymysql.OperationalError(_CANNOT_CONNECT, f"the server does not answer as MySQL does: {error}") from error
