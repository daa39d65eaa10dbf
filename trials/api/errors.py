"""Every failure as a problem document."""

import logging
from typing import Any

from django.core.exceptions import DisallowedHost, RequestDataTooBig, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import HttpResponse
from pydantic_core import to_json
from rest_framework.exceptions import APIException, NotAuthenticated

from trials.problems import Problem

logger = logging.getLogger(__name__)


def handle(error: Exception, context: dict[str, Any] | None = None) -> HttpResponse:
    problem = as_problem(error)
    response = HttpResponse(
        to_json(problem.document()) + b"\n",
        status=problem.status,
        content_type="application/problem+json",
    )
    if problem.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if problem.status in (429, 503):
        response["Retry-After"] = "2"
    return response


def as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case NotAuthenticated():
            return Problem(401, "key_required", "Send your key as Authorization: Bearer KEY.")
        case APIException():
            return Problem(error.status_code, error.default_code, str(error.detail))
        case DisallowedHost():
            detail = "To use this host name, set NEXTARM_URL or NEXTARM_ALLOWED_HOSTS."
            return Problem(400, "unknown_host", detail)
        case RequestDataTooBig():
            return Problem(413, "limit_exceeded", "This request is too large.")
        case SuspiciousOperation():
            return Problem(400, "bad_request", str(error))
        case OperationalError() | InterfaceError():
            logger.warning("The database is unavailable: %s", str(error).partition("\n")[0])
            detail = "The database is unavailable. Send the same request again shortly."
            return Problem(503, "database_unavailable", detail)
    logger.error("A request failed", exc_info=error)
    return Problem(500, "server_error", "The server failed. Its log says why.")
