"""The record: allocations, outcomes and amendments, in one order.

Each event stores how many of each kind there were, itself included. Their sum is its position.
"""

from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Q

from trials.models.trial import Trial


class AllocationStatus(models.TextChoices):
    PENDING = "pending"
    OBSERVED = "observed"
    MISSING = "missing"
    VOID = "void"


class Origin(models.TextChoices):
    POLICY = "policy", "Drawn by the policy"
    MANUAL = "manual", "Made by hand, not randomised"
    EXTERNAL = "external", "Gathered elsewhere, not randomised"


class OutcomeKind(models.TextChoices):
    REPORT = "report", "Reported"
    HELD = "held", "Reported, and held until the window closes"
    EXPIRY = "expiry", "The window closed"
    LATE = "late", "Reported after the window"
    CORRECTION = "correction", "Corrected"


class SubjectField(models.CharField):
    """Compared byte by byte, as on SQLite.

    A locale's order is slower, and an upgrade of the system that changed it could let one subject
    into a unique index twice.
    """

    def db_parameters(self, connection: BaseDatabaseWrapper) -> Any:
        collation = "C" if connection.vendor == "postgresql" else None
        return {**super().db_parameters(connection), "collation": collation}


def _trial_link() -> "models.ForeignKey[Any, Trial]":
    # Rows are only written under the trial's lock, so checking the link row by row buys nothing.
    # A deleted trial's are removed a few at a time, by `record.holding`.
    return models.ForeignKey(
        Trial, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )


class Allocation(models.Model):
    """One decision, and a copy of where the outcome log has left it."""

    pk = models.CompositePrimaryKey("trial", "sequence")
    trial = _trial_link()
    sequence = models.BigIntegerField()
    outcomes_seen = models.BigIntegerField()
    design_version = models.IntegerField()
    created_at = models.DateTimeField()
    digest = models.CharField(max_length=32, help_text="Its link in the hash chain.")

    arm = models.IntegerField()
    origin = models.CharField(max_length=10, choices=Origin)
    probability = models.FloatField(null=True)
    method = models.SmallIntegerField(default=0, help_text="Of the code that drew it, if any did.")
    batch = models.BigIntegerField(help_text="The first sequence number of the same decision.")
    batch_size = models.IntegerField()
    eligible = models.TextField(blank=True, help_text="Arms' numbers, on a batch's first row.")
    # Null in a trial of arms, which then adds nothing to their index.
    combination = models.TextField(null=True, help_text="Its levels' numbers.")  # noqa: DJ001
    generation = models.IntegerField(null=True, help_text="0 if it was not bred.")

    # Null, not empty: any number of allocations may have no subject.
    subject = SubjectField(max_length=200, null=True)
    stratum = models.CharField(max_length=200, blank=True)
    actor = models.CharField(max_length=200, blank=True, help_text="Who made it by hand.")
    reason = models.TextField(blank=True)

    status = models.CharField(max_length=10, choices=AllocationStatus, default="pending")
    value = models.FloatField(null=True, help_text="The outcome that counts.")
    answered = models.BooleanField(default=False)
    answer = models.FloatField(null=True, help_text="What was reported, counted or not.")
    observed_at = models.DateTimeField(null=True)
    revision = models.IntegerField(default=0, help_text="Its rows in the outcome log.")
    erased_at = models.DateTimeField(null=True, help_text="When its subject was erased.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["subject", "trial"],
                condition=Q(subject__isnull=False),
                name="one_allocation_for_a_subject",
            ),
            models.CheckConstraint(
                name="observed_has_a_value",
                condition=Q(status="observed", value__isnull=False)
                | (~Q(status="observed") & Q(value__isnull=True)),
            ),
        ]
        indexes = [
            models.Index(fields=["trial", "arm", "sequence"], name="allocations_of_an_arm"),
            # Most become observed, and then cost nothing here. SQLite can only use it as an OR.
            models.Index(
                fields=["trial", "status", "sequence"],
                condition=Q(status="pending") | Q(status="missing") | Q(status="void"),
                name="allocations_by_status",
            ),
            models.Index(
                fields=["trial", "combination"],
                condition=Q(combination__isnull=False),
                name="combinations_tried",
            ),
            models.Index(
                fields=["trial", "arm"], condition=Q(origin="manual"), name="made_by_hand"
            ),
        ]

    def __str__(self) -> str:
        return f"allocation {self.sequence}"

    @property
    def position(self) -> int:
        return self.design_version + self.sequence + self.outcomes_seen

    @property
    def eligible_arms(self) -> list[int] | None:
        return [int(arm) for arm in self.eligible.split()] or None


class Outcome(models.Model):
    """One step in an allocation's life. Rows are only ever added."""

    pk = models.CompositePrimaryKey("trial", "number")
    trial = _trial_link()
    number = models.BigIntegerField()
    allocations_seen = models.BigIntegerField()
    design_version = models.IntegerField()
    created_at = models.DateTimeField()
    digest = models.CharField(max_length=32, help_text="Its link in the hash chain.")

    sequence = models.BigIntegerField(help_text="Of its allocation.")
    revision = models.IntegerField(help_text="1 for the allocation's first row.")
    kind = models.CharField(max_length=10, choices=OutcomeKind)
    status = models.CharField(max_length=10, choices=AllocationStatus)
    value = models.FloatField(null=True, help_text="The outcome that counts from here on.")
    answer = models.FloatField(null=True, help_text="What was reported, counted or not.")
    observed_at = models.DateTimeField(null=True)

    # With these a replay can start from any checkpoint and never look back.
    arm = models.IntegerField()
    combination = models.TextField(null=True)  # noqa: DJ001
    generation = models.IntegerField(null=True)
    external = models.BooleanField()
    status_before = models.CharField(max_length=10, choices=AllocationStatus)
    value_before = models.FloatField(null=True)

    actor = models.CharField(max_length=200, blank=True)
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["trial", "sequence", "revision"], name="one_outcome_for_an_allocation"
            )
        ]

    def __str__(self) -> str:
        return f"outcome {self.number}"

    @property
    def position(self) -> int:
        return self.design_version + self.allocations_seen + self.number


class Amendment(models.Model):
    """One version of the design. The first holds all of it, and the others what changed."""

    pk = models.CompositePrimaryKey("trial", "version")
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="amendments", db_index=False)
    version = models.IntegerField()
    allocations_seen = models.BigIntegerField()
    outcomes_seen = models.BigIntegerField()
    created_at = models.DateTimeField()
    digest = models.CharField(max_length=32, help_text="Its link in the hash chain.")

    changes = models.TextField(help_text="As JSON.")
    actor = models.CharField(max_length=200)
    reason = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"version {self.version}"

    @property
    def position(self) -> int:
        return self.version + self.allocations_seen + self.outcomes_seen


class Checkpoint(models.Model):
    """The engine's whole state at one position, so that the past is never far to replay."""

    pk = models.CompositePrimaryKey("trial", "number")
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="+", db_index=False)
    number = models.IntegerField()
    design_version = models.IntegerField()
    allocations_seen = models.BigIntegerField()
    outcomes_seen = models.BigIntegerField()
    created_at = models.DateTimeField()
    state = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["trial", "allocations_seen"], name="checkpoints_by_age")]

    def __str__(self) -> str:
        return f"checkpoint {self.number}"


class Hold(models.Model):
    """Long work is under way on a trial, which had these counts when it began."""

    trial_id = models.BigIntegerField(primary_key=True, help_text="It may have been deleted.")
    sequence = models.BigIntegerField()
    outcomes = models.BigIntegerField()

    def __str__(self) -> str:
        return f"hold on trial {self.trial_id}"
