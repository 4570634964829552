"""Stored values as people read them."""

import re
from dataclasses import fields

from conductor.crontab.command import input_starts_at
from conductor.crontab.text import mask_passwords, printable, readable
from conductor.definition import Definition, Options
from conductor.runs.records import Pause
from conductor.times import SECOND, format_duration, format_time
from conductor.views.shapes import PauseView

_DURATIONS = {"timeout", "backoff", "deadline", "jitter", "warn_after"}
_INSTANTS = {"start": "from", "end": "until"}
_QUOTED = r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|\\."""
_TARGET = rf"(?:{_QUOTED}|\$\([^)]*+\)|`[^`]*+`|[^\s;&|<>()])++"
# Quoted text is matched first, so that a > inside it is passed over. `>&2` only moves output between our streams.
_REDIRECTION = re.compile(
    rf"{_QUOTED}|(?:>>?+|>\||>&(?![\d-]))\s*+(?P<file>{_TARGET})"
    r"|(?<!\|)\|&?\s*+(?:/\S*/)?(?P<program>logger|systemd-cat|mailx?|sendmail)\b"
)
_STILL_OURS = {"/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2"}
_ESCAPES = re.compile(r"\x1b\[[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)")


def time_or_none(instant: int | None) -> str | None:
    return None if instant is None else format_time(instant)


def roughly(length: int) -> str:
    """The two largest units, from seconds up."""
    return " ".join(re.findall(r"\d+\D+", format_duration(max(length, 0) // SECOND * SECOND))[:2])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def pause_view(pause: Pause) -> PauseView:
    return {"since": format_time(pause.start), "until": time_or_none(pause.end), "by": pause.actor, "note": pause.note}


def shown_command(definition: Definition) -> str:
    return mask_passwords(readable(definition.command))


def written_options(options: Options) -> dict[str, str]:
    """Those that differ from the defaults, as a `# conductor:` comment has them."""
    written = {}
    for field in fields(options):
        if (value := getattr(options, field.name)) == field.default:
            continue
        if field.name in _INSTANTS:
            text = format_time(value)
        elif field.name in _DURATIONS:
            text = format_duration(value)
        else:
            text = ",".join(map(str, value)) if isinstance(value, tuple) else "true" if value is True else str(value)
        written[_INSTANTS.get(field.name, field.name.replace("_", "-"))] = text
    return written


def redirect_of(definition: Definition) -> str | None:
    """Where the command sends output that we therefore never see, such as `/dev/null`."""
    command = shown_command(definition)[:8192]
    if definition.options.dialect != "container":
        command = command[: input_starts_at(command)]
    targets = (match["file"] or match["program"] for match in _REDIRECTION.finditer(command))
    places = dict.fromkeys(target for target in targets if target and target not in _STILL_OURS)
    return printable(" and ".join(places))[:300] or None


def last_lines(output: bytes, most: int = 5) -> list[str]:
    """As a terminal would have left them: without colours, and with only the last state of a progress bar."""
    text = _ESCAPES.sub("", readable(output.decode("utf-8", "surrogateescape")))
    lines = [line.rstrip().rpartition("\r")[2] for line in text.split("\n")]
    return [printable(line)[-300:] for line in lines if line.strip()][-most:]
