"""The sums behind adaptively weighted estimates, gathered while a record is replayed.

A decision of b allocations, in which an arm had probability e and a mean so far of m, scores
Γ = m + Σ (y − m) / (b e) over the outcomes y that the arm got. Its weight h = b √e makes the
variance of h Γ the same whatever e is.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from allocation.compiled import kernel
from allocation.evidence import posted
from allocation.records import Arms, Floats, Ints, Trial

Scores: TypeAlias = NDArray[Any]

SCORE = np.dtype(
    [
        (name, "f8")
        for name in (
            "origin",  # taken off every outcome, so that the squares keep their digits
            "guess",
            *("open_size", "open_score", "open_weight"),  # of the block that is being filled
            *("draws", "score", "weight", "score_score", "score_weight", "weight_weight"),
        )
    ]
)


@kernel
def add_decision(trial: Trial, arms: Arms, scores: Scores, chosen: Ints, values: Floats) -> None:
    """Call it before the decision is enrolled. An allocation with no outcome is passed over."""
    size = 0
    for value in values:
        size += not math.isnan(value)
    for number in range(len(arms)):
        arm, sums = arms[number], scores[number]
        # Any guess that does not look ahead leaves the score unbiased; a good one steadies it.
        sums.guess = posted(trial, arm)[0] - sums.origin if arm.observed else 0.0
        weight = size * math.sqrt(arm.probability)
        sums.open_size += len(chosen)
        sums.open_weight += weight
        sums.open_score += weight * sums.guess
    for place in range(len(chosen)):
        if not math.isnan(values[place]):
            sums, chance = scores[chosen[place]], arms[chosen[place]].probability
            sums.open_score += (values[place] - sums.origin - sums.guess) / math.sqrt(chance)


@kernel
def close_block(scores: Scores) -> None:
    """A block's allocations are not independent, so it enters the variance as one draw."""
    for number in range(len(scores)):
        sums = scores[number]
        score, weight = sums.open_score, sums.open_weight
        sums.draws += weight > 0
        sums.score, sums.weight = sums.score + score, sums.weight + weight
        sums.score_score += score * score
        sums.score_weight += score * weight
        sums.weight_weight += weight * weight
        sums.open_size = sums.open_score = sums.open_weight = 0.0
