"""Continuing a list from the last row that was shown, which unlike an offset costs the same on every page."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, and_, or_


def beyond(columns: Sequence[ColumnElement[Any]], last: Sequence[Any], descending: bool) -> ColumnElement[bool]:
    """Spelt out, because MySQL uses no index for a comparison of row values."""
    pairs = list(zip(columns, last, strict=True))
    steps = [
        and_(*(column == value for column, value in pairs[:depth]), edge < bound if descending else edge > bound)
        for depth, (edge, bound) in enumerate(pairs)
    ]
    return and_(columns[0] <= last[0] if descending else columns[0] >= last[0], or_(*steps))
