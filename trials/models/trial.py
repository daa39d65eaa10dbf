"""A trial as it stands now. All of it follows from the record."""

import secrets
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.utils import timezone


class TrialStatus(models.TextChoices):
    DRAFT = "draft"
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    ARCHIVED = "archived"


def new_secret() -> str:
    return secrets.token_hex(32)


class Trial(models.Model):
    """One experiment. Its row is the lock that puts its events in one order."""

    arms: "models.Manager[Arm]"
    amendments: "models.Manager[Any]"

    slug = models.CharField(max_length=64, unique=True)
    name = models.TextField(blank=True)
    status = models.CharField(max_length=10, choices=TrialStatus)
    simulated = models.BooleanField(default=False, help_text="Its outcomes are made up.")
    created_at = models.DateTimeField(default=timezone.now)

    seed = models.CharField(max_length=64, default=new_secret, help_text="Of the random draws.")
    id_key = models.CharField(max_length=64, default=new_secret, help_text="Of allocation ids.")
    settings = models.JSONField(help_text="The design, without its arms or factors.")
    # Text, since PostgreSQL's JSON type would reorder them.
    factors = models.TextField(default="null", help_text="As JSON.")

    version = models.IntegerField(default=1, help_text="Amendments so far, the first design too.")
    sequence = models.BigIntegerField(default=0, help_text="Allocations so far.")
    outcomes = models.BigIntegerField(default=0, help_text="Rows in the outcome log so far.")
    state = models.BinaryField(default=b"", help_text="The engine's state, arms apart.")
    chain = models.CharField(max_length=64, help_text="The head of the hash chain.")
    checkpoints = models.IntegerField(default=0)
    checkpoint_due = models.BigIntegerField(default=0, help_text="A position in the record.")

    # Copies of the engine's figures and the design's caps, so that constraints can hold them.
    enrolled = models.BigIntegerField(default=0)
    horizon = models.BigIntegerField(null=True)
    spent = models.FloatField(default=0)
    budget = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(name="within_horizon", condition=Q(enrolled__lte=F("horizon"))),
            # Three efforts of 0.1 fit a budget of 0.3, though their sum is a hair above it.
            models.CheckConstraint(
                name="within_budget", condition=Q(spent__lte=F("budget") * (1 + 1e-9))
            ),
        ]

    def __str__(self) -> str:
        return self.slug

    @property
    def position(self) -> int:
        """How many events the record holds."""
        return self.version + self.sequence + self.outcomes

    @property
    def revealed_seed(self) -> str | None:
        """With the seed one can foresee the draws, so it is secret while any can still be made."""
        return self.seed if self.status in (TrialStatus.FINISHED, TrialStatus.ARCHIVED) else None


class Arm(models.Model):
    """One option, as designed. Everything else refers to it by its number in the trial."""

    pk = models.CompositePrimaryKey("trial", "number")
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="arms", db_index=False)
    number = models.IntegerField()
    key = models.CharField(max_length=200)
    # Text, since PostgreSQL's JSON type would reorder a payload and rewrite its numbers.
    design = models.TextField(help_text="As JSON.")

    class Meta:
        constraints = [models.UniqueConstraint("trial", "key", name="one_arm_for_a_key")]

    def __str__(self) -> str:
        return self.key


class Totals(models.Model):
    """An arm's running totals, from its first event on."""

    pk = models.CompositePrimaryKey("trial", "arm")
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="totals", db_index=False)
    arm = models.IntegerField()
    changed_at = models.BigIntegerField(help_text="A position in the record.")
    state = models.BinaryField(help_text="The engine's state of this arm.")

    allocated = models.BigIntegerField()
    pending = models.PositiveBigIntegerField()
    observed = models.PositiveBigIntegerField()
    missing = models.PositiveBigIntegerField()
    void = models.PositiveBigIntegerField()
    enrolled = models.PositiveBigIntegerField()
    capacity = models.BigIntegerField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="counts_add_up",
                condition=Q(allocated=F("pending") + F("observed") + F("missing") + F("void")),
            ),
            models.CheckConstraint(
                name="within_capacity", condition=Q(enrolled__lte=F("capacity"))
            ),
        ]

    def __str__(self) -> str:
        return f"totals of arm {self.arm}"
