"""ε-greedy: the best mean so far, except that a share ε of allocations is spread evenly."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from allocation.compiled import kernel
from allocation.fields import Count, Positive, Probability
from allocation.indices.tiles import Tiles
from allocation.limits import OK
from allocation.policies.contract import Rule
from allocation.policies.estimates import score_by_mean
from allocation.policies.forgetting import ForgetfulPolicy
from allocation.policies.places import fill_best, give_to_untried, top_score
from allocation.records import Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design


class EpsilonGreedy(ForgetfulPolicy):
    """Try each arm once; then take the best mean, but explore at random with probability ε."""

    name: Literal["epsilon_greedy"] = Field(title="ε-greedy", description="The policy.")
    epsilon: Probability = Field(
        default=0.1, title="Exploration (ε)", description="The share of allocations made at random."
    )
    decay: Positive | None = Field(
        default=None,
        description="Lets ε fall: to a half after this many allocations, a third after twice that.",
    )
    explore_for: Count | None = Field(
        default=None, description="Explore during this many allocations, then never again."
    )

    def plan(self, design: "Design") -> Rule:
        return plan

    def constants(self, design: "Design") -> Floats:
        until = np.inf if self.explore_for is None else self.explore_for
        return np.array([self.epsilon, self.decay or np.inf, until], dtype=np.float64)


@kernel
def plan(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    left = give_to_untried(arms, float(count))
    if left == 0:
        return OK
    epsilon, decay, until = constants[0], constants[1], constants[2]
    exploring, uncertain = 0.0, 0
    for made in range(trial.enrolled + count - int(left), trial.enrolled + count):
        exploring += epsilon / (1 + made / decay) if made < until else 0.0
    for number in range(len(arms)):
        uncertain += arms[number].open and not arms[number].known
    score_by_mean(trial, arms)
    top, tied = top_score(arms)
    explore = exploring / uncertain if uncertain else 0.0
    exploiting = left - exploring if uncertain else left
    exploit = exploiting / tied if count == 1 else 0.0
    for number in range(len(arms)):
        arm = arms[number]
        if arm.open:
            arm.places += explore * (not arm.known) + exploit * (arm.score == top)
    if count > 1:
        fill_best(arms, exploiting)
    return OK
