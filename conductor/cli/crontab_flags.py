"""How to read crontabs: the flags that `check`, `up` and `scheduler` share."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from conductor.cli.flags import setting
from conductor.errors import UsageError

if TYPE_CHECKING:
    from conductor.crontab.model import Format, ReadSettings

PathsArgument = Annotated[
    list[str], typer.Argument(metavar="PATH...", help="Crontab files, or folders of them.", show_default=False)
]
TimezoneFlag = Annotated[
    str | None,
    setting("--timezone", "The zone of jobs that name none. By default this machine's.", metavar="ZONE"),
]
FormatFlag = Annotated[
    str | None,
    setting(
        "--format", "user, or system if jobs have a user column. By default told from each file.", metavar="FORMAT"
    ),
]
DefaultsFlag = Annotated[
    list[str] | None,
    setting("--default", "An option for every job, such as timeout=1h. May be repeated.", metavar="KEY=VALUE"),
]
_FORMATS: "dict[str, Format]" = {"user": "user", "system": "system"}


def _machine_zone() -> str:
    import warnings

    import tzlocal

    from conductor.crontab.zones import load_zone

    try:
        with warnings.catch_warnings(action="ignore"):  # a container with no zone at all is in UTC, and that is fine
            name = tzlocal.get_localzone_name()
            if not name and tzlocal.get_localzone().key not in (None, "UTC"):
                name = _zone_of_copied_file()
        return load_zone(name or "UTC").key
    except (LookupError, ValueError, OSError):
        where = "the TZ variable" if os.environ.get("TZ") else "this machine's settings"
        raise UsageError(f"cannot tell the time zone from {where}; pass one, like --timezone Europe/Berlin") from None


def _zone_of_copied_file() -> str:
    """/etc/localtime may be a copy, as in a container that mounts the host's, and then only its content tells."""
    import zoneinfo
    from pathlib import Path

    wanted = Path("/etc/localtime").read_bytes()
    for name in ("UTC", *sorted(zoneinfo.available_timezones() - {"localtime"})):
        if any(path.is_file() and path.read_bytes() == wanted for path in (Path(d, name) for d in zoneinfo.TZPATH)):
            return name
    raise LookupError


def read_settings(
    timezone: str | None,
    format: str | None,
    defaults: Sequence[str] | None,
    *,
    shadow: bool = False,
    has_boot: bool = True,
    has_smtp: bool = False,
) -> "ReadSettings":
    from conductor.crontab.model import ReadSettings
    from conductor.crontab.options import read_pairs, resolve
    from conductor.crontab.zones import load_zone

    if format and format not in _FORMATS:
        raise UsageError(f"--format: {format!r} is neither user nor system")
    pairs = []
    for default in defaults or ():
        key, equals, value = default.partition("=")
        if not equals:
            raise UsageError(f"--default: {default!r} is not KEY=VALUE; write it like timeout=1h")
        pairs.append((key, value))
    try:
        zone = load_zone(timezone).key if timezone else None
    except ValueError as error:
        raise UsageError(f"--timezone: {error}") from None
    try:
        values = read_pairs(pairs, defaults=True)
        zone = zone or values.get("timezone") or _machine_zone()
        resolve(tuple(({"timezone": zone} | values).items()))
    except ValueError as error:
        raise UsageError(f"--default: {error}") from None
    return ReadSettings(zone, _FORMATS.get(format or ""), tuple(pairs), shadow, has_boot, has_smtp)
