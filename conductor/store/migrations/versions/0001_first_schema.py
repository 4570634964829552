"""The first schema."""

from conductor.store.migrations.steps import create_index, create_table
from conductor.store.tables import metadata

revision = "0001"
down_revision = None


def upgrade() -> None:
    for table in metadata.tables.values():
        create_table(table.name, *(column._copy() for column in table.columns))
        for index in table.indexes:
            create_index(str(index.name), table.name, *(column.name for column in index.columns), unique=index.unique)
