"""What the pages of background jobs share: finding one and showing its progress."""

from contextlib import suppress

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import reverse

from dashboard.visits import Visit
from trials.background import jobs
from trials.models import Job, JobStatus
from trials.problems import Problem


def jobs_of(visit: Visit, function: jobs.JobFunction) -> QuerySet[Job]:
    path = f"{function.__module__}.{function.__name__}"
    return Job.objects.filter(trial=visit.state.trial, function=path)


def find_job(among: QuerySet[Job], id: str) -> Job:
    with suppress(ValidationError, Job.DoesNotExist):
        return among.get(pk=id)
    raise Problem(404, "unknown_job", "There is no such job. One is kept for 30 days.")


def waiting_page(visit: Visit, job: Job, title: str, back: str) -> HttpResponse:
    """For a job without a result. The page follows it, and gives way to the result."""
    under_way = job.status in (JobStatus.QUEUED, JobStatus.RUNNING)
    again = reverse(back, args=[visit.slug])
    return visit.page("job", job=job, title=title, under_way=under_way, again=again)
