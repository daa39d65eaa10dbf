"""Which changes a trial can take, given what it has already recorded."""

from math import inf

from allocation.design import Design
from trials.models import TrialStatus
from trials.problems import Problem
from trials.record import designs
from trials.record.ledger import Ledger

# Finishing is final, so that nobody can look at the results and then enrol a few more.
NEXT_STATUSES: dict[str, tuple[str, ...]] = {
    TrialStatus.DRAFT: (TrialStatus.RUNNING,),
    TrialStatus.RUNNING: (TrialStatus.PAUSED, TrialStatus.FINISHED, TrialStatus.ARCHIVED),
    TrialStatus.PAUSED: (TrialStatus.RUNNING, TrialStatus.FINISHED, TrialStatus.ARCHIVED),
    TrialStatus.FINISHED: (TrialStatus.ARCHIVED,),
    TrialStatus.ARCHIVED: (TrialStatus.FINISHED,),
}


def require_status(ledger: Ledger, *allowed: str) -> None:
    status = ledger.trial.status
    if status not in allowed:
        raise Problem(409, f"trial_{status}", f"This trial's status is {status}.")


def require_not_archived(ledger: Ledger) -> None:
    require_status(ledger, "running", "paused", "finished", "draft")


def check_status(old: str, new: str | None) -> None:
    if new not in (None, old, *NEXT_STATUSES[old]):
        detail = f"From {old}, a trial can only become {' or '.join(NEXT_STATUSES[old])}."
        raise Problem(409, "invalid_transition", detail, "status")


def check_design(ledger: Ledger, new: Design) -> None:
    if new is ledger.design:
        return
    require_status(ledger, "draft", "running", "paused")
    _check_factors(ledger, new)
    _check_cap("horizon", new.horizon, ledger.engine.enrolled)
    _check_cap("budget", new.budget, ledger.engine.spent)
    if ledger.trial.sequence:
        _check_meaning(ledger.design, new)
        _check_window(ledger, new)
    for number in designs.changed_arms(ledger.design, new):
        if number < len(ledger.design.arms):
            _check_arm(ledger, number, new)


def silence_value(design: Design) -> float | None:
    """The outcome that silence stands for, if it stands for one."""
    if design.silence is None or design.silence.means == "missing":
        return None
    return design.read_value(None, design.silence.means)


def _check_cap(field: str, cap: float | None, used: float) -> None:
    if cap is not None and cap * (1 + 1e-9) < used:
        raise Problem(409, "cap_below_use", f"{used:.10g} has already been used.", field)


def _check_factors(ledger: Ledger, new: Design) -> None:
    was, now = ledger.design.space, new.space
    field = "schedule" if ledger.design.schedule else "factors"
    if (was is None) != (now is None):
        raise _changes_meaning(field)
    if was and now and ledger.trial.sequence and not now.extends(was):
        detail = "Once there are allocations, only add levels, at the end. To drop one, forbid it."
        raise Problem(409, "changes_meaning", detail, field)


def _check_meaning(old: Design, new: Design) -> None:
    before, after = old.outcome.model_dump(), new.outcome.model_dump()
    for name in ("type", "goal"):
        if before[name] != after[name]:
            raise _changes_meaning(f"outcome.{name}")
    for name, sign in (("min", -1), ("max", 1)):
        was, now = (inf if o.get(name) is None else sign * o[name] for o in (before, after))
        if now < was:
            raise _changes_meaning(f"outcome.{name}")
    if silence_value(old) != silence_value(new):
        raise _changes_meaning("silence.means")


def _check_window(ledger: Ledger, new: Design) -> None:
    """Where silence is a value, the window is part of the measure: "bought within a day"."""
    if silence_value(new) is None or not (new.silence and ledger.design.silence):
        return
    if new.silence.window != ledger.design.silence.window and ledger.engine.state.trial["clock"]:
        raise _changes_meaning("silence.window")


def _check_arm(ledger: Ledger, number: int, new: Design) -> None:
    before, after = ledger.design.arms[number], new.arms[number]
    counts = ledger.engine.counts(number)
    _check_cap("capacity", after.capacity, counts.enrolled)
    for name in ("effort", "stages"):
        if counts.allocated and getattr(before, name) != getattr(after, name):
            raise _changes_meaning(name)


def _changes_meaning(field: str) -> Problem:
    detail = "That would change the meaning of what is recorded. Use a new arm or a copied trial."
    return Problem(409, "changes_meaning", detail, field)
