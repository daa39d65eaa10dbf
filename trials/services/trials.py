"""Creating, copying and deleting trials."""

from django.db import IntegrityError

from allocation.design import TrialDesign
from trials.access import Actor, Right
from trials.background import alarm
from trials.inputs import TrialCopy
from trials.models import AuditAction, Preparation, Trial, TrialStatus
from trials.problems import Problem, invalid, parse
from trials.record import designs, holding
from trials.record.receipts import Once, at_most_once
from trials.record.state import reading, unknown_trial
from trials.services import audit

# The dashboard has pages of its own at /trials/<these>/.
_RESERVED_SLUGS = {"new"}


def create_trial(
    actor: Actor, data: object, once: Once | None = None, *, simulated: bool = False
) -> str:
    """Returns the new trial's slug."""
    actor.require(Right.CHANGE, None)
    new = parse(TrialDesign, data)
    if new.slug is None:
        raise invalid("slug", 'Give the trial a short name for its address, such as "dinner".')
    if new.slug in _RESERVED_SLUGS:
        raise invalid("slug", f'"{new.slug}" is reserved. Choose another.')
    slug: str = at_most_once(once, lambda: _store(actor, new, simulated))
    alarm.ring(slug)
    return slug


def copy_trial(actor: Actor, slug: str, data: object, once: Once | None = None) -> str:
    """A new trial with this one's present design, and none of its record."""
    actor.require(Right.CHANGE, None)
    given = parse(TrialCopy, data).model_dump(exclude_none=True)
    with reading(slug) as state:
        defaults = {"name": state.trial.name, "status": "draft"}
        return create_trial(actor, designs.amended(state.design, {}) | defaults | given, once)


def delete_trial(actor: Actor, slug: str) -> None:
    actor.require(Right.CHANGE, slug)
    # Its allocations and outcomes, which may be millions, go when the hold is let go.
    trial_id = _deletable(slug=slug).pk
    with holding.holding(trial_id), holding.one_slice():
        trial = _deletable(pk=trial_id)
        trial.delete()
        audit.note(actor, AuditAction.DELETED, f"the trial {slug}, at hash {trial.chain}", None)


def _deletable(**which: object) -> Trial:
    trial = Trial.objects.filter(**which).first()
    if trial is None:
        raise unknown_trial()
    if trial.status not in (TrialStatus.DRAFT, TrialStatus.ARCHIVED):
        detail = f"This trial is {trial.status}. Only a draft or archived trial can be deleted."
        raise Problem(409, "trial_in_use", detail)
    return trial


def _store(actor: Actor, new: TrialDesign, simulated: bool) -> str:
    assert new.slug is not None
    trial = Trial(slug=new.slug, name=new.name, status=new.status, simulated=simulated)
    changes = designs.difference(None, new) | {"name": new.name, "status": new.status}
    try:
        designs.store(trial, new, designs.amend(trial, new, changes, actor.name, ""))
    except IntegrityError:
        raise Problem(409, "slug_taken", "Another trial has this slug.", "slug") from None
    Preparation.objects.create(trial=trial)
    audit.note(actor, AuditAction.CREATED, "the trial", trial)
    return trial.slug
