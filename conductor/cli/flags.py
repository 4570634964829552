"""Flags that several commands share. Every setting is also a CONDUCTOR_* variable."""

from typing import Annotated, Any

import typer

from conductor.times import parse_duration

DEFAULT_DATABASE = "sqlite:///.conductor/conductor.db"


def setting(flag: str, help: str, **more: Any) -> Any:
    """An option that its CONDUCTOR_* variable can also set."""
    variable = "CONDUCTOR_" + flag.split("/")[0].removeprefix("--").replace("-", "_").upper()
    return typer.Option(flag, envvar=variable, help=help, **more)


def duration(text: str) -> int:
    """Parses a flag into milliseconds."""
    try:
        return parse_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


DatabaseFlag = Annotated[str, setting("--database", "A sqlite://, mysql:// or postgresql:// URL.", metavar="URL")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
