"""All that differs between the databases."""

from conductor.store.dialects.base import Dialect
from conductor.store.dialects.mysql import MySQL
from conductor.store.dialects.postgresql import PostgreSQL
from conductor.store.dialects.sqlite import SQLite
from conductor.store.dialects.urls import FORMS, parse_url, wrong

_SCHEMES: dict[str, type[Dialect]] = {
    "sqlite": SQLite,
    "mysql": MySQL,
    "mariadb": MySQL,
    "postgresql": PostgreSQL,
    "postgres": PostgreSQL,
}


def dialect_for(text: str) -> Dialect:
    url = parse_url(text)
    scheme = url.get_backend_name()
    if scheme not in _SCHEMES:
        raise wrong(f"{scheme[:40]}:// is not a database that works here; write {FORMS}")
    return _SCHEMES[scheme](url)
