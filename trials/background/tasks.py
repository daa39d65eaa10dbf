"""The workers' tasks. Their work is in the database, so a lost or doubled message is harmless."""

import socket
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from celery import shared_task
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from trials.analysis import stopping
from trials.background import jobs
from trials.models import Heartbeat, Preparation
from trials.problems import Problem
from trials.record import archive, holding, receipts, storage, tiles
from trials.record.state import reading
from trials.services import silence
from trials.transfer import uploads

Send = Callable[..., Any]

SWEEP_SECONDS = 2
TIDY_SECONDS = 600
_MESSAGE_COUNTS_AS_LOST = timedelta(seconds=15)


@shared_task
def prepare(slug: str) -> None:
    """Try the stopping rules, and compute the indices or members that the next decisions need."""
    preparation = Preparation.objects.filter(trial__slug=slug)
    try:
        with reading(slug) as state:
            position = state.trial.position
            stopping.look(state)
            is_running = state.trial.status == "running"
            wanted = state.engine.upcoming_tiles() if is_running else []
            if is_running and state.engine.population:
                archive.store_broods(state.engine.population.breed_ahead())
    except Problem:
        return  # It has been deleted since.
    tiles.store_missing(wanted)
    preparation.update(position=position, queued_at=None, prepared_at=timezone.now())


@shared_task
def run_job(job_id: str) -> None:
    jobs.run(job_id)


@shared_task
def sweep() -> None:
    """Beat's round."""
    catch_up(send_to_celery)


@shared_task
def tidy() -> None:
    tiles.drop_oldest()
    receipts.drop_old()
    uploads.drop_abandoned()
    jobs.drop_old()
    Heartbeat.objects.filter(seen_at__lt=timezone.now() - timedelta(days=1)).delete()
    holding.let_go_of_all()
    storage.empty_log()


def send_to_celery(task: Any, *arguments: str) -> None:
    task.delay(*arguments)


def catch_up(send: Send) -> None:
    """Find what is left over, whatever became of the messages about it."""
    Heartbeat.objects.update_or_create(
        worker=socket.gethostname(), defaults={"seen_at": timezone.now()}
    )
    send_waiting(send, Preparation.objects.all())
    for slug in silence.overdue_trials():
        silence.expire(slug)


def send_waiting(send: Send, among: QuerySet[Preparation]) -> None:
    """A trial gets no second task while one is on its way, so a burst makes one job."""
    now = timezone.now()
    unclaimed = Q(queued_at=None) | Q(queued_at__lt=now - _MESSAGE_COUNTS_AS_LOST)
    for trial_id, slug in behind(among).filter(unclaimed).values_list("trial", "trial__slug"):
        if Preparation.objects.filter(unclaimed, trial=trial_id).update(queued_at=now):
            send(prepare, slug)
    for job_id in jobs.waiting():
        send(run_job, job_id)


def behind(among: QuerySet[Preparation]) -> QuerySet[Preparation]:
    """Those of trials that have moved on, with the number of events by which they `lag`."""
    position = F("trial__version") + F("trial__sequence") + F("trial__outcomes")
    return among.annotate(lag=position - F("position")).filter(lag__gt=0)
