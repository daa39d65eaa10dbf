"""Files on their way in, and the fingerprints of those that have been counted."""

import uuid

from django.db import models
from django.utils import timezone

from trials.models.trial import Trial


class Upload(models.Model):
    """A file that waits for a worker, which may be on another machine."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="+")
    owner = models.CharField(max_length=200, help_text="An actor's identity.")
    size = models.BigIntegerField(help_text="In bytes.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"upload {self.id}"


class UploadChunk(models.Model):
    pk = models.CompositePrimaryKey("upload", "number")
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="chunks", db_index=False)
    number = models.IntegerField()
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"chunk {self.number}"


class Import(models.Model):
    """A file whose outcomes count. It is written in the same transaction as they are."""

    pk = models.CompositePrimaryKey("trial", "digest")
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64, help_text="Of its parsed rows.")
    actor = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"import {self.digest}"
