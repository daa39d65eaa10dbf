"""When a worker was last seen, and how far behind the workers are."""

from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from dashboard.visits import actor_of
from trials import queries
from trials.background import tasks
from trials.models import Heartbeat, Job, JobStatus, Preparation

_SILENT_FOR = timedelta(seconds=30)
_LISTED = 20


def health(request: HttpRequest) -> HttpResponse:
    trials = queries.visible_trials(actor_of(request))
    workers = list(Heartbeat.objects.order_by("-seen_at")[:_LISTED])
    behind = tasks.behind(Preparation.objects.filter(trial__in=trials)).select_related("trial")
    jobs = Job.objects.filter(Q(trial__in=trials) | Q(trial=None))
    context = {
        "workers": workers,
        "alive": bool(workers) and timezone.now() - workers[0].seen_at < _SILENT_FOR,
        "behind": behind.order_by("-lag")[:_LISTED],
        "queued": jobs.filter(status=JobStatus.QUEUED).count(),
        "running": jobs.filter(status=JobStatus.RUNNING).count(),
        "database": connection.display_name,
        "celery": bool(settings.REDIS_URL),
    }
    return render(request, "dashboard/health.html", context)
