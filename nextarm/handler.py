"""Django's WSGI handler, with request ids, metrics, and a shorter way in for programs."""

import logging
import random
import re
import time
from functools import lru_cache
from typing import Any

from django.core.exceptions import DisallowedHost
from django.core.handlers.wsgi import LimitedStream, WSGIHandler, WSGIRequest
from django.db import DEFAULT_DB_ALIAS, connections
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.response import SimpleTemplateResponse
from django.urls import resolve

from nextarm import logs, metrics
from trials.api import errors

_LARGEST_BODY = 1024**3
_ID = re.compile(r"[A-Za-z0-9-]{1,64}")
_METHODS = ("GET", "HEAD", "POST", "PATCH", "DELETE")
_resolve = lru_cache(maxsize=256)(resolve)

logger = logging.getLogger("nextarm.requests")


class _Request(WSGIRequest):
    def __init__(self, environ: dict[str, Any]) -> None:
        super().__init__(environ)
        # Django takes a body without a length for an empty one, which would turn a chunked
        # request for a subject into a request for nobody. Each reader applies its own limit.
        if "HTTP_TRANSFER_ENCODING" in environ:
            self._stream = LimitedStream(environ["wsgi.input"], _LARGEST_BODY)  # type: ignore[assignment]


class Handler(WSGIHandler):
    request_class = _Request

    def __call__(self, environ: Any, start_response: Any) -> Any:
        if not _is_from_a_program(environ):
            return super().__call__(environ, start_response)
        response = self.get_response(_Request(environ))
        start_response(f"{response.status_code} {response.reason_phrase}", list(response.items()))
        if not isinstance(response, HttpResponse):
            return response
        # Of all that Django's signals do around a request, only this is needed here.
        connections[DEFAULT_DB_ALIAS].close_if_unusable_or_obsolete()
        return [response.content]  # which the server sends in one piece

    def get_response(self, request: HttpRequest) -> HttpResponseBase:
        started, given = time.perf_counter(), request.META.get("HTTP_X_REQUEST_ID", "")
        logs.request_id.set(given if _ID.fullmatch(given) else f"{random.getrandbits(64):016x}")
        response = self._respond(request)
        response["X-Request-ID"] = logs.request_id.get() or ""
        _record(request, response.status_code, time.perf_counter() - started)
        return response

    def _respond(self, request: HttpRequest) -> HttpResponseBase:
        try:
            request.get_host()
        except DisallowedHost as error:
            return errors.handle(error)
        if not _is_from_a_program(request.META):
            return super().get_response(request)
        request.resolver_match = match = _resolve(request.path_info)
        response: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
        if isinstance(response, SimpleTemplateResponse):
            response.render()
        return response


def _is_from_a_program(environ: dict[str, Any]) -> bool:
    """The middleware is all for browsers, and would cost such a call as much as its decision."""
    has_key = environ.get("HTTP_AUTHORIZATION", "").startswith("Bearer ")
    return bool(has_key and environ["PATH_INFO"].startswith("/api/v1/"))


def _record(request: HttpRequest, status: int, seconds: float) -> None:
    """By view, not address: an address can hold whatever a caller put in it."""
    match = request.resolver_match
    view = getattr(match.func, "view_class", match.func).__name__ if match else "none"
    method = request.method if request.method in _METHODS else "other"
    metrics.REQUESTS.labels(view, method, status).observe(seconds)
    if logger.isEnabledFor(logging.INFO):
        trial = match.kwargs.get("slug") if match and status < 400 else None
        facts = {"view": view, "method": method, "trial": trial, "status": status}
        logger.info("request", extra=facts | {"seconds": round(seconds, 4)})
