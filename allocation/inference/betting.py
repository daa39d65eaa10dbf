"""Confidence sequences from an arm's count, mean and scatter.

A gambler bets, outcome by outcome, that an arm's mean is above m. If it is not, the chance that
the capital ever grows 1/α times is at most α (Ville's inequality), whichever arms are pulled and
whenever anyone looks. So every m at which it has grown that much is ruled out. The capital is
split among stakes that halve from one to the next, since each size of sample has its own best one.

Outcomes are scaled to 0..1 if they are bounded, and to an sd of 1 if not. docs/analysis.md gives
the inequalities by which the totals bound the capital from below.
"""

import math
from typing import NamedTuple

import numpy as np

from allocation.compiled import kernel
from allocation.records import Floats

STAKES = 6.0 * 0.5 ** np.arange(18)
_ODDS = np.expm1(STAKES)
_USUAL_HORIZON = 1_000_000
_IDLE_SHARE = 0.004
_TOLERANCE = 1e-8


class Sample(NamedTuple):
    """One arm's scaled outcomes. A sure thing has an infinite count."""

    size: float
    mean: float
    scatter: float


class Bets(NamedTuple):
    """Chosen before any outcome is seen."""

    bounded: bool
    shares: Floats  # of the capital, for each of STAKES
    pair_shares: Floats  # where two arms are compared: for each stake on one and on the other


def plan_bets(bounded: bool, horizon: int | None) -> Bets:
    """Nearly all of the capital goes on the stakes that suit some count within the horizon."""
    useful = 3.5 / math.sqrt(horizon or _USUAL_HORIZON) <= STAKES
    useful[:2] = True
    shares = np.where(useful, 1 / (np.arange(len(STAKES)) + 8), 0)
    shares[0] /= 8
    shares = np.maximum(shares / shares.sum(), _IDLE_SHARE)
    return Bets(bounded, shares / shares.sum(), _plan_pairs(horizon))


def _plan_pairs(horizon: int | None) -> Floats:
    """The best two stakes are inverse to the arms' counts, and multiply to about 45 / their sum.

    Pairs that suit arms of like size get more, and so do those that suit the end of the trial.
    Any shares are valid: these only make the intervals narrow where they are most often read.
    """
    daring = np.ones(len(STAKES))
    daring[:2] = 0.1, 0.6
    usual = np.outer(daring, daring) * np.where(np.eye(len(STAKES)), 1, 0.2)
    products, least = np.outer(STAKES, STAKES), min(45 / (horizon or _USUAL_HORIZON), 9)
    useful = usual * (products >= least)
    if horizon:
        useful[products < 4 * least] *= 3
    shares: Floats = 0.95 * useful / useful.sum() + 0.05 * usual / usual.sum()
    return shares


@kernel
def mirrored(bets: Bets, arm: Sample) -> Sample:
    """The same arm upside down, which turns a bound from below into one from above."""
    return Sample(arm.size, bets.bounded - arm.mean, arm.scatter)


@kernel
def _bounded_gain(arm: Sample, odds: float, gap: float) -> tuple[float, float]:
    """A lower bound on Σ ln((1 + odds x) / (1 + odds m)) at m = mean − gap, and its slope.

    Given two moments, the sum is least when every x is 0 or one other value, as binary ones are.
    """
    high = arm.mean + arm.scatter / (arm.size * arm.mean) if arm.size * arm.mean > 0 else 1.0
    bet = odds * max(arm.mean - gap, 0.0)
    gain = arm.mean / high * math.log1p(odds * high) - math.log1p(bet)
    return arm.size * gain, arm.size * odds / (1 + bet)


@kernel
def _unit_sd_gain(arm: Sample, stake: float, gap: float) -> tuple[float, float]:
    """Σ (y − y²/6 − stake²/3) for y = stake × (x − m), held level past its peak, and its slope."""
    gap = min(gap, 3 / stake)
    squares = arm.scatter + arm.size * (gap * gap + 2)
    return stake * (arm.size * gap - stake * squares / 6), stake * arm.size * (1 - stake * gap / 3)


@kernel
def _growth(bets: Bets, arm: Sample, gap: float, out: Floats) -> float:
    """Each stake's growth against a mean of `arm.mean` − `gap`, as a part of the greatest.

    The rows of `out` get that and its first two derivatives. Returns the log of the greatest.
    """
    for at in range(len(STAKES)):
        if bets.bounded:
            out[0, at], out[1, at] = _bounded_gain(arm, _ODDS[at], gap)
        else:
            out[0, at], out[1, at] = _unit_sd_gain(arm, STAKES[at] / 2, gap)
    top: float = out[0].max()
    for at in range(len(STAKES)):
        # Cutting off what is negligible keeps the products clear of slow subnormal numbers.
        growth, slope = math.exp(out[0, at] - top) if out[0, at] > top - 200 else 0.0, out[1, at]
        out[0, at], out[1, at] = growth, growth * slope
        out[2, at] = growth * slope**2 * (1 + 1 / max(arm.size, 1))
    return top


@kernel
def _capital(bets: Bets, arm: Sample, gap: float) -> tuple[float, float]:
    """The log capital against one arm's mean, and its slope."""
    growth, total, slope = np.empty((3, len(STAKES))), 0.0, 0.0
    top = _growth(bets, arm, gap, growth)
    for at, share in enumerate(bets.shares):
        total, slope = total + share * growth[0, at], slope + share * growth[1, at]
    return top + math.log(total), slope / total


@kernel
def _pair_capital(
    bets: Bets, one: Sample, own_gap: float, other: Sample, other_gap: float
) -> tuple[float, float, float, float]:
    """The log capital against two means, its slope in each gap, and its bend as they trade.

    Only one arm is pulled at a time, so any stake on one with any on the other is a fair game.
    """
    own, rest = np.empty((3, len(STAKES))), np.empty((3, len(STAKES)))
    top = _growth(bets, one, own_gap, own) + _growth(bets, other, other_gap, rest)
    total = own_slope = other_slope = bend = 0.0
    for at in range(len(STAKES)):
        level = first = second = 0.0
        for to in range(len(STAKES)):
            share = bets.pair_shares[at, to]
            level, first = level + share * rest[0, to], first + share * rest[1, to]
            second += share * rest[2, to]
        total += own[0, at] * level
        own_slope, other_slope = own_slope + own[1, at] * level, other_slope + own[0, at] * first
        bend += own[2, at] * level - 2 * own[1, at] * first + own[0, at] * second
    own_slope, other_slope = own_slope / total, other_slope / total
    bend = bend / total - (own_slope - other_slope) ** 2
    return top + math.log(total), own_slope, other_slope, bend


@kernel
def _joint_capital(bets: Bets, one: Sample, other: Sample, gap: float) -> tuple[float, float]:
    """The least log capital of two bounded arms over all ways to share `gap`, and its slope.

    It is convex in the share.
    """
    if one.size == math.inf or other.size == math.inf:
        return _capital(bets, other if one.size == math.inf else one, gap)
    low, high = max(gap - other.mean, one.mean - 1), min(one.mean, gap - other.mean + 1)
    part = min(max(gap * (other.size + 1) / (one.size + other.size + 2), low), high)
    for _ in range(100):
        value, own, rest, bend = _pair_capital(bets, one, part, other, gap - part)
        slope = own - rest
        low, high = (low, part) if slope > 0 else (part, high)
        if abs(slope) * (high - low) < _TOLERANCE or slope**2 < _TOLERANCE * bend:
            break
        part -= slope / bend
        part = part if low < part < high else (low + high) / 2
    return value, min(own, rest) if abs(slope) > 1e-2 * own else own


@kernel
def _room(bets: Bets, arm: Sample) -> float:
    return 0.0 if arm.size == math.inf else arm.mean if bets.bounded else 6 / STAKES[-1]


@kernel
def _solve(bets: Bets, one: Sample, other: Sample, goal: float) -> float:
    """The gap at which the log capital reaches `goal`, by Newton's method within a bracket."""
    low, high = 0.0, _room(bets, one) + _room(bets, other)
    if high == 0 or _joint_capital(bets, one, other, high)[0] < goal:
        return high if bets.bounded or high == 0 else math.inf
    variance = (one.scatter + 1) / (one.size + 1) ** 2 + (other.scatter + 1) / (other.size + 1) ** 2
    gap = min(3.5 * math.sqrt(variance), high / 2)
    for _ in range(200):
        value, slope = _joint_capital(bets, one, other, gap)
        if abs(value - goal) < 100 * _TOLERANCE:
            return gap
        low, high = (low, gap) if value > goal else (gap, high)
        following = gap - (value - goal) / slope
        gap = following if low < following < high else min((low + high) / 2, 4 * gap)
    return high


@kernel
def lower_bound(bets: Bets, arm: Sample, risk: float) -> float:
    """The chance that the arm's true mean is ever below this is at most `risk`."""
    return arm.mean - _solve(bets, arm, Sample(math.inf, 0.0, 0.0), -math.log(risk))


@kernel
def upper_bound(bets: Bets, arm: Sample, risk: float) -> float:
    return bets.bounded - lower_bound(bets, mirrored(bets, arm), risk)


@kernel
def least_lead(bets: Bets, one: Sample, other: Sample, risk: float) -> float:
    """The chance that one's true mean less the other's is ever below this is at most `risk`."""
    if bets.bounded:
        return one.mean - other.mean - _solve(bets, one, mirrored(bets, other), -math.log(risk))
    # This capital is not convex, so its least value could be missed. Each arm takes half the risk.
    risk /= 2 if max(one.size, other.size) < math.inf else 1
    return lower_bound(bets, one, risk) - upper_bound(bets, other, risk)
