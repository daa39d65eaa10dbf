"""What the workers have done and have left to do. The broker holds nothing that is not here."""

import uuid

from django.db import models
from django.utils import timezone

from trials.models.trial import Trial


class Tile(models.Model):
    """Index values that some process has computed. Any of them may be dropped at any time."""

    key = models.CharField(max_length=200, primary_key=True)
    data = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.key


class Preparation(models.Model):
    """How far the workers have followed a trial. Apart from its row, which requests lock."""

    trial = models.OneToOneField(Trial, models.CASCADE, primary_key=True)
    position = models.BigIntegerField(default=0)
    queued_at = models.DateTimeField(null=True, help_text="Set while a task is on its way.")
    prepared_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"prepared to {self.position}"


class Heartbeat(models.Model):
    worker = models.CharField(max_length=255, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.worker


class JobStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Job(models.Model):
    """Work too long for a request."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    function = models.CharField(max_length=200, help_text="Its dotted path.")
    parameters = models.JSONField()
    trial = models.ForeignKey(Trial, models.CASCADE, null=True, related_name="jobs")
    actor = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)

    status = models.CharField(
        max_length=10, choices=JobStatus, default=JobStatus.QUEUED, db_index=True
    )
    attempts = models.IntegerField(default=0)
    alive_at = models.DateTimeField(null=True)
    progress = models.FloatField(default=0, help_text="From 0 to 1.")
    result = models.JSONField(null=True, help_text="If it failed, a problem document.")

    def __str__(self) -> str:
        return f"job {self.id}"
