"""Confidence sequences on the outcome's own scale, from a trial's running totals."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from allocation.compiled import kernel
from allocation.design import Design
from allocation.evidence import oriented, posted
from allocation.inference.betting import (
    Bets,
    Sample,
    least_lead,
    lower_bound,
    plan_bets,
    upper_bound,
)
from allocation.records import Arm, Arms, Floats, Trial


class Scale(NamedTuple):
    """How outcomes become what the bets take: (outcome − origin) / unit."""

    origin: float
    unit: float
    lowest: float
    highest: float
    bets: Bets


def scale_of(design: Design, planned_horizon: int | None) -> Scale:
    """For a design that has sequences. Bounds are enforced, so they come before a declared sd."""
    outcome = design.outcome
    low = -math.inf if outcome.min is None else float(outcome.min)
    high = math.inf if outcome.max is None else float(outcome.max)
    if outcome.type == "binary":
        low, high = 0.0, 1.0
    if high - low < math.inf:
        return Scale(low, high - low, low, high, plan_bets(True, planned_horizon))
    return Scale(0.0, float(outcome.sd or 1), low, high, plan_bets(False, planned_horizon))


def control_of(design: Design) -> int:
    """The control's number, or −1."""
    return next((number for number, arm in enumerate(design.arms) if arm.control), -1)


def normal_quantile(confidence: float) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)


@kernel
def sample_of(trial: Trial, arm: Arm, scale: Scale) -> Sample:
    """The posted outcomes alone: no prior, history or forgetting."""
    size, (mean, scatter) = float(arm.observed), posted(trial, arm)
    if arm.known:
        size, mean, scatter = math.inf, oriented(trial, arm.known_value), 0.0
    mean = (mean - scale.origin) / scale.unit if size else 0.5
    if scale.bets.bounded:
        mean = min(max(mean, 0.0), 1.0)
    return Sample(size, mean, scatter / scale.unit / scale.unit)


@kernel
def sequences(trial: Trial, arms: Arms, scale: Scale, control: int, confidence: float) -> Floats:
    """A row for each arm: the two ends for its mean, then for its mean less the control's.

    An end that nothing yet bounds is infinite. Without a control, the last two are NaN.
    """
    ends, risk, bets = np.full((len(arms), 4), np.nan), (1 - confidence) / 2, scale.bets
    base = sample_of(trial, arms[control], scale)
    for number in range(len(arms)):
        arm = sample_of(trial, arms[number], scale)
        ends[number, 0] = max(
            scale.origin + scale.unit * lower_bound(bets, arm, risk), scale.lowest
        )
        ends[number, 1] = min(
            scale.origin + scale.unit * upper_bound(bets, arm, risk), scale.highest
        )
        if control >= 0 and number != control:
            ends[number, 2] = scale.unit * least_lead(bets, arm, base, risk)
            ends[number, 3] = -scale.unit * least_lead(bets, base, arm, risk)
    return ends
