"""Each arm's chance of being best, and the expected loss from choosing it."""

import math

import numpy as np

from allocation.compiled import kernel
from allocation.evidence import fade, refresh_all
from allocation.policies import posterior_grid as grid
from allocation.policies.chances import set_chances
from allocation.policies.estimates import believe
from allocation.records import BINARY, EVERYTHING, FIRST, Arms, Floats, Trial


@kernel
def weighed(trial: Trial, arms: Arms, memory: Floats) -> Arms:
    """A copy of the arms, with posteriors and, in `target`, each one's chance of being best.

    Retired arms are out of the running.
    """
    arms = arms.copy()
    if trial.recall == FIRST:  # a policy that has stopped learning must not stop the analysis
        trial.recall = EVERYTHING
        refresh_all(trial, arms, memory)
        trial.recall = FIRST
    fade(trial, arms)
    believe(trial, arms)
    for number in range(len(arms)):
        arms[number].open = not arms[number].retired
    set_chances(trial.kind == BINARY, arms)
    return arms


@kernel
def expected_losses(binary: bool, arms: Arms) -> Floats:
    """E[the best true mean] less each arm's expected mean, for `weighed` arms."""
    leader, sure, numbers, doubtful = -math.inf, -math.inf, np.empty(len(arms), np.int64), 0
    for number in range(len(arms)):
        arm = arms[number]
        leader = max(leader, arm.estimate) if arm.open else leader
        if arm.open and arm.estimate_sd > 0:
            numbers[doubtful], doubtful = number, doubtful + 1
        elif arm.open:
            sure = max(sure, arm.estimate)
    origin = 0.0 if binary else leader
    table, _ = grid.tabulate(binary, arms, numbers[:doubtful], origin)
    best = _expected_best(binary, table, sure - origin)
    losses = np.empty(len(arms))
    for number in range(len(arms)):
        losses[number] = max(best, leader - origin) - (arms[number].estimate - origin)
    return losses


@kernel
def _mean_at(binary: bool, point: float) -> float:
    return 1 / (1 + math.exp(-point)) if binary else point


@kernel
def _expected_best(binary: bool, table: Floats, sure: float) -> float:
    """The grid's top less ∫ P(all lie below x) dx, by Simpson's rule on the chances' own grid."""
    least = float(np.log(max(sure, 0.0)) - np.log1p(-max(sure, 0.0))) if binary else sure
    top, bottom = grid.span(table, least)
    best, all_below = max(_mean_at(binary, top), sure), 1.0
    while top > bottom and all_below > grid.NEGLIGIBLE:
        following = grid.next_point(table, top, bottom)
        all_below = grid.add_cell(binary, table, top, following)
        for row, weight in enumerate((1.0, 4.0, 1.0)):
            mean = _mean_at(binary, top + (following - top) * row / 2)
            height = weight * (mean * (1 - mean) if binary else 1.0)
            for column in range(table.shape[1]):
                height *= table[grid.BELOW + row, column] ** int(table[grid.TWINS, column])
            best -= height * (top - following) / 6
        top = following
    return best
