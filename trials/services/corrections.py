"""Putting the record right: corrections, which add rows, and erasure of a subject's id."""

from trials.access import Actor, Right
from trials.inputs import Correction, Erasure
from trials.models import Allocation, AuditAction, AuditEntry, Outcome
from trials.problems import Problem, invalid, parse
from trials.record import fold
from trials.record.group import Done, Request
from trials.record.ledger import Ledger, Step
from trials.record.queue import submit
from trials.record.receipts import Once
from trials.record.state import new_engine
from trials.services import audit, outcomes
from trials.services.design_rules import require_not_archived
from trials.services.silence import Window

ERASED = "[erased]"


def correct(
    actor: Actor, slug: str, allocation_id: str, data: object, once: Once | None = None
) -> Done:
    """Give an allocation, or its whole batch, another value or status."""
    actor.require(Right.CHANGE, slug)
    correction = parse(Correction, data)

    def action(ledger: Ledger) -> list[Allocation]:
        require_not_archived(ledger)
        allocations = _targets(ledger, allocation_id, correction)
        window = Window(ledger)
        steps = [_step(ledger, window, allocation, correction) for allocation in allocations]
        steps = [step for step in steps if _changes_something(step)]
        if ledger.design.outcome.type == "staged":
            _check_projects(ledger, steps)
        ledger.settle(steps, actor.name, correction.reason)
        if steps:
            first = steps[0].allocation.sequence
            more = f" and {len(steps) - 1} more of its batch" if len(steps) > 1 else ""
            what = f"allocation {first}{more} to {correction.status or correction.value}"
            audit.note(actor, AuditAction.CORRECTED, what, ledger.trial, correction.reason, first)
        return allocations

    return submit(slug, Request(actor, action, once))


def erase_subject(actor: Actor, slug: str, data: object, once: Once | None = None) -> Done:
    """Forget a subject's id, and the reasons given about it, which may name it too."""
    actor.require(Right.CHANGE, slug)
    subject = parse(Erasure, data).subject

    def action(ledger: Ledger) -> list[Allocation]:
        allocation = ledger.by_subject[subject]
        if allocation is None:
            raise outcomes.unknown_subject("subject")
        ledger.flush()
        erased = {"subject": None, "reason": allocation.reason and ERASED, "erased_at": ledger.now}
        its = {"trial": ledger.trial, "sequence": allocation.sequence}
        Allocation.objects.filter(**its).update(**erased)
        for model in (Outcome, AuditEntry):
            model.objects.filter(**its).exclude(reason="").update(reason=ERASED)
        what = f"the subject of allocation {allocation.sequence}"
        audit.note(actor, AuditAction.ERASED, what, ledger.trial)
        vars(allocation).update(erased)
        ledger.by_subject[subject] = None
        return [allocation]

    return submit(slug, Request(actor, action, once, [subject]))


def _targets(ledger: Ledger, allocation_id: str, correction: Correction) -> list[Allocation]:
    found = ledger.allocations(ledger.state.ids.decode([allocation_id]))
    if not found:
        raise outcomes.unknown_allocation()
    if correction.whole_batch:
        found = ledger.allocations(range(found[0].batch, found[0].batch + found[0].batch_size))
    if correction.status != "void":
        found = [allocation for allocation in found if allocation.status != "void"]
    if not found:
        raise Problem(409, "allocation_void", "A void allocation gave up its place, for good.")
    return found


def _step(ledger: Ledger, window: Window, allocation: Allocation, correction: Correction) -> Step:
    value = outcomes.read_value(ledger, allocation.arm, correction.value, "value")
    if value is not None and window.holds(allocation):
        return Step(allocation, "correction", "pending", None, value)
    return Step(allocation, "correction", correction.status or "observed", value, value)


def _changes_something(step: Step) -> bool:
    now = step.allocation
    same_answer = now.answered and now.answer == step.answer
    return not (same_answer and (now.status, now.value) == (step.status, step.value))


def _check_projects(ledger: Ledger, steps: list[Step]) -> None:
    """A project's later stages rest on its earlier ones, so its whole path must still hold."""
    ledger.flush()
    counted = fold.counted_outcomes(ledger.trial, ledger.trial.outcomes)
    for step in steps:
        fold.count(counted, step.allocation.sequence, step.allocation.arm, step.value)
    try:
        new_engine(ledger.trial, ledger.design).check(*fold.arms_and_values(counted))
    except ValueError as error:
        raise invalid("value", f"{error} Correct a project's later stages first.") from None
