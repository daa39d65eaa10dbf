"""Importing outcomes, at once or as a job. All of a file counts, or none."""

from collections.abc import Callable
from contextlib import suppress
from typing import IO
from uuid import UUID

from django.core.exceptions import ValidationError

from allocation.progress import Progress, unwatched
from trials.access import Actor, Right
from trials.background import alarm, jobs
from trials.models import Job, JobStatus
from trials.problems import Problem, parse
from trials.record.receipts import Once, at_most_once
from trials.record.state import TrialState
from trials.transfer import uploads
from trials.transfer.choices import OutcomeChoices
from trials.transfer.draft import Tally, drafting, open_file
from trials.transfer.publish import Outdated, publish
from trials.transfer.refusals import as_problems

_READING_SHARE = 0.6
_MOST_ATTEMPTS = 5


def run(
    actor: Actor,
    slug: str,
    file: IO[bytes],
    data: object,
    progress: Progress = unwatched,
    finish: Callable[[Tally], None] = lambda tally: None,
) -> Tally:
    """Import the file here and now. `finish` runs in the transaction that makes it count."""
    actor.require(Right.TAKE_PART, slug)
    choices = parse(OutcomeChoices, data)

    def reading(rows: int, share: float) -> None:
        progress(share * _READING_SHARE)

    def writing(share: float) -> None:
        progress(_READING_SHARE + share * (1 - _READING_SHARE))

    for _ in range(_MOST_ATTEMPTS):
        with (
            suppress(Outdated),
            as_problems(),
            drafting(actor, slug, file, choices, reading) as it,
        ):
            it.read(it.table)
            if it.tally["recorded"] or it.tally["new_arms"]:
                publish(actor, it, writing, finish)
            return it.tally
    detail = "The allocations in this file kept changing while it was read. Import it again."
    raise Problem(409, "import_overtaken", detail)


def submit(actor: Actor, slug: str, file: IO[bytes], data: object, once: Once | None = None) -> Job:
    """Store the file and start its job. What its size and header show is refused at once."""
    actor.require(Right.TAKE_PART, slug)
    with as_problems():
        open_file(actor, TrialState.load(slug), file, parse(OutcomeChoices, data))
    upload, started = uploads.store(actor, slug, file), None
    try:
        job_id = at_most_once(once, lambda: str(start(actor, slug, upload.pk, data).pk))
        started = job(actor, slug, job_id)
        alarm.ring(slug)  # The first ring came before the job was committed.
        return started
    finally:
        if not (started and started.parameters["upload"] == str(upload.pk)):
            uploads.drop(upload.pk)


def start(actor: Actor, slug: str, upload_id: UUID | str, data: object) -> Job:
    """Confirm an upload, with the columns and options that were settled on."""
    upload = uploads.find(actor, slug, upload_id)
    if begun := Job.objects.filter(trial=upload.trial, parameters__upload=str(upload.pk)).first():
        return begun  # A second click on the same button.
    parameters = {
        "upload": str(upload.pk),
        "choices": parse(OutcomeChoices, data).model_dump(),
        "owner": actor.identity,
        "key": actor.key_digest,
        "rights": [right.name for right in Right if actor.may(right, slug)],
    }
    return jobs.start(actor, import_upload, parameters, upload.trial)


def import_upload(job: Job, progress: Progress) -> Tally:
    """The job's function. If it is stopped, whoever took it over or cancelled it has the upload."""
    assert job.trial is not None
    given, slug = job.parameters, job.trial.slug
    rights = {Right[name] for name in given["rights"]}
    actor = Actor(job.actor, given["owner"], {slug: rights}, given["key"])

    def finish(tally: Tally) -> None:
        # With the outcomes, so that a job is never shown as cancelled or lost once they count.
        mine = Job.objects.filter(pk=job.pk, status=JobStatus.RUNNING, attempts=job.attempts)
        if not mine.update(status=JobStatus.DONE, progress=1, result=tally):
            raise jobs.Stopped

    try:
        with uploads.opened(actor, slug, given["upload"]) as file:
            tally = run(actor, slug, file, given["choices"], progress, finish)
    except Problem:
        uploads.drop(given["upload"])
        raise
    uploads.drop(given["upload"])
    return tally


def job(actor: Actor, slug: str, job_id: UUID | str) -> Job:
    """One of the trial's imports. A client sees only its own."""
    found = Job.objects.filter(trial__slug=slug, parameters__has_key="upload")
    if not actor.may(Right.READ, slug):
        actor.require(Right.TAKE_PART, slug)
        found = found.filter(parameters__owner=actor.identity)
    try:
        return found.get(pk=job_id)
    except (Job.DoesNotExist, ValidationError):
        raise Problem(404, "unknown_job", "This trial has no import with this id.") from None


def cancel(actor: Actor, slug: str, job_id: UUID | str) -> Job:
    """Too late if it is done, as its status then says."""
    actor.require(Right.TAKE_PART, slug)
    found = job(actor, slug, job_id)
    jobs.cancel(found)
    uploads.drop(found.parameters["upload"])
    return job(actor, slug, job_id)
