"""Upper confidence bounds: the arm that could most plausibly be best. KL-UCB if binary."""

import math
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from allocation.compiled import kernel
from allocation.indices.tiles import Tiles
from allocation.limits import OK
from allocation.policies.contract import Appraisal, Rule
from allocation.policies.estimates import believe
from allocation.policies.forgetting import ForgetfulPolicy
from allocation.policies.places import give_to_untried, top_score
from allocation.recall import divergence
from allocation.records import BINARY, Arm, Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design
    from allocation.indices.cache import IndexCache
    from allocation.state import State


class UCB(ForgetfulPolicy):
    """Try each arm once; then take the one whose confidence interval reaches highest."""

    shrinks: ClassVar[bool] = True

    name: Literal["ucb"] = Field(title="Upper confidence bound", description="The policy.")
    width: Annotated[float, Field(gt=0, le=100)] = Field(
        default=1, description="Multiplies the width of the intervals. Below 1 explores less."
    )

    def plan(self, design: "Design") -> Rule:
        return plan

    def constants(self, design: "Design") -> Floats:
        return np.array([self.width], dtype=np.float64)

    def appraise(self, state: "State", cache: "IndexCache") -> Appraisal:
        seen, arms = super().appraise(state, cache), state.arms
        arms["places"] = 0
        _score_all(state.trial, arms, self.width)
        return seen._replace(index=np.where(np.isnan(seen.estimate_sd), np.nan, arms["score"]))


@kernel
def kl_bound(mean: float, level: float) -> float:
    """The largest q ≥ mean with KL(mean, q) ≤ level, for Bernoulli distributions.

    Newton's method from above, where it is monotone because KL is convex in q.
    """
    if mean >= 1:
        return 1.0
    entropy = math.log(2) - divergence(mean, 0.5)
    bound = min(
        -math.expm1(-(level + entropy) / (1 - mean)),
        mean + level + math.sqrt(level * (level + 2 * mean)),
        mean + math.sqrt(level / 2),
    )
    while mean < bound < 1:
        step = (divergence(mean, bound) - level) * bound * (1 - bound) / (bound - mean)
        bound -= step
        if not step > 1e-5 * min(bound - mean, 1 - bound) + 1e-15:
            break
    return bound


@kernel
def _bound(trial: Trial, arm: Arm, level: float) -> float:
    """Awaited outcomes count as if they had come in at the estimate, which spreads a batch."""
    if arm.known:
        return float(arm.known_value)
    # Without this, an arm whose outcomes all go missing would look untried for ever.
    awaited = arm.pending + arm.places + (arm.missing if arm.observed == 0 else 0)
    if trial.kind != BINARY:
        weight = max(arm.count, 1.0)
        sd = arm.estimate_sd * math.sqrt(weight / (weight + awaited))
        return float(arm.estimate + sd * math.sqrt(2 * level))
    wins, count = (
        (arm.alpha, arm.alpha + arm.beta) if arm.has_prior else (arm.count * arm.mean, arm.count)
    )
    wins, count = wins + awaited * arm.estimate, count + awaited
    return kl_bound(wins / count, level / count) if count > 0 else 1.0


@kernel
def _score_all(trial: Trial, arms: Arms, width: float) -> float:
    """Score each arm by its bound; returns the level, width² ln t, for t results in or awaited."""
    total = 0.0
    for number in range(len(arms)):
        total += arms[number].count + arms[number].pending
    level = width * width * math.log(max(total, 2.0))
    for number in range(len(arms)):
        arms[number].score = _bound(trial, arms[number], level)
    return level


@kernel
def plan(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    left = give_to_untried(arms, float(count))
    if left == 0:
        return OK
    believe(trial, arms)
    level = _score_all(trial, arms, constants[0])
    while left > 0:
        top, tied = top_score(arms)
        each, left = min(left / tied, 1.0), left - tied
        for number in range(len(arms)):
            arm = arms[number]
            if arm.open and arm.score == top:
                arm.places += each
                goes_on = left > 0 and arm.places < arm.room
                arm.score = _bound(trial, arm, level) if goes_on else -math.inf
    return OK
