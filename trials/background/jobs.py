"""Long work with progress. A job outlives its worker: another starts it again."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, connection
from django.db.models import F, Q
from django.utils import timezone
from django.utils.module_loading import import_string

from allocation.progress import Progress
from trials.access import Actor, Right
from trials.background import alarm
from trials.models import Job, JobStatus, Trial
from trials.problems import Problem

JobFunction = Callable[[Job, Progress], Any]

_AT_ONCE = 2
_MOST_WAITING = 50
_MOST_ATTEMPTS = 3
_SILENT_FOR = timedelta(seconds=60)
_KEPT_FOR = timedelta(days=30)

logger = logging.getLogger(__name__)


class Stopped(Exception):
    """Raised by a job's `progress` once it has been cancelled, or taken over."""


def start(
    actor: Actor, function: JobFunction, parameters: dict[str, Any], trial: Trial | None = None
) -> Job:
    """Queue `function(job, progress)`, which returns JSON data and must be safe to run again."""
    if Job.objects.filter(status=JobStatus.QUEUED).count() >= _MOST_WAITING:
        raise Problem(429, "too_many_jobs", f"{_MOST_WAITING} jobs are waiting. Try again later.")
    path = f"{function.__module__}.{function.__name__}"
    job = Job.objects.create(function=path, parameters=parameters, trial=trial, actor=actor.name)
    alarm.ring(trial.slug if trial else "")
    return job


def cancel(job: Job) -> None:
    unfinished = [JobStatus.QUEUED, JobStatus.RUNNING]
    Job.objects.filter(pk=job.pk, status__in=unfinished).update(status=JobStatus.CANCELLED)


def cancel_as(actor: Actor, job: Job) -> None:
    """Of a trial's analyses and simulations, only an admin can cancel another's."""
    if job.actor != actor.name:
        actor.require(Right.CHANGE, job.trial.slug if job.trial else None)
    cancel(job)


def waiting() -> list[str]:
    """The ids of those to run now: only a few, so that indices and expiries are not held up."""
    busy = Job.objects.filter(status=JobStatus.RUNNING).exclude(_runnable()).count()
    oldest = Job.objects.filter(_runnable()).order_by("created_at").values_list("pk", flat=True)
    return [str(job_id) for job_id in oldest[: max(_AT_ONCE - busy, 0)]]


def run(job_id: str) -> None:
    claim = {"status": JobStatus.RUNNING, "attempts": F("attempts") + 1, "alive_at": timezone.now()}
    if not Job.objects.filter(_runnable(), pk=job_id).update(**claim):
        return
    job = Job.objects.get(pk=job_id)
    with _Pulse(job) as pulse:
        try:
            if job.attempts > _MOST_ATTEMPTS:
                raise Problem(500, "job_lost", "Its worker stopped each time that this job ran.")
            result = import_string(job.function)(job, pulse.report)
            pulse.mine.update(status=JobStatus.DONE, progress=1, result=result)
        except Stopped:
            pass
        except Problem as problem:
            pulse.mine.update(status=JobStatus.FAILED, result=problem.document())
        except Exception:
            logger.exception("%s failed", job)
            fault = Problem(500, "server_error", "This job failed. The worker's log says why.")
            pulse.mine.update(status=JobStatus.FAILED, result=fault.document())


def drop_old() -> None:
    Job.objects.filter(created_at__lt=timezone.now() - _KEPT_FOR).delete()


def _runnable() -> Q:
    abandoned = Q(status=JobStatus.RUNNING, alive_at__lt=timezone.now() - _SILENT_FOR)
    return Q(status=JobStatus.QUEUED) | abandoned


class _Pulse:
    """Stores progress from a thread of its own, where the job's transactions cannot hide it."""

    def __init__(self, job: Job) -> None:
        self.mine = Job.objects.filter(pk=job.pk, status=JobStatus.RUNNING, attempts=job.attempts)
        self._progress = 0.0
        self._wanted = True
        self._over = threading.Event()

    def __enter__(self) -> "_Pulse":
        threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()

    def report(self, share: float) -> None:
        if not self._wanted:
            raise Stopped
        self._progress = share

    def _beat(self) -> None:
        while not self._over.wait(0.5):
            try:
                alive = self.mine.all().update(progress=self._progress, alive_at=timezone.now())
                self._wanted = bool(alive)
            except DatabaseError as error:
                logger.warning("A job's progress was not stored: %s", error)
            finally:
                connection.close()
