"""What holds for every page: its security policy, its time zone, and how a refusal looks."""

from collections.abc import Callable
from functools import cache
from zoneinfo import available_timezones

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django_htmx.http import HttpResponseClientRedirect

from trials.problems import Problem

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

_TITLES = {403: "Not open to you", 404: "Not found"}
_zones = cache(available_timezones)


class PageMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        zone = request.COOKIES.get("zone")
        with timezone.override(zone if zone and zone in _zones() else None):
            response = self.get_response(request)
        if "HX-Request" in request.headers and isinstance(response, HttpResponseRedirect):
            # Otherwise the login page would be swapped into the middle of another page.
            response = HttpResponseClientRedirect(response.url)
        response["Content-Security-Policy"] = POLICY
        add_never_cache_headers(response)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError):
            # Without the request, since the navigation would ask the database who is logged in.
            detail = "The database is not answering. Try again in a moment."
            context = {"title": "Unavailable", "detail": detail}
            return HttpResponse(render_to_string("dashboard/problem.html", context), status=503)
        if not isinstance(error, Problem):
            return None
        context = {"title": _TITLES.get(error.status, "That did not work"), "detail": error.detail}
        return render(request, "dashboard/problem.html", context, status=error.status)
