"""An arm's index in a running trial, whether its outcomes are yes-or-no or numeric.

Take one `lens` for a decision, and one `outlook` for each effort; then ask for each arm's index.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from allocation.beliefs import Pool, beta_belief, learn_beta, learn_pool, numeric_belief
from allocation.indices.lean import lean_kernel
from allocation.indices.tiles import Tiles
from allocation.policies.gittins_binary import binary_index, is_rough, touch_binary_tiles
from allocation.policies.gittins_numeric import numeric_index
from allocation.policies.gittins_time import Outlook, time_constants
from allocation.records import NUMERIC, Arm, Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design

_ROUGH, _LEARNS_BETA, _EXACT = -3, -2, -1  # the constants before these are about time


class Lens(NamedTuple):
    """What all the arms together say about each, and how finely to look."""

    rough: bool
    exact: bool
    alpha: float  # with beta, the prior of a yes-or-no arm that has none of its own
    beta: float
    pool: Pool


def index_constants(design: "Design", discount: float | None, learn_prior: bool) -> Floats:
    flags = is_rough(design), learn_prior, discount is not None
    return np.append(time_constants(design, discount), flags)


@lean_kernel
def take_lens(trial: Trial, arms: Arms, constants: Floats) -> Lens:
    rough, exact = constants[_ROUGH] > 0, constants[_EXACT] > 0
    if trial.kind != NUMERIC:
        alpha, beta = learn_beta(arms) if constants[_LEARNS_BETA] else (1.0, 1.0)
        return Lens(rough, exact, alpha, beta, Pool(0.0, 0.0, 0.0))
    pool = learn_pool(trial, arms)
    if exact and trial.sd:
        # With the sd and the discount both given, nothing is missing from the textbook's problem.
        pool = Pool(pool.centre, 0.0, pool.variance)
    return Lens(rough, exact, 1.0, 1.0, pool)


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
        return numeric_index(trial, arm, lens.pool, awaited, discount, lens.exact, tiles)
    alpha, beta = beta_belief(arm, lens.alpha, lens.beta)
    return binary_index(alpha, beta, awaited, discount, lens.rough, tiles)


@lean_kernel
def posterior(trial: Trial, arm: Arm, lens: Lens) -> tuple[float, float]:
    """The mean and sd of the belief that an arm's index rests on."""
    if arm.known:
        return float(arm.known_value), 0.0
    if trial.kind == NUMERIC:
        belief = numeric_belief(trial, arm, lens.pool)
        return belief.mean, belief.sd / math.sqrt(belief.n * (1 - 2 / belief.dof))
    alpha, beta = beta_belief(arm, lens.alpha, lens.beta)
    mean = alpha / (alpha + beta)
    return mean, math.sqrt(mean * (1 - mean) / (alpha + beta + 1))


@lean_kernel
def touch_tiles(
    trial: Trial, arm: Arm, steps: int, lens: Lens, discount: float, tiles: Tiles
) -> None:
    """Look up the states that the arm may be in after about `steps` more allocations."""
    for awaited in (0, 1, arm.pending + steps):
        _plain_index(trial, arm, float(awaited), lens, discount, tiles)
    if trial.kind != NUMERIC:
        alpha, beta = beta_belief(arm, lens.alpha, lens.beta)
        touch_binary_tiles(alpha, beta, steps, discount, lens.rough, tiles)
