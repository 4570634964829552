"""Stored values as people read them."""

import re

from conductor.crontab.command import input_starts_at
from conductor.crontab.text import mask_passwords, printable, readable
from conductor.definition import Definition
from conductor.runs.records import Pause
from conductor.times import SECOND, format_duration, format_time
from conductor.views.shapes import PauseView, RunView

_QUOTED = r"""'[^']*+'|"(?>(?:[^"\\]|\\.)*)"|\\."""
_TARGET = rf"(?>(?:{_QUOTED}|\$\([^)]*+\)|`[^`]*+`|[^\s;&|<>()])+)"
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


def refusal(run: RunView) -> str:
    return f"{run['job']} was not started: {run['reason']}"


def shown_command(definition: Definition) -> str:
    return mask_passwords(readable(definition.command))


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
