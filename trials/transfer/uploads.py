"""Keeping a file in the database until its import ends. It holds subjects' ids, so no longer."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from hashlib import file_digest
from io import SEEK_END
from typing import IO, Any, cast
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils import timezone

from trials.access import Actor, Right
from trials.files import limits
from trials.models import Job, JobStatus, Trial, Upload, UploadChunk
from trials.problems import Problem
from trials.record.state import unknown_trial
from trials.transfer.refusals import as_problems

_CHUNK = limits.MEGABYTE
_KEPT_FOR = timedelta(hours=24)
_MOST_FOR_AN_OWNER = 20


@contextmanager
def spooled(read: Callable[[int], bytes], announced: int | None = None) -> Iterator[IO[bytes]]:
    """A stream as a file that can be read many times. `announced` is its size, if known."""
    _check_size(announced or 0)
    with tempfile.TemporaryFile() as file:
        while block := read(_CHUNK):
            file.write(block)
            _check_size(file.tell())
        if announced and file.tell() < announced:
            raise Problem(400, "incomplete_file", "Only part of the file arrived. Send it again.")
        file.seek(0)
        yield file


def fingerprint(file: IO[bytes]) -> str:
    return file_digest(cast(Any, file), "sha256").hexdigest()


def store(actor: Actor, slug: str, file: IO[bytes]) -> Upload:
    """Each chunk is a transaction of its own, so that other writers get their turn."""
    actor.require(Right.TAKE_PART, slug)
    _check_size(size := file.seek(0, SEEK_END))
    if not (trial := Trial.objects.filter(slug=slug).first()):
        raise unknown_trial()
    _make_room(actor)
    upload = Upload.objects.create(trial=trial, owner=actor.identity, size=size)
    file.seek(0)
    for number, data in enumerate(iter(partial(file.read, _CHUNK), b"")):
        UploadChunk.objects.create(upload=upload, number=number, data=data)
    return upload


def find(actor: Actor, slug: str, upload_id: UUID | str) -> Upload:
    actor.require(Right.TAKE_PART, slug)
    try:
        return Upload.objects.get(pk=upload_id, trial__slug=slug, owner=actor.identity)
    except (Upload.DoesNotExist, ValidationError):
        raise _gone() from None


@contextmanager
def opened(actor: Actor, slug: str, upload_id: UUID | str) -> Iterator[IO[bytes]]:
    upload = find(actor, slug, upload_id)
    with tempfile.TemporaryFile() as file:
        for number in _numbers(upload.pk):
            chunk = UploadChunk.objects.filter(upload=upload, number=number)
            file.writelines(chunk.values_list("data", flat=True))
        # Part of a file could pass for a whole one.
        if file.tell() != upload.size:
            raise _gone()
        file.seek(0)
        yield file


def discard(actor: Actor, slug: str, upload_id: UUID | str) -> None:
    drop(find(actor, slug, upload_id).pk)


def drop(upload_id: UUID | str) -> None:
    for number in _numbers(upload_id):
        UploadChunk.objects.filter(upload=upload_id, number=number).delete()
    Upload.objects.filter(pk=upload_id).delete()


def drop_abandoned() -> None:
    """Those that nobody confirmed, and those whose job ended without dropping them."""
    awaited = _of_jobs(JobStatus.QUEUED, JobStatus.RUNNING)
    ended = _of_jobs(JobStatus.DONE, JobStatus.FAILED, JobStatus.CANCELLED)
    old = Q(created_at__lt=timezone.now() - _KEPT_FOR)
    for upload in Upload.objects.filter(old | Q(pk__in=ended)).exclude(pk__in=awaited):
        drop(upload.pk)


def _make_room(actor: Actor) -> None:
    awaited = _of_jobs(JobStatus.QUEUED, JobStatus.RUNNING)
    idle = Upload.objects.filter(owner=actor.identity).exclude(pk__in=awaited)
    for upload in idle.order_by("-created_at")[_MOST_FOR_AN_OWNER - 1 :]:
        drop(upload.pk)


def _of_jobs(*statuses: str) -> list[str]:
    present = [str(pk) for pk in Upload.objects.values_list("pk", flat=True)]
    jobs = Job.objects.filter(status__in=statuses, parameters__upload__in=present)
    return [job.parameters["upload"] for job in jobs]


def _numbers(upload_id: UUID | str) -> list[int]:
    chunks = UploadChunk.objects.filter(upload=upload_id)
    return list(chunks.order_by("number").values_list("number", flat=True))


def _check_size(size: int) -> None:
    with as_problems():
        limits.check_size(size)


def _gone() -> Problem:
    return Problem(404, "unknown_upload", "This upload has been used or has expired. Upload again.")
