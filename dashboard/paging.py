"""Pages of a long list, and the words that it is searched for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.core import paginator
from django.db.models import QuerySet
from django.http import HttpRequest

SIZE = 50


class Page(NamedTuple):
    rows: list[Any]
    is_first: bool
    onward: int | None  # what `after` must be for the next page


def page_of(request: HttpRequest, rows: QuerySet[Any], order: str, size: int = SIZE) -> Page:
    """By the number of a row, so that the last page costs what the first does.

    `order` is a unique whole-number column, with a minus sign for newest first.
    """
    column, after = order.lstrip("-"), request.GET.get("after", "")
    is_first = not (after.isdecimal() and len(after) < 19)
    if not is_first:
        rows = rows.filter(**{f"{column}__{'gt' if order == column else 'lt'}": int(after)})
    found = list(rows.order_by(order)[: size + 1])
    onward = getattr(found[size - 1], column) if len(found) > size else None
    return Page(found[:size], is_first, onward)


def numbered_page(request: HttpRequest, items: Sequence[Any], size: int = SIZE) -> Sequence[Any]:
    """Of a list that is in memory."""
    return paginator.Paginator(items, size).get_page(request.GET.get("page"))


def searched_for(request: HttpRequest) -> str:
    """Without NUL, which PostgreSQL refuses."""
    return request.GET.get("q", "").replace("\0", "").strip()
