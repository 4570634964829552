"""Keeps other web pages from acting through a visitor's browser.

There are two defences. Browsers say where a request comes from, which covers the API where there is no login, and
lets curl through. Forms, and whatever a session cookie authorises, also carry a token made from that cookie.
"""

import hmac
import secrets

from flask import g, request
from markupsafe import Markup
from werkzeug.exceptions import Forbidden

from conductor.times import DAY
from dashboard.access import cookies

FIELD = "csrf_token"
HEADER = "X-CSRF-Token"


def csrf_token() -> str:
    """Needs no database, so that an error page can be drawn without one."""
    secret = cookies.read(cookies.SESSION) or cookies.read(cookies.VISITOR) or g.get("visitor")
    if not secret:
        secret = g.visitor = secrets.token_urlsafe(32)
        cookies.write(cookies.VISITOR, secret, 365 * DAY)
    return _token_for(secret)


def csrf_field() -> Markup:
    return Markup('<input type="hidden" name="{}" value="{}">').format(FIELD, csrf_token())


def require_own_origin() -> None:
    # same-site is not enough: it includes every other port of localhost.
    if site := request.headers.get("Sec-Fetch-Site"):
        ours = site in ("same-origin", "none")
    else:
        # Either scheme will do, since an unannounced proxy may have ended TLS.
        host = request.headers.get("Host", "").lower()  # request.host is empty for a name with an underscore
        ours = request.origin in (None, f"http://{host}", f"https://{host}")
    if not ours:
        raise Forbidden("This request came from another site. If a proxy stands in front, set CONDUCTOR_PUBLIC_URL.")


def require_token() -> None:
    secret = cookies.read(cookies.SESSION) or cookies.read(cookies.VISITOR)
    offered = request.headers.get(HEADER) or request.form.get(FIELD, "")
    if not (secret and hmac.compare_digest(offered.encode(), _token_for(secret).encode())):
        raise Forbidden("The CSRF token is missing or out of date. Allow cookies, reload the page and try again.")


def _token_for(secret: str) -> str:
    return hmac.digest(secret.encode(), b"csrf", "sha256").hex()
