"""The part of the Gittins policy that funds staged projects. Their indices need no tiles."""

import math
from typing import TYPE_CHECKING

import numpy as np

from allocation.compiled import kernel
from allocation.indices.staged import project_indices
from allocation.indices.tiles import Tiles
from allocation.limits import NOTHING_WORTH_FUNDING, OK
from allocation.policies.contract import Appraisal
from allocation.policies.gittins_time import effort_scale
from allocation.policies.ranking import find_leaders, rank_open, sink
from allocation.records import Arm, Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design
    from allocation.state import State

# Without a discount, the index is its limit: expected reward over expected effort.
_NO_DISCOUNT = math.nextafter(1.0, 0.0)


def staged_constants(design: "Design", discount: float | None) -> Floats:
    """Every stage's index, at its project's `start` plus its number; then the discount."""
    discount = _NO_DISCOUNT if discount is None else discount
    indices = [project_indices(arm.stages, discount) for arm in design.arms if arm.stages]
    return np.concatenate([*indices, [discount]])


def appraise_projects(state: "State") -> Appraisal:
    """A project has an index until it ends. Nothing about it is estimated."""
    arms = state.arms
    _score(arms, state.constants)
    index = np.where(np.isfinite(arms["score"]), arms["score"], np.nan)
    estimate = np.where(arms["known"], arms["known_value"], np.nan)
    zeros = np.where(arms["known"], 0.0, np.nan)
    return Appraisal(estimate, zeros, index, zeros)


@kernel
def _index(arm: Arm, constants: Floats) -> float:
    if arm.known:
        return float(arm.known_value * effort_scale(constants[-1], arm.effort))
    return float(constants[arm.start + arm.stage]) if 0 <= arm.stage < arm.stages else -math.inf


@kernel
def _score(arms: Arms, constants: Floats) -> None:
    for number in range(len(arms)):
        arms[number].score = _index(arms[number], constants)


@kernel
def fund(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    """One place each for the best projects, if enough of them beat both 0 and the sure thing."""
    _score(arms, constants)
    bar = 0.0
    for number in range(len(arms)):
        if arms[number].known and arms[number].eligible and not arms[number].retired:
            bar = max(bar, arms[number].score)
    heap, left = rank_open(arms), float(count)
    leaders = np.empty(len(heap), np.int64)
    while left > 0:
        if arms[heap[0]].score <= bar:
            return NOTHING_WORTH_FUNDING
        tied = find_leaders(arms, heap, leaders)
        for place in leaders[:tied][::-1]:
            arms[heap[place]].places += min(left / tied, 1.0)
            arms[heap[place]].score = -math.inf
            sink(arms, heap, place)
        left -= tied
    return OK
