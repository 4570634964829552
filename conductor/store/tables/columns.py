"""Column types that behave the same on every database. Instants and durations are BIGINT milliseconds."""

from typing import Any

from sqlalchemy import Column, LargeBinary, MetaData, String, Table, Text
from sqlalchemy.dialects import mysql
from sqlalchemy.schema import SchemaItem
from sqlalchemy.types import TypeEngine

metadata = MetaData()

TABLE_OPTIONS: dict[str, Any] = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
LONG_TEXT = Text().with_variant(mysql.MEDIUMTEXT(), "mysql")
BYTES = LargeBinary().with_variant(mysql.MEDIUMBLOB(), "mysql")


def code(length: int) -> TypeEngine[str]:
    """ASCII that we make, compared byte by byte. MySQL refuses to compare it with other text: check input first."""
    return words(length).with_variant(mysql.VARCHAR(length, charset="ascii", collation="ascii_bin"), "mysql")


def words(length: int) -> TypeEngine[str]:
    """Any text, compared byte by byte."""
    return String(length).with_variant(String(length, collation="C"), "postgresql")


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def key(name: str, kind: Any) -> Column[Any]:
    """Part of the primary key."""
    return Column(name, kind, primary_key=True, autoincrement=False)


def table(name: str, *items: SchemaItem) -> Table:
    return Table(name, metadata, *items, **TABLE_OPTIONS)
