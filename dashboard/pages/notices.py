"""What came of a form, carried to the page that follows it."""

from conductor.times import MINUTE
from dashboard.access import cookies
from dashboard.pages.inputs import is_refresh

_COOKIE = "conductor_notice"


def leave_notice(tone: str, text: str) -> None:
    cookies.write_signed(_COOKIE, [tone, text[:250]], MINUTE)  # as JSON escapes, 250 characters still fit a cookie


def take_notice() -> list[str] | None:
    """Its tone and its text, once. A page that is refreshing itself in another tab leaves it alone."""
    if not cookies.read(_COOKIE) or is_refresh():
        return None
    cookies.remove(_COOKIE)
    notice: list[str] | None = cookies.read_signed(_COOKIE)
    return notice
