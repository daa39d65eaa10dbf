"""What every view shares: its caller, body, idempotency key, answer and pages."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from django.db import Error
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from pydantic_core import to_json
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.views import APIView

from trials.access import Actor
from trials.api import errors
from trials.api.authentication import actor_of
from trials.api.bodies import read_json
from trials.problems import Problem, invalid
from trials.record.receipts import Once
from trials.services import keys

MOST_IN_A_PAGE = 10_000
_AT_ONCE = 1000


def answer(data: object, status: int = 200) -> HttpResponse:
    # The line's end is for whoever reads it in a terminal.
    return HttpResponse(to_json(data) + b"\n", status=status, content_type="application/json")


def listing(
    name: str, items: Sequence[object], status: int = 200, **more: object
) -> HttpResponseBase:
    """`{name: items, **more}`. A long one is streamed, since each item can repeat a payload."""
    if len(items) <= _AT_ONCE:
        return answer({name: items, **more}, status)

    def parts() -> Iterator[bytes]:
        before, after = to_json({name: [], **more}).split(b"[]", 1)
        for at in range(0, len(items), _AT_ONCE):
            yield (b"," if at else before + b"[") + to_json(items[at : at + _AT_ONCE])[1:-1]
        yield b"]" + after + b"\n"

    return StreamingHttpResponse(parts(), status=status, content_type="application/json")


class View(APIView):
    checks_key_in_commit = False

    @cached_property
    def actor(self) -> Actor:
        return actor_of(self.request)

    @cached_property
    def body(self) -> Any:
        # `?subject=…` on a POST would otherwise make an allocation for nobody.
        if self.request.META.get("QUERY_STRING"):
            self.no_filters()
        return read_json(self.request._request)

    @property
    def once(self) -> Once | None:
        key = self.request.META.get("HTTP_IDEMPOTENCY_KEY")
        if key is None:
            return None
        if not 0 < len(key) <= 200:
            raise invalid("Idempotency-Key", "It must have 1 to 200 characters.")
        return Once.of(self.actor, key, [self.request.path.rstrip("/"), self.body])

    @property
    def filters(self) -> dict[str, Any]:
        given = self.request.query_params.dict()
        return {name: value for name, value in given.items() if name not in ("cursor", "limit")}

    def no_filters(self) -> None:
        for name in self.filters:
            raise Problem(422, "unknown_field", "This address takes no such parameter.", name)

    def page(
        self,
        rows: QuerySet[Any],
        order: str,
        show: Callable[[list[Any]], Sequence[object]],
        size: int = 100,
    ) -> HttpResponseBase:
        limit = self.request.query_params.get("limit", str(size))
        if not (limit.isdecimal() and len(limit) < 6 and 1 <= int(limit) <= MOST_IN_A_PAGE):
            raise invalid("limit", f"Give a whole number from 1 to {MOST_IN_A_PAGE:,}.")
        pages = CursorPagination()
        pages.ordering, pages.page_size = order, int(limit)
        try:
            found = pages.paginate_queryset(rows, self.request) or []
        except (ValueError, NotFound):
            raise invalid("cursor", 'Follow the address in "next" as it is.') from None
        return listing("results", show(found), next=pages.get_next_link())

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """There is nothing to negotiate: each address has one format."""
        return None, None

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().dispatch(request, *args, **kwargs)
        finally:
            # View and request refer to each other, so body and answer would wait for the collector.
            vars(self).clear()

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        return HttpResponse(status=204)

    def handle_exception(self, exc: Exception) -> Any:
        actor = vars(self).get("actor")
        if actor and self.checks_key_in_commit and isinstance(exc, Problem):
            # It may have been refused before the commit, where its key would have been checked.
            try:
                keys.confirm(actor)
            except (Problem, Error) as error:
                exc = error
        return errors.handle(exc)
