"""Changing a trial's status, design and arms. Each change is a new version."""

import re
from collections.abc import Callable
from typing import Any

from allocation.design import ArmDesign, Design
from trials.access import Actor, Right
from trials.inputs import ArmChange, Change, NewArms, TrialChange
from trials.models import Allocation, AuditAction
from trials.problems import Problem, invalid, parse
from trials.record import designs
from trials.record.group import Request
from trials.record.ledger import Ledger
from trials.record.queue import submit
from trials.record.receipts import Once
from trials.services import audit, design_rules


def amend_trial(actor: Actor, slug: str, data: object) -> None:
    actor.require(Right.CHANGE, slug)
    change = parse(TrialChange, data)
    settings = change.changes()
    columns = {name: settings.pop(name) for name in ("status", "name") if name in settings}
    if settings and change.version is None:
        raise invalid("version", "Give the version that you changed, so that no edit is lost.")

    def redesign(ledger: Ledger) -> Design:
        design_rules.check_status(ledger.trial.status, columns.get("status"))
        return _with(ledger, settings) if settings else ledger.design

    _amend(actor, slug, change, redesign, None, **columns)


def add_arm(actor: Actor, slug: str, data: object, once: Once | None = None) -> str:
    """Returns the arm's key."""
    actor.require(Right.CHANGE, slug)
    arm = parse(ArmDesign, data)
    _amend(actor, slug, Change(), lambda ledger: _with_new(ledger, [arm], lambda _: ""), once)
    return arm.key


def add_arms(actor: Actor, slug: str, data: object, once: Once | None = None) -> list[str]:
    """Returns the arms' keys."""
    actor.require(Right.CHANGE, slug)
    new = parse(NewArms, data)
    _amend(actor, slug, new, lambda ledger: _with_new(ledger, new.arms, "arms[{}].".format), once)
    return [arm.key for arm in new.arms]


def amend_arm(actor: Actor, slug: str, key: str, data: object) -> None:
    actor.require(Right.CHANGE, slug)
    change = parse(ArmChange, data)

    def redesign(ledger: Ledger) -> Design:
        was = ledger.design.arms[ledger.state.arm_number(key, status=404)]
        arm = {name: getattr(was, name) for name in ArmDesign.model_fields} | change.changes()
        return _with(ledger, {"arms": [arm]}, lambda _: "")

    _amend(actor, slug, change, redesign, None)


def _amend(
    actor: Actor,
    slug: str,
    change: Change,
    redesign: Callable[[Ledger], Design],
    once: Once | None,
    **columns: str,
) -> None:
    def action(ledger: Ledger) -> list[Allocation]:
        version = ledger.trial.version
        if change.version not in (None, version):
            detail = f"The trial is now at version {version}. Look at it again, then save."
            raise Problem(409, "version_conflict", detail, "version")
        design = redesign(ledger)
        design_rules.check_design(ledger, design)
        if changes := ledger.amend(design, actor.name, change.reason, **columns):
            what = f"{', '.join(changes)} (version {ledger.trial.version})"
            audit.note(actor, AuditAction.CHANGED, what, ledger.trial, change.reason)
        return []

    submit(slug, Request(actor, action, once))


def _with_new(ledger: Ledger, arms: list[ArmDesign], prefix: Callable[[int], str]) -> Design:
    taken = set(ledger.state.numbers)
    for at, arm in enumerate(arms):
        if arm.key in taken:
            detail = f'There is already an arm "{arm.key}".'
            raise Problem(409, "arm_exists", detail, f"{prefix(at)}key")
        taken.add(arm.key)
    first = len(ledger.design.arms)
    added = {"arms": [designs.arm_as_data(arm) for arm in arms]}
    return _with(ledger, added, lambda number: prefix(number - first))


def _with(
    ledger: Ledger, changes: dict[str, Any], prefix: Callable[[int], str] = "arms[{}].".format
) -> Design:
    """The changed design. `prefix` turns an arm's number into its place in the request."""
    try:
        return parse(Design, designs.amended(ledger.design, changes))
    except Problem as problem:
        field = problem.field and re.sub(
            r"^arms\[(\d+)\]\.?", lambda m: prefix(int(m[1])), problem.field
        )
        raise Problem(problem.status, problem.code, problem.detail, field or None) from None
