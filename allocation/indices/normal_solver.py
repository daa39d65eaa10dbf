"""Backward induction for the index of an arm with normal outcomes.

Every state is a lead over the sure payoff, so one pass finds the index: it is minus the lead at
which going on and retiring are worth the same. The pass looks at the arm after each outcome at
first, then after blocks that grow geometrically, so its length is the logarithm of the horizon.
"""

import math

import numpy as np

from allocation.compiled import kernel
from allocation.indices.normal_curve import LEAD, SLOPE, VALUE, expected_value, fit_spline
from allocation.indices.normal_moves import block_moves, mean_shift
from allocation.records import Floats

# −ζ(1/2) / √(2π): how far, in steps' sds, a normal random walk overshoots a distant boundary.
_OVERSHOOT = 0.5825971579390107
# Below this the index is proportional to the discount.
_LEAST_DISCOUNT = 1e-30
# From here on the variance is as good as known.
_MOST_DOF = 1e14
_MOST_KNOTS, _MOST_LOOKS = 2048, 8192


@kernel
def solve(n: float, dof: float, discount: float, remaining: float, coarseness: float) -> float:
    """The index at mean 0 and sd 1. `dof` and `remaining` may be infinite.

    At `coarseness` 1 a block is an eighth of the outcomes before it. Less refines the blocks, the
    knots and the quadrature together.
    """
    if discount == 0 or remaining == 1:
        return 0.0
    if dof <= 1:
        return math.inf
    held, scale = within_range(n)
    dof = dof if dof < _MOST_DOF else math.inf
    scale *= min(discount / _LEAST_DISCOUNT, 1.0)
    return scale * _pass(held, dof, max(discount, _LEAST_DISCOUNT), remaining, coarseness)


@kernel
def within_range(n: float) -> tuple[float, float]:
    """The nearest n that is solved for, and the factor that turns its index into this one's.

    Outside that range the index goes as 1 / √n and as 1 / n, to well within the solver's error.
    """
    held = min(max(n, 2.0**-20), 2.0**79)
    return held, math.sqrt(held) / math.sqrt(n) if n < held else held / n


@kernel
def _pass(n: float, dof: float, discount: float, remaining: float, coarseness: float) -> float:
    rate, fine = abs(math.log(discount)), math.sqrt(coarseness)
    looks = _looks(n, dof, rate, remaining, coarseness)
    # The value at the next look is `refund` plus the curve. After the last look the arm is kept
    # for good or dropped for good.
    curve, refund, boundary = np.zeros((1, 5)), 0.0, 0.0
    curve[0, SLOPE] = _annuity(rate, remaining - looks[-1])
    for i in range(len(looks) - 2, -1, -1):
        seen, block = looks[i], looks[i + 1] - looks[i]
        here, freedom = n + seen, dof + seen
        # A long horizon makes the arm worth keeping for the sake of rare leaps.
        leap = math.log(_annuity(rate, remaining)) * block / (min(here, freedom) + block)
        moves = block_moves(here, freedom, block, 14 + 4 * math.sqrt(leap) + leap, 0.6 * fine)
        decay, pulls, shift = (
            math.exp(-rate * block),
            _annuity(rate, block),
            mean_shift(here, block),
        )
        late = _lateness(block, seen - looks[i - 1] if i else block, shift, boundary)
        sure = refund * _total_weight(moves)
        guess = min(boundary, -shift * decay)
        boundary = _boundary(curve, moves, (pulls + late) / decay, sure, guess)
        refund = -late * boundary
        if i:
            near = math.sqrt(shift**2 + boundary**2 * block / freedom**2)
            far = mean_shift(here, _annuity(rate, remaining - seen))
            earlier = _knots(boundary, near, far, freedom, 0.3 * fine)
            for knot in earlier:
                later = sure + expected_value(curve, moves, knot[LEAD])
                knot[VALUE] = pulls * knot[LEAD] + decay * later - refund
            fit_spline(earlier)
            curve = earlier
    return _OVERSHOOT * (mean_shift(n, looks[1]) - mean_shift(n, 1.0)) - boundary


@kernel
def _lateness(block: float, previous: float, shift: float, boundary: float) -> float:
    """The pulls at the boundary's loss that are refunded to a rule that looks once a block.

    A walk's overshoot has a variance of a quarter of a step's, which costs a quarter of the
    skipped pulls. The second factor is fitted: it cancels most of the next order of error.
    """
    return ((block + previous) / 2 - 1) / 4 * (1 + 0.8 * shift / max(shift, -boundary))


@kernel
def _annuity(rate: float, pulls: float) -> float:
    """The discounted number of `pulls`."""
    return math.expm1(-rate * pulls) / math.expm1(-rate) if rate else pulls


@kernel
def _looks(n: float, dof: float, rate: float, remaining: float, coarseness: float) -> Floats:
    """The numbers of further outcomes after which the arm may be dropped, from 0."""
    # Later than this, either the discount has left nothing or there is nothing left to learn.
    end = min(remaining - 1, max(1.0, 8 / rate), 2e4 * (n + 1) / coarseness)
    least = max(1.0, np.floor(1e-5 * coarseness * min(n, dof, 1 / rate, remaining)))
    looks, count = np.empty(_MOST_LOOKS), 1
    looks[0] = 0.0
    while looks[count - 1] < end and count < _MOST_LOOKS:
        seen = looks[count - 1]
        block = np.floor(coarseness / 8 * min(seen, 2 * (remaining - seen) + remaining / 8))
        looks[count] = min(seen + max(least, block), remaining - 1)
        count += 1
    return looks[:count]


@kernel
def _total_weight(moves: Floats) -> float:
    total = 0.0
    for row in range(moves.shape[0]):
        for j in range(moves.shape[1]):
            total += moves[row, j, 2]
    return total


@kernel
def _boundary(curve: Floats, moves: Floats, cost: float, sure: float, guess: float) -> float:
    """The negative root of cost × lead + sure + expected value, by the Illinois method."""
    old = new = guess
    at_old = at_new = cost * new + sure + expected_value(curve, moves, new)
    factor = 1.1 if at_new > 0 else 1 / 1.1
    while at_old * at_new > 0 and new < 0:
        old, at_old, new, factor = new, at_new, new * factor, factor * factor
        at_new = cost * new + sure + expected_value(curve, moves, new)
    for _ in range(200):
        if min(abs(at_new) / cost, abs(new - old)) <= -1e-9 * new:
            break
        lead = new - (new - old) * (at_new / (at_new - at_old))
        at_lead = cost * lead + sure + expected_value(curve, moves, lead)
        old, at_old = (old, at_old / 2) if (at_lead > 0) == (at_new > 0) else (new, at_new)
        new, at_new = lead, at_lead
    return new


@kernel
def _knots(boundary: float, near: float, far: float, dof: float, spacing: float) -> Floats:
    """A curve with only its leads filled in, from the boundary to where the value is straight.

    They are close on the scale `near` at the boundary, and on the scale `far` elsewhere, but
    closer still below 0, where the value falls like the tail of the predictive distribution.
    """
    curve, lead, count = np.empty((_MOST_KNOTS, 5)), boundary, 0
    while lead < 9 * far and count < _MOST_KNOTS:
        curve[count, LEAD] = lead
        count += 1
        tail = max(-lead, 0.0) / (far * far + lead * lead / dof)
        smooth = 1 / (tail / 2 + 1 / math.sqrt(far * far + lead * lead))
        layer = 1.5 * near + (lead - boundary) * (0.5 if lead < boundary / 2 else 1.0)
        lead += spacing * min(layer, smooth)
    return curve[:count]
