"""Importing arms, as one amendment. Those that the trial already has stay as they are."""

from typing import IO, Any

from typing_extensions import TypedDict

from allocation.design import ArmDesign, Design
from trials.access import Actor, Right
from trials.files import problems
from trials.files.arms import ArmsFile, read_arms
from trials.files.cells import fold
from trials.files.problems import quote
from trials.problems import Problem, invalid, parse
from trials.record import receipts
from trials.record.receipts import Once
from trials.record.state import reading
from trials.services.amendments import add_arms
from trials.transfer.choices import ArmChoices
from trials.transfer.refusals import as_problems


class ArmsImported(TypedDict):
    """`columns` gives each role's heading; `ignored` are the other headings."""

    added: list[str]
    unchanged: list[str]
    columns: dict[str, str]
    ignored: list[str]


def import_arms(
    actor: Actor,
    slug: str,
    file: IO[bytes],
    data: object = None,
    once: Once | None = None,
    preview: bool = False,
) -> ArmsImported:
    actor.require(Right.CHANGE, slug)
    choices = parse(ArmChoices, data or {})
    if once and (receipt := receipts.find([once.digest]).get(once.digest)):
        first: ArmsImported = once.result_in(receipt)
        return first
    with as_problems():
        table = read_arms(file, choices.columns(), choices.options())
        done = _add_new(actor, slug, table, preview)
    stored: ArmsImported = receipts.at_most_once(once, lambda: done)
    return stored


def _add_new(actor: Actor, slug: str, table: ArmsFile, preview: bool) -> ArmsImported:
    with reading(slug) as state:
        design = state.design
    new, unchanged = _sorted_out(design, table)
    if new and not preview:
        try:
            add_arms(actor, slug, {"arms": new, "reason": "Imported from a file."})
        except Problem as problem:
            if problem.code != "arm_exists":
                raise
            return _add_new(actor, slug, table, preview)  # Someone else has just added it.
    added = [arm["key"] for arm in new]
    return {
        "added": added,
        "unchanged": unchanged,
        "columns": table.columns,
        "ignored": table.ignored,
    }


def _sorted_out(design: Design, table: ArmsFile) -> tuple[list[dict[str, Any]], list[str]]:
    """The new arms, and the keys of those that are there already."""
    present = {arm.key: arm for arm in design.arms}
    # A file that lists both "CO" and "Co" means two arms, even if the trial has only one yet.
    listed = {arm["key"] for arm in table.arms}
    respelled = {fold(key): arm for key, arm in present.items() if key not in listed}
    outcome, faults = design.outcome.model_dump(exclude_none=True), problems.Problems()
    new, unchanged = [], []
    for row, arm in zip(table.rows, table.arms, strict=True):
        try:
            (given,) = parse(Design, {"outcome": outcome, "arms": [arm]}).arms
            if known := present.get(given.key) or respelled.get(fold(given.key)):
                _check_agrees(known, given)
                unchanged.append(known.key)
            else:
                new.append(arm)
        except Problem as problem:
            role = (problem.field or "").rpartition(".")[2]
            faults.add(problems.Problem(problem.detail, row, table.columns.get(role)))
    faults.check()
    return new, unchanged


def _check_agrees(known: ArmDesign, given: ArmDesign) -> None:
    for name in sorted(given.model_fields_set - {"key"}):
        if getattr(known, name) != getattr(given, name):
            detail = f"The arm {quote(known.key)} already has another {name.replace('_', ' ')}."
            raise invalid(name, f"{detail} Amend the arm, or delete the row.")
