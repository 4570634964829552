"""Bringing a database up to this release's schema."""

from sqlalchemy import inspect

from conductor.errors import DatabaseError
from conductor.store.database import Database
from conductor.store.dialects.sqlite import SQLite
from conductor.store.tables import metadata


def upgrade(db: Database) -> None:
    """Create or migrate the schema. Safe to repeat, and to run from several processes at once."""
    if isinstance(db.dialect, SQLite):
        db.dialect.create_file()
    for tries_left in (2, 1, 0):
        try:
            return db.run(lambda tx: metadata.create_all(tx.connection), write=True)
        except DatabaseError:
            if not tries_left:
                raise
    return None


def is_current(db: Database) -> bool:
    """Whether the schema is this release's or newer."""
    return db.run(lambda tx: set(metadata.tables) <= set(inspect(tx.connection).get_table_names()), write=False)


def require_current(db: Database) -> None:
    if not is_current(db):
        raise DatabaseError(f"the database {db} has no schema yet, or an older one; run `conductor db upgrade`")
