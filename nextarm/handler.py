"""Django's WSGI handler, with request ids, metrics, and a shorter way in for programs."""

import logging
import random
import re
import time
from typing import Any

from django.core.exceptions import DisallowedHost
from django.core.handlers.wsgi import LimitedStream, WSGIHandler, WSGIRequest
from django.http import HttpRequest, HttpResponseBase
from django.template.response import SimpleTemplateResponse

from nextarm import logs, metrics
from trials.api import errors

_LARGEST_BODY = 1024**3
_ID = re.compile(r"[A-Za-z0-9-]{1,64}")
_METHODS = ("GET", "HEAD", "POST", "PATCH", "DELETE")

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
        key = request.META.get("HTTP_AUTHORIZATION", "")
        if not (key.startswith("Bearer ") and request.path_info.startswith("/api/v1/")):
            return super().get_response(request)
        # The middleware is all for browsers (sessions, forgery, frames, static files), and would
        # cost a call with a key as much as its decision does.
        view, arguments, keywords = self.resolve_request(request)
        response: HttpResponseBase = view(request, *arguments, **keywords)
        if isinstance(response, SimpleTemplateResponse):
            response.render()
        response._resource_closers.append(request.close)  # type: ignore[attr-defined]
        return response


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
