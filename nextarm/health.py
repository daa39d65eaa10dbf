"""Health checks. They need no key, so they say nothing else."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse

from trials.api import errors
from trials.models import Trial


@login_not_required
def alive(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


@login_not_required
def ready(request: HttpRequest) -> HttpResponse:
    """Only the database counts: asking and reporting go on without Redis or a worker."""
    try:
        Trial.objects.exists()
    except Error as error:
        return errors.handle(error)
    return alive(request)
