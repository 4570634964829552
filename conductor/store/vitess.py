"""What a sharded Vitess keyspace needs: the VSchema, and DDL that it accepts."""

import re
from typing import Any

from conductor.store.migrate import VERSION
from conductor.store.tables import metadata

_VINDEX = "xxhash"
_NEW_REVISION = re.compile(r"^UPDATE alembic_version SET version_num=('\w+') WHERE [\w.]+ = ('\w+');$", re.MULTILINE)


def sharding_columns() -> dict[str, str]:
    """For each table, the column that decides a row's shard: the first of its key, so the job id where it has one."""
    columns = {name: next(iter(table.primary_key)).name for name, table in sorted(metadata.tables.items())}
    return columns | {VERSION.name: VERSION.c.version_num.name}


def vschema() -> dict[str, Any]:
    return {
        "sharded": True,
        "vindexes": {_VINDEX: {"type": "xxhash"}},
        "tables": {
            table: {"column_vindexes": [{"column": column, "name": _VINDEX}]}
            for table, column in sharding_columns().items()
        },
    }


def for_vitess(script: str) -> str:
    """Alembic notes a new revision with an UPDATE, and Vitess lets nobody update a sharding column."""
    replacement = (
        r"INSERT INTO alembic_version (version_num) VALUES (\1);\nDELETE FROM alembic_version WHERE version_num = \2;"
    )
    return _NEW_REVISION.sub(replacement, script)
