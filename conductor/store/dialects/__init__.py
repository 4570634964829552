"""All that differs between the databases."""

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from conductor.errors import UsageError
from conductor.redaction import redact
from conductor.store.dialects.base import Dialect
from conductor.store.dialects.mysql import MySQL
from conductor.store.dialects.postgresql import PostgreSQL
from conductor.store.dialects.sqlite import SQLite

_SCHEMES: dict[str, type[Dialect]] = {
    "sqlite": SQLite,
    "mysql": MySQL,
    "mariadb": MySQL,
    "postgresql": PostgreSQL,
    "postgres": PostgreSQL,
}


def dialect_for(text: str) -> Dialect:
    try:
        url: URL | None = make_url(text.strip())
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in _SCHEMES:
        # Text with no scheme cannot be redacted, and might be nothing but a password.
        shown = repr(redact(text)) if "://" in text else "the value"
        raise UsageError(
            f"--database: {shown} is not a database URL that works here; write sqlite:///FILE, "
            "mysql://USER:PASSWORD@HOST:PORT/DATABASE or postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
        )
    if "@" in (url.host or "") + (url.database or "") and url.get_backend_name() != "sqlite":
        raise UsageError("--database: write an @ in the password as %40, and a / as %2F")
    return _SCHEMES[url.get_backend_name()](url)
