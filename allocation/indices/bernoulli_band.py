"""One arm against a sure rate: which of its states need solving, and what the others are worth.

A state is `steps` outcomes on from Beta(alpha, beta), `wins` of them successes. Its *lead* is
alpha + wins − rate · n, where n = alpha + beta + steps: the successes that it is ahead of the rate.
Its *value* is the expected discounted gain over taking the rate for good, and its *time* is the
expected discounted number of pulls, which is minus the value's slope in the rate.
"""

import math
from typing import NamedTuple

from allocation.compiled import kernel


class Problem(NamedTuple):
    """An arm, and how much of its future to solve. Beyond that it is taken to learn no more."""

    alpha: float
    beta: float
    discount: float
    depth: int  # steps that are solved one by one
    below: float  # states whose lead is under −below retire
    above: float  # states whose lead is over this go on for good
    deviations: float  # narrows the band to so many sds of the lead; infinite leaves it whole
    stride: float  # past `depth`, go on in leaps of this share of the steps so far; 0 ends there
    optimistic: bool  # value what is left out from above, not from below


@kernel
def lead_scale(discount: float) -> float:
    """1 / sqrt(8 ln(1 / discount)): no arm is worth pulling with a lead below minus this."""
    return 1.0 / math.sqrt(-8.0 * math.log(discount))


@kernel
def value_ceiling(lead: float, n: float, discount: float) -> float:
    """A proven upper bound on a state's value.

    Each outcome moves the mean within a range of 1/n, so by Hoeffding's lemma
    discount^t exp(−k · mean_t) is a supermartingale for k = n / lead_scale. Retiring gains
    u = rate − mean ≤ exp(k u − 1) / k a step over going on for good, whenever it happens.
    """
    scale = lead_scale(discount)
    if lead <= -scale:
        return 0.0
    return (lead + scale * math.exp(-lead / scale - 1.0)) / (n * (1.0 - discount))


@kernel
def band(problem: Problem, rate: float, steps: float) -> tuple[float, float]:
    """The least and the most wins, after `steps`, of the states that need solving."""
    n = problem.alpha + problem.beta + steps
    below, above = problem.below, problem.above
    if problem.deviations < math.inf:
        # The sd of all that the lead can still learn, and a margin for the skew of rare outcomes.
        sd = math.sqrt(abs(rate * (1.0 - rate)) * n / (1.0 + n * (1.0 - problem.discount)))
        width = problem.deviations * (sd + 1.5)
        below, above = min(below, width), min(above, width)
    level = rate * n - problem.alpha
    return max(level - below, 0.0), min(level + above, steps)
