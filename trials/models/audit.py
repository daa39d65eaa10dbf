"""What people and programs did to trials, beyond asking and reporting."""

from django.db import models
from django.utils import timezone

from trials.models.trial import Trial


class AuditAction(models.TextChoices):
    CREATED = "created"
    CHANGED = "changed"
    CORRECTED = "corrected"
    OVERRODE = "overrode"
    ERASED = "erased"
    IMPORTED = "imported"
    EXPORTED = "exported"
    REVOKED = "revoked"
    DELETED = "deleted"


class AuditEntry(models.Model):
    trial = models.ForeignKey(Trial, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=200)
    action = models.CharField(max_length=10, choices=AuditAction)
    what = models.TextField(help_text="In words, and never with a subject's id.")
    reason = models.TextField(blank=True)
    sequence = models.BigIntegerField(null=True, help_text="Of the allocation that it is about.")

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.what}"
