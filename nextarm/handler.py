"""Django's WSGI handler, with a shorter way in for programs."""

from typing import Any

from django.core.exceptions import DisallowedHost
from django.core.handlers.wsgi import LimitedStream, WSGIHandler, WSGIRequest
from django.http import HttpRequest, HttpResponseBase
from django.template.response import SimpleTemplateResponse

from trials.api import errors

_LARGEST_BODY = 1024**3


class _Request(WSGIRequest):
    def __init__(self, environ: dict[str, Any]) -> None:
        super().__init__(environ)
        # Django takes a body without a length for an empty one, which would turn a chunked
        # request for a subject into a request for nobody. Each reader applies its own limit.
        if "HTTP_TRANSFER_ENCODING" in environ:
            self._stream = LimitedStream(environ["wsgi.input"], _LARGEST_BODY)


class Handler(WSGIHandler):
    request_class = _Request

    def get_response(self, request: HttpRequest) -> HttpResponseBase:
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
