"""Figures, names and times as the pages write them."""

import re
from datetime import datetime

from django.utils import dateformat, timezone

from allocation.design import ArmDesign, Design
from allocation.inference.answers import Interval, StoppingAdvice
from allocation.policies.contract import Policy
from allocation.simulation.figures import number

NOTHING = "–"
UNITS = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}


def percent(share: float | None) -> str:
    if share is None:
        return NOTHING
    if 0 < abs(share) < 5e-5:
        return "<0.01%"
    return f"{share:.{2 if 0 < abs(share) < 0.05 else 1}%}"


def chance(share: float | None) -> str:
    """Rounding never turns what may happen into what must, or cannot."""
    if share is None:
        return NOTHING
    if 0 < share < 0.01 or 0.99 < share < 1 - 1e-9:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}"


def amount(value: float | None, design: Design) -> str:
    """A mean or an index, on the outcome's own scale."""
    if value is None:
        return NOTHING
    return (percent(value) if design.outcome.type == "binary" else _figure(value)).replace("-", "−")


def signed(value: float | None, design: Design) -> str:
    """A difference. Of two rates, it is in percentage points."""
    return "+" * (value is not None and value > 0) + amount(value, design)


def span(interval: Interval | None, design: Design) -> str:
    if interval is None:
        return NOTHING
    low, high = amount(interval.low, design), amount(interval.high, design)
    if interval.low is None:
        return "any value" if interval.high is None else f"up to {high}"
    return f"{low} or more" if interval.high is None else f"{low} to {high}"


def level(share: float) -> str:
    """A confidence level or an error rate, as it was asked for."""
    return f"{100 * share:.10g}%"


def belief(share: float | None) -> str:
    """A chance that is never quite 0 or 1, however its integral rounds."""
    return NOTHING if share is None else chance(min(max(share, 0.001), 0.999))


def _figure(value: float) -> str:
    """At everyday sizes with two decimals, so that a column lines up."""
    return f"{value:.2f}" if 0.1 <= abs(value) < 1000 else number(value)


def roughly(value: float) -> str:
    """An estimate, to three digits at most."""
    rounded = float(f"{value:.3g}")
    return number(round(rounded) if abs(rounded) >= 10 else float(f"{value:.2g}")).replace("-", "−")


def outcome(design: Design, arm: int, value: float | None) -> str:
    if value is None:
        return NOTHING
    return as_read(design.show_value(arm, value), design)


def as_read(shown: float | str, design: Design) -> str:
    """An outcome in the form in which it is posted."""
    if design.outcome.type == "binary":
        return "Yes" if shown else "No"
    return shown if isinstance(shown, str) else f"{shown:.{6 if design.schedule else 15}g}"


def name_of(arm: ArmDesign) -> str:
    return arm.label or arm.key


def advised(advice: StoppingAdvice, design: Design) -> str:
    """The stopping advice, with the arms called what the pages call them."""
    names = {
        f'"{arm.key}"': f"“{name_of(arm)}”" for arm in design.arms if arm.key in advice.arms[:5]
    }
    if not names:
        return advice.detail
    return re.sub("|".join(map(re.escape, names)), lambda key: names[key[0]], advice.detail)


def policy_title(policy: Policy | type[Policy]) -> str:
    kind = policy if isinstance(policy, type) else type(policy)
    return kind.model_fields["name"].title or kind.__name__


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    """In the largest unit that says it exactly."""
    unit = next((unit for unit, size in UNITS.items() if seconds % size == 0), "second")
    return f"{seconds / UNITS[unit]:.15g} {unit}{'s' * (seconds != UNITS[unit])}"


def moment(when: datetime) -> str:
    """In the reader's time zone, which it names."""
    local = timezone.localtime(when)
    zone = local.tzname() or ""
    return f"{dateformat.format(local, 'j M Y, H:i')} {zone if zone.isalpha() else 'UTC' + zone}"
