"""Who may call, and what they have already asked for."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from trials.models.trial import Trial


class Role(models.TextChoices):
    CLIENT = "client"
    ANALYST = "analyst"
    ADMIN = "admin"


class ApiKey(models.Model):
    """A program's key. Only its hash is kept."""

    name = models.CharField(max_length=200)
    role = models.CharField(max_length=10, choices=Role)
    trial = models.ForeignKey(Trial, models.CASCADE, null=True, blank=True, related_name="keys")
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=8, help_text="Its last characters, to tell keys apart.")
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name


class Grant(models.Model):
    """A person's role, in one trial or in all."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="grants")
    role = models.CharField(max_length=10, choices=Role)
    trial = models.ForeignKey(Trial, models.CASCADE, null=True, blank=True, related_name="grants")

    def __str__(self) -> str:
        return f"{self.role} in {self.trial or 'every trial'}"


class Receipt(models.Model):
    """What a request with an Idempotency-Key did. It holds no subject's id."""

    digest = models.CharField(max_length=64, primary_key=True, help_text="Of caller and key.")
    fingerprint = models.CharField(max_length=64, help_text="Of key, address and body.")
    trial = models.ForeignKey(Trial, models.CASCADE, null=True, related_name="+")
    result = models.TextField(help_text="As JSON.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.digest
