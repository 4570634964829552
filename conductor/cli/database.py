"""`conductor db`."""

import typer

from conductor.cli.flags import DEFAULT_DATABASE, DatabaseFlag

db = typer.Typer(help="Migrate the database, or print its schema.", no_args_is_help=True)


@db.command()
def upgrade(database: DatabaseFlag = DEFAULT_DATABASE) -> None:
    """Create the schema, or bring it up to this release. Safe to repeat."""
    from conductor.store import migrate
    from conductor.store.database import Database

    target = Database(database)
    migrate.upgrade(target)
    print(f"The database {target} is up to date.")


def register(app: typer.Typer) -> None:
    app.add_typer(db, name="db")
