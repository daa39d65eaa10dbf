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

from trials.files.limits import MAX_BYTES, MEGABYTE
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
        if not request.path.startswith("/api/") and _is_too_large(request):
            # Here, since the check against forgery would first read all of it to disk.
            detail = "A file can be 200 MB at most. Split it, or remove unused columns."
            return _bare_page(413, "That is too large", detail)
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
            return _bare_page(503, "Unavailable", "The database is not answering. Try again soon.")
        if not isinstance(error, Problem):
            return None
        context = {"title": _TITLES.get(error.status, "That did not work"), "detail": error.detail}
        return render(request, "dashboard/problem.html", context, status=error.status)


def _is_too_large(request: HttpRequest) -> bool:
    length = request.META.get("CONTENT_LENGTH", "")
    return bool(length.isdecimal() and float(length) > MAX_BYTES + MEGABYTE)


def _bare_page(status: int, title: str, detail: str) -> HttpResponse:
    """Without the navigation, which would ask the database who is logged in."""
    page = render_to_string("dashboard/problem.html", {"title": title, "detail": detail})
    return HttpResponse(page, status=status, headers={"Content-Security-Policy": POLICY})
