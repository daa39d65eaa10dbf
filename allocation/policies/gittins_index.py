"""An arm's index in a running trial, whether its outcomes are yes-or-no or numeric.

Take one `lens` for a decision, and one `outlook` for each effort; then ask for each arm's index.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from allocation.beliefs import (
    Pool,
    belief_moments,
    beta_belief,
    beta_moments,
    learn_beta,
    numeric_belief,
)
from allocation.compiled import lean_kernel
from allocation.indices.tiles import Tiles
from allocation.policies.gittins_binary import binary_index, is_rough, touch_binary_tiles
from allocation.policies.gittins_numeric import Survey, numeric_index, stated_ceiling, survey_arms
from allocation.policies.gittins_time import Outlook, time_constants
from allocation.records import NUMERIC, Arm, Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design

_ROUGH, _LEARNS_BETA, _EXACT, _CEILING = range(-4, 0)  # the constants before these are about time
_HIGH_RUNGS = 1 - 1 / 1100


class Lens(NamedTuple):
    """What all the arms together say about each, and how finely to look."""

    rough: bool
    exact: bool
    alpha: float  # with beta, the prior of a yes-or-no arm that has none of its own
    beta: float
    survey: Survey


def index_constants(design: "Design", discount: float | None, learn_prior: bool) -> Floats:
    flags = is_rough(design), learn_prior, discount is not None
    return np.append(time_constants(design, discount), [*flags, stated_ceiling(design)])


@lean_kernel
def take_lens(trial: Trial, arms: Arms, constants: Floats) -> Lens:
    rough, exact = constants[_ROUGH] > 0, constants[_EXACT] > 0
    if trial.kind != NUMERIC:
        alpha, beta = learn_beta(arms) if constants[_LEARNS_BETA] else (1.0, 1.0)
        return Lens(rough, exact, alpha, beta, Survey(Pool(0.0, 0.0, 0.0), 1.0, 0.0, 0.0))
    return Lens(rough, exact, 1.0, 1.0, survey_arms(trial, arms, constants[_CEILING], exact))


@lean_kernel
def arm_index(
    trial: Trial, arm: Arm, awaited: float, lens: Lens, seen: Outlook, tiles: Tiles
) -> float:
    """The index per unit of effort with `awaited` outcomes to come; NaN for want of a tile."""
    if arm.known:
        return float(arm.known_value * seen.scale)
    index = _plain_index(trial, arm, awaited, lens, seen.discount, tiles)
    if seen.blend:
        further = _plain_index(trial, arm, awaited, lens, seen.next_discount, tiles)
        index += seen.blend * (further - index)
    return index * seen.scale


@lean_kernel
def _plain_index(
    trial: Trial, arm: Arm, awaited: float, lens: Lens, discount: float, tiles: Tiles
) -> float:
    if trial.kind == NUMERIC:
        return numeric_index(trial, arm, lens.survey, awaited, discount, lens.exact, tiles)
    alpha, beta = beta_belief(arm, lens.alpha, lens.beta)
    return binary_index(alpha, beta, awaited, discount, _is_rough(lens, discount), tiles)


@lean_kernel
def _is_rough(lens: Lens, discount: float) -> bool:
    """A busy trial passes through the high rungs in seconds, too fast to repay a lattice tile."""
    return lens.rough or (not lens.exact and discount > _HIGH_RUNGS)


@lean_kernel
def present_index(trial: Trial, arm: Arm, lens: Lens, seen: Outlook, tiles: Tiles) -> float:
    """`arm_index` with the arm's pending allocations awaited.

    From one decision to the next, most yes-or-no arms have not changed, and need no lookup.
    """
    awaited = float(arm.pending)
    if trial.kind == NUMERIC or arm.known or seen.blend:
        return arm_index(trial, arm, awaited, lens, seen, tiles)
    alpha, beta = beta_belief(arm, lens.alpha, lens.beta)
    memo = arm.memo
    if (memo[0] != alpha) | (memo[1] != beta) | (memo[2] != awaited) | (memo[3] != seen.discount):
        rough = _is_rough(lens, seen.discount)
        index = binary_index(alpha, beta, awaited, seen.discount, rough, tiles)
        if math.isnan(index):
            return index
        memo[0], memo[1], memo[2], memo[3], memo[4] = alpha, beta, awaited, seen.discount, index
    return float(memo[4] * seen.scale)


@lean_kernel
def posterior(trial: Trial, arm: Arm, lens: Lens) -> tuple[float, float]:
    """The mean and sd of the belief that an arm's index rests on."""
    if arm.known:
        return float(arm.known_value), 0.0
    if trial.kind == NUMERIC:
        return belief_moments(numeric_belief(trial, arm, lens.survey.pool))
    alpha, beta = beta_belief(arm, lens.alpha, lens.beta)
    return beta_moments(alpha, beta)


@lean_kernel
def touch_tiles(
    trial: Trial, arm: Arm, steps: int, lens: Lens, discount: float, tiles: Tiles
) -> None:
    """Look up the states that the arm may be in after about `steps` more allocations."""
    for awaited in (0, 1, arm.pending + steps):
        _plain_index(trial, arm, float(awaited), lens, discount, tiles)
    if trial.kind != NUMERIC:
        alpha, beta = beta_belief(arm, lens.alpha, lens.beta)
        touch_binary_tiles(alpha, beta, steps, discount, _is_rough(lens, discount), tiles)
