"""How far the Gittins policy looks ahead, and what effort does to an index.

A fixed discount is an endless future. Without one, the future is what is left of the horizon or the
budget, or, with neither, a multiple of the past. Nothing here depends on the kind of outcome.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from allocation.compiled import kernel, lean_kernel
from allocation.indices.ladder import LADDER, ladder_height, snap_discount
from allocation.limits import budget_left
from allocation.records import UNLIMITED, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design

# Each distinct discount has tiles of its own. Past this many efforts, arms share the ladder's.
MOST_EFFORTS = 16

_DISCOUNT, _USUAL_EFFORT, _MANY_EFFORTS, _SHARE, _OPENING = range(5)


class Outlook(NamedTuple):
    """What time means for arms of one effort.

    Their index per allocation is the one at `discount`, moved by the share `blend` towards the one
    at `next_discount`. Times `scale`, that is the index per unit of effort.
    """

    discount: float
    next_discount: float
    blend: float
    scale: float


def time_constants(design: "Design", discount: float | None) -> Floats:
    efforts = [arm.effort for arm in design.arms if not arm.retired] or [1.0]
    usual = math.fsum(efforts) / len(efforts)
    many = len(set(efforts)) > MOST_EFFORTS
    # An index supposes that the alternative stands still. The more rivals may yet improve, the
    # less of the time that is left will go to any one arm. Both rules are fitted by simulation.
    root = math.sqrt(max(len(efforts), 2))
    share, opening = 1.25 / math.sqrt(root), 40 * root
    return np.array([math.nan if discount is None else discount, usual, many, share, opening])


@kernel
def growing_lookahead(made: float, opening: float) -> float:
    """0.4 times the past while a trial is small, rising to 12 times the past, plus an opening.

    A short view wastes least in a small trial, but in a large one it now and then drops the best
    arm for good.
    """
    return opening + made * min(max(made / 2500.0, 0.4), 12.0)


@lean_kernel
def lookahead(trial: Trial, constants: Floats, effort: float, later: int) -> float:
    """The allocations of that effort over which learning pays, `later` allocations from now."""
    usual = constants[_USUAL_EFFORT]
    if trial.horizon == UNLIMITED and trial.budget == math.inf:
        ahead = growing_lookahead(float(trial.sequence + later), constants[_OPENING])
        return float(ahead * usual / effort)
    left = min(usual * (trial.horizon - trial.enrolled), budget_left(trial)) - usual * later
    return float(1.0 + constants[_SHARE] * (left / effort - 1.0))


@kernel
def effort_scale(discount: float, effort: float) -> float:
    """1 / the discounted length of an effort: (1 − γ) / (1 − γ^d)."""
    return 1.0 if effort == 1.0 else (1.0 - discount) / -math.expm1(effort * np.log(discount))


@lean_kernel
def outlook(trial: Trial, constants: Floats, effort: float, later: int) -> Outlook:
    """With a discount γ per unit of effort, effort d has the index G(γ^d) (1 − γ) / (1 − γ^d).

    Without one nothing is discounted, so the scale is that formula's limit, 1 / d.
    """
    fixed = constants[_DISCOUNT]
    if math.isnan(fixed):
        discount = snap_discount(lookahead(trial, constants, effort, later))
        return Outlook(discount, discount, 0.0, 1.0 / effort)
    if effort == 1.0:
        return Outlook(fixed, fixed, 0.0, 1.0)
    lost, scale = -math.expm1(effort * np.log(fixed)), effort_scale(fixed, effort)
    if not constants[_MANY_EFFORTS]:
        discount = min(1.0 - lost, LADDER[-1])
        return Outlook(discount, discount, 0.0, scale)
    height = ladder_height(1.0 / lost)
    rung = min(int(height), len(LADDER) - 2)
    return Outlook(LADDER[rung], LADDER[rung + 1], height - rung, scale)
