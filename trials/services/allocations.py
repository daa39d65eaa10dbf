"""Asking for an arm."""

from collections.abc import Sequence

from allocation.combinations.population import Member
from trials.access import Actor, Right, require_admin_to_name_arm
from trials.inputs import Ask, AskBatch
from trials.models import Allocation, AuditAction, Origin
from trials.problems import Problem, parse
from trials.record.group import Done, Request
from trials.record.ledger import Ledger
from trials.record.queue import submit
from trials.record.receipts import Once
from trials.services import audit
from trials.services.design_rules import require_status
from trials.services.members import another_combination, read_combination


def allocate(actor: Actor, slug: str, data: object, once: Once | None = None) -> Done:
    """One allocation. A known subject gets the one that it has, whatever has happened since."""
    actor.require(Right.TAKE_PART, slug)
    ask = parse(Ask, data)
    subjects = [ask.subject] if ask.subject else []
    if not ask.is_by_hand:
        return submit(
            slug, Request(actor, lambda at: _draw(at, [ask.subject], ask), once, subjects)
        )
    require_admin_to_name_arm(actor, slug)
    return submit(slug, Request(actor, lambda at: _by_hand(at, actor, ask), once, subjects))


def allocate_batch(actor: Actor, slug: str, data: object, once: Once | None = None) -> Done:
    """An allocation for each subject, in their order. The new ones are one decision."""
    actor.require(Right.TAKE_PART, slug)
    ask = parse(AskBatch, data)
    subjects: Sequence[str | None] = ask.subjects or [None] * (ask.count or 0)
    return submit(
        slug, Request(actor, lambda at: _draw(at, subjects, ask), once, ask.subjects or ())
    )


def _draw(ledger: Ledger, subjects: Sequence[str | None], ask: Ask | AskBatch) -> list[Allocation]:
    known = ledger.by_subject
    if subjects[0] is None:
        return _decide(ledger, subjects, ask)
    if new := [subject for subject in dict.fromkeys(subjects) if not known[subject or ""]]:
        _decide(ledger, new, ask)
    return [allocation for subject in subjects if (allocation := known[subject or ""])]


def _decide(
    ledger: Ledger, subjects: Sequence[str | None], ask: Ask | AskBatch
) -> list[Allocation]:
    require_status(ledger, "running")
    named = enumerate(ask.eligible or ())
    eligible = (
        sorted({ledger.state.arm_number(key, f"eligible[{at}]") for at, key in named}) or None
    )
    decision = ledger.engine.decide(len(subjects), eligible, ask.stratum)
    arms, probabilities = decision.arms.tolist(), decision.probabilities.tolist()
    members: Sequence[Member] = ()
    if population := ledger.engine.population:
        members, probabilities = population.next_members(len(arms)), [None] * len(arms)
    return ledger.allocate(
        arms, subjects, probabilities, Origin.POLICY, eligible, members, stratum=ask.stratum or ""
    )


def _by_hand(ledger: Ledger, actor: Actor, ask: Ask) -> list[Allocation]:
    code = read_combination(ledger.design, ask.combination, allowed=True)
    arm = ledger.state.arm_number(ask.arm, "arm") if ask.arm else 0
    if known := ledger.by_subject.get(ask.subject or ""):
        if code and known.combination != code:
            raise another_combination()
        if known.arm != arm:
            detail = f'This subject already has the arm "{ledger.design.arms[known.arm].key}".'
            raise Problem(409, "subject_has_another_arm", detail, "arm")
        return [known]
    require_status(ledger, "running", "paused")
    if ledger.design.arms[arm].retired:
        raise Problem(409, "arm_retired", "This arm is retired. Bring it back first.", "arm")
    notes = {"stratum": ask.stratum or "", "actor": actor.name, "reason": ask.reason}
    members = [Member(code)] if code else []
    (made,) = ledger.allocate([arm], [ask.subject], [None], Origin.MANUAL, None, members, **notes)
    given = "a combination" if code else f'the arm "{ask.arm}"'
    what = f"the policy, giving allocation {made.sequence} {given}"
    audit.note(actor, AuditAction.OVERRODE, what, ledger.trial, ask.reason, made.sequence)
    return [made]
