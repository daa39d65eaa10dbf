"""The audit log. Services write to it in the transaction of what they did."""

from django.db.models import QuerySet

from trials.access import Actor, Right
from trials.models import AuditAction, AuditEntry, Trial
from trials.record import document
from trials.record.state import unknown_trial
from trials.transfer.downloads import Download


def note(
    actor: Actor,
    action: str,
    what: str,
    trial: Trial | None,
    reason: str = "",
    sequence: int | None = None,
) -> None:
    """`action` is an AuditAction, and `what` goes on from it: "exported" "the record"."""
    AuditEntry.objects.create(
        trial=trial, actor=actor.name, action=action, what=what, reason=reason, sequence=sequence
    )


def entries(actor: Actor, slug: str | None) -> QuerySet[AuditEntry]:
    """One trial's or, for an admin of all, the whole server's."""
    actor.require(Right.READ if slug else Right.CHANGE, slug)
    log = AuditEntry.objects.select_related("trial")
    return log.filter(trial__slug=slug) if slug else log


def export_record(actor: Actor, slug: str) -> Download:
    """The file that `nextarm verify` reads."""
    actor.require(Right.READ, slug)
    trial = Trial.objects.filter(slug=slug).first()
    if trial is None:
        raise unknown_trial()
    note(actor, AuditAction.EXPORTED, "the record", trial)
    return Download(f"{slug}-record.jsonl", document.write(trial))
