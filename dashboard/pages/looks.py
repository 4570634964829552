"""How each state is shown. Colour never stands alone: a state also has a word, an icon and a shape."""

from typing import NamedTuple

# Shapes are paths from the top left of a cell 10 wide and 20 high. Trouble is tall, and a gap is hollow.
_SHORT = "m1 8h7v11h-7z"
_TALL = "m1 1h7v18h-7zm2.7 3v8h1.6v-8zm0 10v2h1.6v-2z"
_GAP = "m1 1h7v18h-7zm1.3 1.3v15.4h4.4v-15.4z"
_HOLLOW = "m1 8h7v11h-7zm1.2 1.2v8.6h4.6v-8.6z"
_DASH = "m1 16h7v3h-7z"
_BARS = "m1 11h2.5v8h-2.5zm4.5 0h2.5v8h-2.5z"
_SLASH = "m6 8h2l-5 11h-2z"
_ARROW = "m1 8l8 5.5l-8 5.5z"
_DIAMOND = "m4.5 9l4 4.5l-4 4.5l-4-4.5z"
_TICK = "m3.5 11h2v8h-2z"


class Look(NamedTuple):
    word: str
    tone: str  # a class of base.css
    icon: str  # a symbol of icons.html
    shape: str = ""


_LOOKS = {
    "queued": Look("Queued", "live", "clock", _DIAMOND),
    "running": Look("Running", "live", "play", _ARROW),
    "succeeded": Look("Succeeded", "good", "check", _SHORT),
    "failed": Look("Failed", "bad", "cross", _TALL),
    "timed_out": Look("Timed out", "bad", "cross", _TALL),
    "interrupted": Look("Interrupted", "bad", "cross", _TALL),
    "lost": Look("Lost", "bad", "cross", _TALL),
    "missed": Look("Missed", "bad", "gap", _GAP),
    "overdue": Look("Overdue", "bad", "gap", _GAP),
    "cancelled": Look("Cancelled", "quiet", "stop", _SLASH),
    "skipped": Look("Skipped", "warn", "skip", _DASH),
    "paused": Look("Paused", "quiet", "pause", _BARS),
    "shadow": Look("Shadow", "quiet", "shadow", _HOLLOW),
    "due": Look("Due", "quiet", "clock", _TICK),
    # The health of a job.
    "failing": Look("Failing", "bad", "cross"),
    "skipping": Look("Skipping", "warn", "skip"),
    "ok": Look("OK", "good", "check"),
    "new": Look("Not run yet", "quiet", "clock"),
    "retired": Look("Retired", "quiet", "stop"),
}


def look(state: str, cause: str | None = None) -> Look:
    """A skip that someone asked for is no trouble, and looks it. A newer release may know more states."""
    if state == "skipped" and cause in ("shadow", "paused"):
        state = cause
    return _LOOKS.get(state) or Look(state, "quiet", "clock", _DASH)
