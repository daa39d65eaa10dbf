"""Reporting outcomes."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from allocation.combinations.population import Member
from trials.access import Actor, Right, require_admin_to_name_arm
from trials.files.outcomes import OutcomeRow
from trials.inputs import Report, ReportBatch
from trials.models import Allocation, Origin
from trials.problems import Problem, invalid, parse
from trials.record.group import Done, Foreseen, Request
from trials.record.ledger import Ledger, Step
from trials.record.queue import submit
from trials.record.receipts import Once
from trials.record.state import reading
from trials.services import silence
from trials.services.design_rules import require_not_archived
from trials.services.members import another_combination, read_combination

_WORTH_FORESEEING_FROM = 100

Prefix = Callable[[int], str]
Reported = Report | OutcomeRow
# The arm (or combination) and answer of each allocation or new subject in the same batch or file.
Earlier = dict[int | str, tuple[int | str, float | None]]


class Entry(NamedTuple):
    """A report that has been checked. One gathered elsewhere has no allocation yet."""

    report: Reported
    allocation: Allocation | None
    arm: int
    answer: float | None
    repeat: bool
    combination: str | None = None


def report(actor: Actor, slug: str, data: object, once: Once | None = None) -> Done:
    actor.require(Right.TAKE_PART, slug)
    return _submit(actor, slug, [parse(Report, data)], once, lambda _: "")


def report_batch(actor: Actor, slug: str, data: object, once: Once | None = None) -> Done:
    actor.require(Right.TAKE_PART, slug)
    return _submit(actor, slug, parse(ReportBatch, data).outcomes, once, "outcomes[{}].".format)


def record(
    ledger: Ledger, actor: Actor, reports: Sequence[Reported], prefix: Prefix
) -> list[Allocation]:
    """Record all of them or none. `prefix` turns a report's place into the start of a field."""
    entries = _check_all(ledger, reports, prefix)
    if not all(entry.repeat for entry in entries):
        require_not_archived(ledger)
    allocations = _with_external_ones(ledger, entries)
    steps = _steps(ledger, entries, allocations)
    check_moves(ledger, steps, f"{prefix(0)}value" if len(reports) == 1 else "outcomes")
    ledger.settle(steps, actor.name)
    return allocations


def read_value(ledger: Ledger, arm: int, value: object, field: str) -> float | None:
    try:
        return None if value is None else ledger.design.read_value(arm, value)
    except ValueError as error:
        raise invalid(field, str(error)) from None


def check_moves(ledger: Ledger, steps: Sequence[Step], field: str) -> None:
    """A staged project can only move where its present stage leads."""
    if ledger.design.outcome.type != "staged":
        return
    moves = [(step.allocation.arm, step.value) for step in steps if step.value is not None]
    try:
        ledger.engine.check([arm for arm, _ in moves], [value for _, value in moves])
    except ValueError as error:
        raise invalid(field, str(error)) from None


def unknown_allocation(field: str | None = None) -> Problem:
    return Problem(404, "unknown_allocation", "This trial has no allocation with this id.", field)


def unknown_subject(field: str) -> Problem:
    return Problem(404, "unknown_subject", "This subject has no allocation in this trial.", field)


def _submit(
    actor: Actor, slug: str, reports: list[Report], once: Once | None, prefix: Prefix
) -> Done:
    if any(each.arm or each.combination for each in reports):
        require_admin_to_name_arm(actor, slug)
    subjects = [each.subject for each in reports if each.subject]
    ids = [each.allocation for each in reports if each.allocation]
    request = Request(actor, lambda at: record(at, actor, reports, prefix), once, subjects, ids)
    if len(reports) >= _WORTH_FORESEEING_FROM:
        request.foreseen = foresee(actor, slug, reports)
    return submit(slug, request)


def foresee(actor: Actor, slug: str, reports: Sequence[Report]) -> Foreseen | None:
    """Judge a batch while another request has the lock, if it is all first reports.

    Should one of its allocations get a row in the log meanwhile, the batch's own first row for
    it breaks a unique constraint.
    """
    try:
        with reading(slug) as state:
            # Judging reads only what stays the same within a version, so it can outlast this block.
            ledger = Ledger(state)
        if ledger.design.outcome.type == "staged":
            return None  # A project's move depends on its stage, which changes.
        require_not_archived(ledger)
        entries = _check_all(ledger, reports, str)
    except Problem:
        return None  # Only under the lock is a refusal sure.
    allocations = [e.allocation for e in entries if e.allocation and not e.allocation.revision]
    if len(allocations) < len(entries):
        return None
    steps = _steps(ledger, entries, allocations)

    def settle(locked: Ledger) -> list[Allocation]:
        locked.settle(steps, actor.name)
        return allocations

    return Foreseen(ledger.trial.seed, ledger.trial.version, settle)


def _steps(ledger: Ledger, entries: list[Entry], allocations: list[Allocation]) -> list[Step]:
    window = silence.Window(ledger)
    steps: list[Step] = []
    for entry, allocation in zip(entries, allocations, strict=True):
        if not entry.repeat:
            steps += window.steps(allocation, entry.answer, entry.report.observed_at)
    return steps


def _check_all(ledger: Ledger, reports: Sequence[Reported], prefix: Prefix) -> list[Entry]:
    ids = [each.allocation for each in reports if each.allocation]
    sequences = dict(zip(ids, ledger.state.ids.decode(ids), strict=True)) if ids else {}
    ledger.fetch((each.subject for each in reports if each.subject), sequences.values())
    earlier: Earlier = {}
    entries = []
    for at, each in enumerate(reports):
        try:
            entries.append(check(ledger, each, find(ledger, each, sequences), earlier))
        except Problem as problem:
            field = f"{prefix(at)}{problem.field}"
            raise Problem(problem.status, problem.code, problem.detail, field) from None
    return entries


def find(ledger: Ledger, report: Reported, sequences: dict[str, int]) -> Allocation | None:
    if report.allocation:
        allocation = ledger.by_sequence[sequences[report.allocation]]
        if allocation is None:
            raise unknown_allocation("allocation")
        if report.subject not in (None, allocation.subject):
            raise Problem(
                409, "subject_mismatch", "This is another subject's allocation.", "subject"
            )
        return allocation
    allocation = ledger.by_subject[report.subject] if report.subject else None
    if allocation is None and not (report.arm or report.combination):
        raise unknown_subject("subject")
    return allocation


def check(
    ledger: Ledger, report: Reported, allocation: Allocation | None, earlier: Earlier
) -> Entry:
    arm, code = (allocation.arm, allocation.combination) if allocation else (0, None)
    if report.combination is not None or (allocation is None and ledger.engine.population):
        code = read_combination(ledger.design, report.combination)
    if report.arm:
        arm = ledger.state.arm_number(report.arm, "arm")
    answer = read_value(ledger, arm, report.value, "value")
    if allocation and allocation.status == "void":
        raise Problem(409, "allocation_void", "This allocation was made void.", "value")
    who = allocation.sequence if allocation else report.subject
    before = earlier.get(who) if who else None
    if allocation and allocation.answered:
        before = allocation.arm, allocation.answer
    named = code or arm
    had = allocation.combination or allocation.arm if allocation else before[0] if before else named
    if named != had:
        another = Problem(
            409, "subject_has_another_arm", "This subject was given another arm.", "arm"
        )
        raise another_combination() if code else another
    if before and before[1] != answer:
        detail = "Another outcome has been reported for this allocation. An admin can correct it."
        raise Problem(409, "outcome_conflict", detail, "value")
    if who:
        earlier[who] = named, answer
    return Entry(report, allocation, arm, answer, before is not None, code)


def _with_external_ones(ledger: Ledger, entries: list[Entry]) -> list[Allocation]:
    """Each entry's allocation, after making those that were gathered elsewhere."""
    new = [entry for entry in entries if entry.allocation is None and not entry.repeat]
    made: Iterator[Allocation] = iter(())
    if new:
        arms, subjects = [entry.arm for entry in new], [entry.report.subject for entry in new]
        members = [Member(entry.combination) for entry in new if entry.combination]
        made = iter(
            ledger.allocate(arms, subjects, [None] * len(new), Origin.EXTERNAL, None, members)
        )
    return [
        entry.allocation
        or (entry.repeat and ledger.by_subject[entry.report.subject or ""])
        or next(made)
        for entry in entries
    ]
