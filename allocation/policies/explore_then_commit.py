"""Explore-then-commit: m outcomes from each arm, then the best of those means for good."""

import math
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from allocation.compiled import kernel
from allocation.fields import MOST_OUTCOMES, Positive, PositiveCount, refuse
from allocation.indices.tiles import Tiles
from allocation.limits import OK
from allocation.policies.contract import Policy, Recall, Rule
from allocation.policies.estimates import score_by_mean
from allocation.policies.places import (
    fill_best,
    give_to_best,
    give_to_least_allocated,
    lacks,
    load,
    top_score,
)
from allocation.records import FIRST, Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design


def exploration_length(gap: float, sd: float, horizon: int) -> int:
    """Pulls per arm that minimise explore-then-commit's regret bound for two arms.

    m = max(1, ⌈4 sd² / gap² · ln(horizon · gap² / (4 sd²))⌉), for sd-subgaussian outcomes.
    """
    log_scale = 2 * (math.log(2 * sd) - math.log(gap))
    log_term = math.log(horizon) - log_scale
    return max(1, math.ceil(math.exp(log_scale) * log_term)) if log_term > 0 else 1


class ExploreThenCommit(Policy):
    """Try each arm m times, wait for those outcomes, then stay with the best."""

    name: Literal["explore_then_commit"] = Field(
        title="Explore, then commit", description="The policy."
    )
    m: PositiveCount | None = Field(
        default=None, title="Tries per arm (m)", description="Outcomes to gather from each arm."
    )
    gap: Positive | None = Field(
        default=None,
        description="In place of m: the difference in means to expect. Needs the horizon.",
    )
    sd: Positive | None = Field(
        default=None,
        title="Standard deviation",
        description="With gap: the outcomes' sd. By default the trial's own, or ½ if binary.",
    )

    @model_validator(mode="after")
    def _has_one_length(self) -> Self:
        if (self.m is None) == (self.gap is None):
            raise refuse("m", "Give either m, or the gap from which to work it out.")
        if self.m is not None and self.sd is not None:
            raise refuse("sd", "sd serves only to work out m from a gap. Remove it.")
        return self

    def check(self, design: "Design") -> None:
        if self.gap is not None and design.horizon is None:
            raise refuse("horizon", "Working out m from a gap needs the horizon.")
        if self.gap is not None and not self._noise(design):
            raise refuse("policy.sd", "Working out m from a gap needs the outcomes' sd.")

    def length(self, design: "Design") -> int:
        """m, as given or as worked out."""
        if self.m is not None:
            return self.m
        assert self.gap is not None and design.horizon is not None
        return min(exploration_length(self.gap, self._noise(design), design.horizon), MOST_OUTCOMES)

    def _noise(self, design: "Design") -> float:
        return self.sd or design.outcome.sd or (0.5 if design.outcome.type == "binary" else 0.0)

    def recall(self, design: "Design") -> Recall:
        # Later outcomes never reach the evidence, so the commitment needs no memory of its own.
        return Recall(FIRST, self.length(design))

    def plan(self, design: "Design") -> Rule:
        return plan

    def constants(self, design: "Design") -> Floats:
        return np.array([self.length(design)], dtype=np.float64)


@kernel
def plan(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    if lacks(arms, constants[0]):
        give_to_least_allocated(arms, float(count), False)
        return OK
    score_by_mean(trial, arms)
    top, room = top_score(arms)[0], 0
    for number in range(len(arms)):
        room += arms[number].room * (arms[number].open and arms[number].score == top)
    if room < count:
        fill_best(arms, float(count))
        return OK
    # Among equal means the most allocated wins, so the first draw between them settles it.
    for number in range(len(arms)):
        arm = arms[number]
        beyond = load(arm) + arm.missing - (0.0 if arm.known else constants[0])
        arm.score = beyond if arm.score == top else -math.inf
    give_to_best(arms, float(count))
    return OK
