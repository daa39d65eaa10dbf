"""Holland's rule: each arm that looks worse gets n* allocations, and the leader gets the rest."""

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from allocation.compiled import kernel
from allocation.fields import refuse
from allocation.indices.tiles import Tiles
from allocation.limits import OK
from allocation.policies.contract import Policy, Rule
from allocation.policies.estimates import score_by_mean
from allocation.policies.places import (
    fill_best,
    give_to_least_allocated,
    lacks,
    top_score,
    top_up,
)
from allocation.records import BINARY, Arm, Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design

_FEWEST = 2.0


class Holland(Policy):
    """Give each rival as many tries as its distance from the leader deserves. Needs a horizon."""

    name: Literal["holland"] = Field(title="Holland's rule", description="The policy.")

    def check(self, design: "Design") -> None:
        if design.horizon is None:
            raise refuse("horizon", "Holland's rule shares out a horizon. Give the trial one.")

    def plan(self, design: "Design") -> Rule:
        return plan


@kernel
def n_star(b: float, horizon: float) -> float:
    """b² ln(N² / (8π b⁴ ln N²)) for horizon N, where b is the leader's sd over its lead."""
    return b * b * math.log(horizon**2 / (8 * math.pi * b**4 * math.log(horizon**2)))


@kernel
def rival_pulls(b: float, horizon: float, arm_count: float) -> float:
    """n*, held at its peak for closer rivals, and kept between 2 and N / k.

    With x = b², n* is x ln(C / x²), which peaks at x = √C / e and then falls below 0.
    """
    if horizon <= _FEWEST * arm_count or b < 1e-50:
        return _FEWEST
    peak = math.sqrt(horizon / math.sqrt(8 * math.pi * math.log(horizon**2)) / math.e)
    return max(_FEWEST, min(n_star(min(b, peak), horizon), horizon // arm_count))


@kernel
def _sd(trial: Trial, arm: Arm) -> float:
    if trial.kind == BINARY:
        # From the posterior mean: two wins out of two do not show that an arm never loses.
        return math.sqrt(arm.score * (1 - arm.score))
    return float(trial.sd) or math.sqrt(arm.scatter / (arm.count - 1))


@kernel
def plan(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    if lacks(arms, _FEWEST):
        give_to_least_allocated(arms, float(count), False)
        return OK
    score_by_mean(trial, arms)
    (top, tied), leader_sd, sure, live, most = top_score(arms), 0.0, False, 0.0, 0.0
    for number in range(len(arms)):
        arm = arms[number]
        live += not arm.retired
        if arm.open and arm.score == top:
            sure |= arm.known
            leader_sd = max(leader_sd, 0.0 if arm.known else _sd(trial, arm))
    for number in range(len(arms)):
        arm = arms[number]
        arm.target = 0.0
        if arm.open and (arm.score < top or tied > 1):
            # A sure thing has no sd, so a rival's doubt is all the doubt that there is.
            sd = _sd(trial, arm) if sure and not arm.known else leader_sd
            b = sd / (top - arm.score) if arm.score < top else math.inf
            pulls = math.ceil(rival_pulls(b, float(trial.horizon), live))
            most, arm.target = max(most, pulls), 0.0 if arm.known else pulls
    for number in range(len(arms)):
        # The leader is tried alongside its rivals, or its own estimate would never improve.
        if arms[number].score == top and not arms[number].known:
            arms[number].target = most
    fill_best(arms, top_up(arms, float(count)))
    return OK
