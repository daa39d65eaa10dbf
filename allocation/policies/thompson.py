"""Thompson sampling: each arm is chosen with the probability that it is the best."""

import math
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from pydantic import Field

from allocation.compiled import kernel
from allocation.indices.tiles import Tiles
from allocation.limits import BY_PLACES, OK
from allocation.policies.chances import set_chances, sure_value
from allocation.policies.contract import Rule
from allocation.policies.estimates import believe
from allocation.policies.forgetting import ForgetfulPolicy
from allocation.policies.places import top_score
from allocation.policies.posterior_grid import are_twins
from allocation.randomness import beta_log_odds, normal_pair, uniform
from allocation.records import BINARY, Arm, Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design


class Thompson(ForgetfulPolicy):
    """Draw a plausible mean for each arm from its posterior, and take the best draw."""

    shrinks: ClassVar[bool] = True

    name: Literal["thompson"] = Field(title="Thompson sampling", description="The policy.")
    top_two: bool = Field(
        default=False,
        description="Give half of the allocations to the winner's closest challenger. "
        "Finds the best arm sooner, and earns less on the way.",
    )

    def plan(self, design: "Design") -> Rule:
        return plan

    def choose(self, design: "Design") -> Rule:
        return choose

    def constants(self, design: "Design") -> Floats:
        return np.array([0.5 if self.top_two else 0.0])


@kernel
def _lead(arm: Arm, other: Arm) -> float:
    """By how many sds one arm stands above the other."""
    doubt = math.sqrt(arm.estimate_sd**2 + other.estimate_sd**2)
    return float((arm.estimate - other.estimate) / doubt) if doubt > 0 else -1e300


@kernel
def _score_challengers(arms: Arms, winner: int) -> None:
    for number in range(len(arms)):
        if arms[number].open:
            arms[number].score = _lead(arms[number], arms[winner])
    arms[winner].score = -math.inf


@kernel
def _draw(trial: Trial, arm: Arm) -> float:
    if arm.estimate_sd == 0:
        return sure_value(trial.kind == BINARY, arm)
    if trial.kind == BINARY:
        return beta_log_odds(trial, arm.alpha, arm.beta)
    return float(arm.estimate + arm.estimate_sd * normal_pair(trial)[0])


@kernel
def _pick_best(trial: Trial, arms: Arms) -> int:
    top, tied = top_score(arms)
    skip = int(uniform(trial) * tied) if tied > 1 else 0
    for number in range(len(arms)):
        if arms[number].open and arms[number].score == top:
            if skip == 0:
                return number
            skip -= 1
    return BY_PLACES


@kernel
def choose(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    believe(trial, arms)
    for number in range(len(arms)):
        if arms[number].open:
            arms[number].score = _draw(trial, arms[number])
    winner = _pick_best(trial, arms)
    if uniform(trial) >= constants[0]:
        return winner
    _score_challengers(arms, winner)
    return _pick_best(trial, arms)


@kernel
def plan(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    believe(trial, arms)
    set_chances(trial.kind == BINARY, arms)
    for number in range(len(arms)):
        arms[number].places += count * arms[number].target
    for number in range(len(arms) if constants[0] else 0):
        # Finding a challenger takes a pass over the arms: too dear for those that hardly ever win.
        if arms[number].target > 1e-9:
            _pass_on(arms, number, count * arms[number].target * constants[0])
    return OK


@kernel
def _pass_on(arms: Arms, winner: int, places: float) -> None:
    """Move `places` to its challengers from the winner, and likewise from each of its twins."""
    _score_challengers(arms, winner)
    (top, tied), twins, leader = top_score(arms), 0, arms[winner]
    if top == -math.inf:  # it is alone
        return
    for number in range(len(arms)):
        twins += arms[number].open and are_twins(arms[number], leader)
    level = _lead(leader, leader) == top  # twins are each other's challengers
    for number in range(len(arms)):
        arm = arms[number]
        if arm.open and are_twins(arm, leader):
            arm.places += places * ((twins - 1) / tied if level else 0.0) - places
            arm.target = 0.0
        elif arm.open and arm.score == top:
            arm.places += places * twins / tied
