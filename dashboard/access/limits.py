"""How large a request may be."""

from collections.abc import Callable
from typing import TypeVar

from flask import current_app, request
from werkzeug.exceptions import RequestEntityTooLarge

View = TypeVar("View", bound=Callable[..., object])

DEFAULT_BODY = 256 * 1024
LARGEST_BODY = 16 * 1024 * 1024  # the server reads no further, whatever the route
LARGEST_HEADERS = 64 * 1024


def body_limit(size: int) -> Callable[[View], View]:
    """Gives one route its own limit, in bytes."""
    if size > LARGEST_BODY:
        raise ValueError(f"no route can take more than {LARGEST_BODY} bytes")

    def mark(view: View) -> View:
        view.__dict__["body_limit"] = size
        return view

    return mark


def limit_body() -> None:
    size = getattr(current_app.view_functions.get(request.endpoint or ""), "body_limit", DEFAULT_BODY)
    request.max_content_length = request.max_form_memory_size = size
    if (request.content_length or 0) > size:
        raise RequestEntityTooLarge(f"The request's body is larger than the limit of {size:,} bytes.")
