"""Making a draft count, all at once, on a trial that has moved on since it was judged."""

from collections import deque
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from django.db.models import QuerySet

from allocation.design import Design
from allocation.progress import Progress
from trials.access import Actor
from trials.background import alarm
from trials.files.outcomes import OutcomeRow
from trials.models import Allocation, AuditAction, Import, Outcome
from trials.problems import Problem, parse
from trials.record import bulk, designs, holding
from trials.record.ledger import Ledger
from trials.record.rows import Statement
from trials.record.state import TrialState
from trials.services import audit, design_rules, keys, outcomes
from trials.services.silence import status_of
from trials.transfer.claims import Claim
from trials.transfer.draft import Draft, Tally

# More are judged again outside the lock, with the whole file.
_MOST_OVERTAKEN = 2_000


class Outdated(Exception):
    """The draft no longer fits the trial. Judging the file again will say why, or succeed."""


def publish(
    actor: Actor, draft: Draft, progress: Progress, finish: Callable[[Tally], None]
) -> None:
    """`finish` is called inside the last transaction, and can still undo it by raising."""
    trial = draft.state.trial
    with holding.holding(trial.pk):
        if draft.is_imported():
            draft.count_as_repeat()
            finish(draft.tally)
            return
        ledger = Ledger(TrialState.load(trial.slug))
        design_rules.require_not_archived(ledger)
        _check_same_rules(ledger, draft)
        _add_arms(ledger, actor, draft.tally["new_arms"])
        if ledger.design.space:
            _add_scores(ledger, actor, draft)
        else:
            holding.in_slices(_add_outcomes(ledger, actor, draft), progress)
        with holding.one_slice():
            keys.confirm(actor)
            ledger.close()
            Import.objects.create(trial=ledger.trial, digest=draft.table.digest, actor=actor.name)
            what = f"{draft.tally['recorded']:,} outcomes from a file"
            audit.note(actor, AuditAction.IMPORTED, what, ledger.trial)
            finish(draft.tally)
    alarm.ring(trial.slug)


def _check_same_rules(ledger: Ledger, draft: Draft) -> None:
    then, now = draft.state.design, ledger.design
    if (
        draft.state.trial.seed != ledger.trial.seed
        or (then.outcome, then.silence) != (now.outcome, now.silence)
        or any(old.stages != new.stages for old, new in zip(then.arms, now.arms, strict=False))
        or (draft.tally["new_arms"] and len(then.arms) != len(now.arms))
    ):
        raise Outdated


def _add_arms(ledger: Ledger, actor: Actor, new_arms: list[str]) -> None:
    if new_arms:
        added = {"arms": [{"key": key} for key in new_arms]}
        design = parse(Design, designs.amended(ledger.design, added))
        design_rules.check_design(ledger, design)
        ledger.amend(design, actor.name, "Named in an imported file.")


def _add_scores(ledger: Ledger, actor: Actor, draft: Draft) -> None:
    """A trial of combinations takes its file as one batch of reports."""
    if _overtaken(ledger, draft):
        raise Outdated
    try:
        outcomes.record(ledger, actor, draft.rows, lambda _: "")
    except Problem as problem:
        raise Outdated from problem


def _add_outcomes(ledger: Ledger, actor: Actor, draft: Draft) -> Iterator[Statement]:
    """In the file's order. Rows that a request has overtaken go the way of any report."""
    stage, overtaken = draft.stage, deque(_overtaken(ledger, draft))
    try:
        for part in stage.parts:
            copier = bulk.Copier(ledger, part, actor.name)
            yield from copier.allocate()
            done = part.start
            while overtaken and overtaken[0].start in copier.places:
                claim = overtaken.popleft()
                yield from copier.settle(range(done, claim.start))
                _report(ledger, actor, claim, draft.tally)
                done = claim.stop
            yield from copier.settle(range(done, copier.places.stop))
    except Problem as problem:
        raise Outdated from problem
    except ValueError as error:
        if ledger.design.outcome.type != "staged":
            raise
        raise Outdated from error  # A project has moved on.


def _overtaken(ledger: Ledger, draft: Draft) -> list[Claim]:
    """The claims on allocations that have changed since the draft was begun."""
    trial, then = ledger.trial, draft.state.trial
    come = Allocation.objects.filter(trial=trial, sequence__gt=then.sequence)
    if any(_claimed(draft, come.values_list("subject", flat=True))):
        raise Outdated  # A batch's size is part of its digests, so none can be left out.
    changed = Outcome.objects.filter(trial=trial, number__gt=then.outcomes)
    found = set(_claimed(draft, changed.values_list("sequence", flat=True)))
    if len(found) > _MOST_OVERTAKEN:
        raise Outdated
    return sorted(found, key=lambda claim: claim.start)


def _claimed(draft: Draft, whom: QuerySet[Any, Any]) -> Iterator[Claim]:
    remaining = whom.iterator(10_000)
    while some := list(islice(remaining, 10_000)):
        yield from draft.claims.on(some)


def _report(ledger: Ledger, actor: Actor, claim: Claim, tally: Tally) -> None:
    who, arm, answer, seconds, _, _ = claim
    (allocation_id,) = ledger.state.ids.encode([int(who)])
    value = None if answer is None else ledger.design.show_value(arm, answer)
    moment = None if seconds is None else datetime.fromtimestamp(seconds, UTC)
    row = OutcomeRow(0, allocation_id, None, None, value, status_of(answer), moment)
    position = ledger.trial.position
    outcomes.record(ledger, actor, [row], lambda _: "")
    if ledger.trial.position == position:
        tally["recorded"] -= 1
        tally["missing"] -= answer is None
        tally["unchanged"] += 1
