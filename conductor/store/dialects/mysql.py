"""MySQL, MariaDB and Vitess, through PyMySQL."""

import time
from datetime import UTC
from typing import Any

from sqlalchemy import URL, Connection, Engine, Insert, Table, create_engine, event
from sqlalchemy.dialects.mysql import insert
from sqlalchemy.exc import DBAPIError, DisconnectionError

from conductor.errors import UsageError
from conductor.store.dialects.base import CONNECT_TIMEOUT, IDLE_TIMEOUT, LOCK_TIMEOUT, Dialect

_LOCK_WAIT_TIMEOUT, _DEADLOCK = 1205, 1213


class MySQL(Dialect):
    driver = "mysql+pymysql"
    has_transactional_ddl = False

    def __init__(self, url: URL) -> None:
        if not url.database:
            raise UsageError("--database: the URL names no database; write mysql://USER:PASSWORD@HOST/DATABASE")
        super().__init__(url)

    def create_engine(self, connections: int, timeout: int) -> Engine:
        # Whoever migrates holds a lock on an idle connection for as long as its statements take.
        idle, lock_wait = (IDLE_TIMEOUT, LOCK_TIMEOUT) if timeout <= IDLE_TIMEOUT else (timeout, timeout)
        engine = create_engine(
            self.url,
            isolation_level="READ COMMITTED",
            pool_size=connections,
            pool_use_lifo=True,
            pool_timeout=timeout,
            connect_args={
                "charset": "utf8mb4",
                "connect_timeout": CONNECT_TIMEOUT,
                "read_timeout": timeout,
                "write_timeout": timeout,
                "init_command": f"SET wait_timeout={idle}, innodb_lock_wait_timeout={lock_wait}",
            },
        )

        @event.listens_for(engine, "checkin")
        def note_use(_connection: object, record: Any) -> None:
            record.info["used"] = time.monotonic()

        @event.listens_for(engine, "checkout")
        def replace_idle(_connection: object, record: Any, _proxy: object) -> None:
            if time.monotonic() - record.info.get("used", float("inf")) > IDLE_TIMEOUT - 2:
                raise DisconnectionError("the server is about to drop this connection")

        return engine

    def insert_new(self, table: Table) -> Insert:
        # INSERT IGNORE would also hide truncation. Vitess forbids assigning to the leading key column.
        last = list(table.columns)[-1]
        return insert(table).on_duplicate_key_update({last.name: last})

    def read_time(self, connection: Connection) -> float:
        moment = connection.exec_driver_sql("SELECT UTC_TIMESTAMP(6)").scalar_one()
        return float(moment.replace(tzinfo=UTC).timestamp())

    def lost_a_race(self, error: DBAPIError) -> bool:
        return error.orig is not None and error.orig.args[:1] in ((_LOCK_WAIT_TIMEOUT,), (_DEADLOCK,))

    def explain(self, error: BaseException) -> str:
        return f"{error.args[1]} (error {error.args[0]})" if len(error.args) == 2 else super().explain(error)
