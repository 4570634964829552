"""Reading a database URL. No message quotes it: where a URL is malformed, any part of it may be the password."""

from collections.abc import Collection
from urllib.parse import parse_qsl

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from conductor.errors import UsageError

FORMS = "sqlite:///FILE, mysql://USER:PASSWORD@HOST:PORT/DATABASE or postgresql://USER:PASSWORD@HOST:PORT/DATABASE"


def wrong(problem: str) -> UsageError:
    return UsageError(f"--database: {problem}")


def parse_url(text: str) -> URL:
    text = text.strip()
    if not text.isprintable():
        raise wrong("the URL holds a line break or another character that cannot be printed")
    # A user name may hold an @, so they are counted from where the password starts.
    if not text.startswith("sqlite") and text.partition("://")[2].partition(":")[2].count("@") > 1:
        raise wrong("write an @ in the password or in a parameter as %40")
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise wrong(f"this is not a database URL; write {FORMS}") from None
    # SQLAlchemy drops a parameter that has no value, and `?sslmode` must not quietly mean no TLS.
    query = text.rpartition("@")[2].partition("?")[2]
    if not all(value and value.isprintable() for _, value in parse_qsl(query, keep_blank_values=True)):
        raise wrong("each parameter of the URL needs a value: NAME=VALUE")
    if not all(part.isprintable() for part in (url.username, url.password, url.database) if part):
        raise wrong("the URL encodes a character that cannot be printed; write a % in the password as %25")
    if url.port is not None and not 0 < url.port < 65536:
        raise wrong("the port is not between 1 and 65535")
    try:
        for host in ",".join([url.host or "", *url.normalized_query.get("host", ())]).split(","):
            if not host.startswith("/"):  # the folder of a Unix socket
                host.encode("idna")
    except UnicodeError:
        raise wrong("the host is not a valid name or address") from None
    return url


def check_parameters(url: URL, known: Collection[str], repeatable: Collection[str] = ()) -> None:
    for name, value in url.query.items():
        if name not in known:
            takes = f"only {', '.join(sorted(known))}" if known else "none"
            raise wrong(f"unknown parameter {name[:40]!r}; a {url.get_backend_name()} URL takes {takes}")
        if not isinstance(value, str) and name not in repeatable:
            raise wrong(f"the parameter {name} is given twice")
