"""Time zones, cut into spans in which the clock is not changed."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from zoneinfo import TZPATH, ZoneInfo, available_timezones

from conductor.times import DAY, SECOND

_CHUNK = 128 * DAY


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int  # exclusive; the clock need not change here
    offset: int  # local time minus UTC
    shift: int  # how far the clock was put forward at `start`; negative if it was put back


@lru_cache(maxsize=1024)
def load_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError, ImportError, TypeError, RecursionError):
        raise ValueError(f"{name[:64]!r} is not a time zone; write it like Europe/Berlin or UTC") from None


def zone_with_content(content: bytes, likely: str = "UTC") -> str:
    """/etc/localtime may be a copy, as in a container that mounts the host's. Raises LookupError."""
    known = available_timezones() - {"localtime"}
    for name in sorted(known, key=lambda name: (name != likely, name != "UTC", name)):
        if any(path.is_file() and path.read_bytes() == content for path in (Path(d, name) for d in TZPATH)):
            return name
    raise LookupError


def _offset(zone: ZoneInfo, instant: int) -> int:
    return (datetime.fromtimestamp(instant // SECOND, zone).utcoffset() or timedelta()) // timedelta(milliseconds=1)


@lru_cache(maxsize=8192)
def _spans(zone: ZoneInfo, chunk: int) -> tuple[Span, ...]:
    # zoneinfo does not list a zone's changes, so probe each day and bisect. Beginning a day early catches a repeated
    # hour that reaches into this chunk.
    start, end = chunk * _CHUNK - DAY, (chunk + 1) * _CHUNK
    offset, shift = _offset(zone, start), 0
    spans = []
    for day in range(start, end, DAY):
        before, after = day, day + DAY
        if (changed := _offset(zone, after)) == offset:
            continue
        while after - before > 1:
            middle = (before + after) // 2
            before, after = (middle, after) if _offset(zone, middle) == offset else (before, middle)
        spans.append(Span(start, after, offset, shift))
        start, offset, shift = after, changed, changed - offset
    return (*spans, Span(start, end, offset, shift))


def span_at(zone: ZoneInfo, instant: int) -> Span:
    return next(span for span in _spans(zone, instant // _CHUNK) if instant < span.end)
