"""An open transaction, with the batched writes that make bursts fast."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, TypeVar

from sqlalchemy import Connection, CursorResult, Executable, Table

from conductor.clock import Clock
from conductor.runs.rewinds import Memory
from conductor.store.dialects.base import Dialect

T = TypeVar("T")

PAGE = 5000  # the most rows that any statement asks for; Vitess refuses more than 10,000
_ROWS_PER_UPDATE = 128  # the server walks a CASE once for each row, so its cost grows with the square


def chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Transaction:
    def __init__(self, connection: Connection, dialect: Dialect, clock: Clock, memory: Memory) -> None:
        self.connection = connection
        self.dialect = dialect
        self.now = clock.now
        self.memory = memory
        self.after_commit: list[Callable[[], None]] = []  # for counting: a transaction may be run twice
        self._has_announced = False
        self._mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
        self._quote = connection.dialect.identifier_preparer.quote

    def announce(self) -> None:
        """A run is ready. This only saves time: workers that read the table also look by themselves."""
        if not self._has_announced:
            self._has_announced = True
            self.dialect.announce(self.connection)

    def execute(
        self, statement: Executable, parameters: Mapping[str, Any] | None = None
    ) -> "CursorResult[*tuple[Any, ...]]":
        return self.connection.execute(statement, parameters)

    def execute_with_next(self, statement: Executable, parameters: Mapping[str, Any]) -> None:
        """Saves a round trip where the database allows it. An error may then be raised by the next statement."""
        self.dialect.hold_next(self.connection)
        self.connection.execute(statement, parameters)

    def insert(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        self._insert(table, rows)

    def insert_new(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Rows whose key exists are passed over."""
        self._insert(table, rows, only_new=True)

    def update_each(
        self,
        table: Table,
        changes: Mapping[str, Mapping[str, Any]],
        where: Mapping[str, Any] | None = None,
        with_next: bool = False,
    ) -> None:
        """Give rows different values in few statements. `changes` is keyed by the table's first column.

        `with_next` is as in `execute_with_next`.
        """
        alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for key, values in changes.items():
            if values:
                alike[tuple(values)].append(key)
        for columns, keys in alike.items():
            for chunk in chunks(sorted(keys), _ROWS_PER_UPDATE):
                if with_next:
                    self.dialect.hold_next(self.connection)
                self._update(table, columns, chunk, changes, where or {})

    # The two below write their own SQL: SQLAlchemy's work for each value would cost more than the server's.
    # Only our own names go into the text.

    def _insert(self, table: Table, rows: Sequence[Mapping[str, Any]], only_new: bool = False) -> None:
        if not rows:
            return
        columns = {name: list(map(itemgetter(name), rows)) for name in rows[0]}
        # Spelling out values is most of a large insert's cost, so columns that are NULL throughout are left out.
        given = {name: values for name, values in columns.items() if values.count(None) < len(rows)}
        names = ", ".join(self._quote(table.columns[name].name) for name in given)
        sql = f"INSERT INTO {self._quote(table.name)} ({names}) VALUES ({', '.join([self._mark] * len(given))})"
        if only_new:
            sql += " " + self.dialect.unless_it_exists(table, self._quote)
        self.connection.exec_driver_sql(sql, list(zip(*given.values(), strict=True)))

    def _update(
        self,
        table: Table,
        columns: Sequence[str],
        keys: Sequence[str],
        changes: Mapping[str, Mapping[str, Any]],
        where: Mapping[str, Any],
    ) -> None:
        """One statement for all the keys, since drivers never batch UPDATEs."""
        mark, quote = self._mark, self._quote
        first = quote(table.columns[0].name)
        assignments: list[str] = []
        parameters: list[Any] = []
        for column in columns:
            values = [changes[key][column] for key in keys]
            name = quote(table.columns[column].name)
            if values.count(values[0]) == len(values):
                assignments.append(f"{name} = {mark}")
                parameters.append(values[0])
            else:
                assignments.append(f"{name} = CASE {first}{f' WHEN {mark} THEN {mark}' * len(keys)} END")
                parameters += [item for pair in zip(keys, values, strict=True) for item in pair]
        # COALESCE hides the other columns' indexes. Statistics lag behind a burst, so a planner would prefer them.
        tested = [
            quote(name) if name in table.primary_key.columns else f"COALESCE({quote(name)}, '')" for name in where
        ]
        conditions = [f"{first} IN ({', '.join([mark] * len(keys))})", *(f"{each} = {mark}" for each in tested)]
        self.connection.exec_driver_sql(
            f"UPDATE {quote(table.name)} SET {', '.join(assignments)} WHERE {' AND '.join(conditions)}",
            (*parameters, *keys, *where.values()),
        )
