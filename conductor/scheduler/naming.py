"""Jobs' names for the log, which a run's row does not have."""

from collections.abc import Collection

from conductor.errors import DatabaseError
from conductor.store.database import Database
from conductor.store.queries.jobs import names_of


def names_for_log(db: Database, owner_ids: Collection[str]) -> dict[str, str]:
    """One read for a whole batch of lines, and none for an empty one."""
    try:
        return names_of(db, owner_ids) if owner_ids else {}
    except DatabaseError:
        return {}  # what has been committed must be logged all the same
