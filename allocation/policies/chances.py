"""The probability that each arm's draw from its posterior is the highest, by integration.

P(i) = ∫ fᵢ ∏ Fⱼ over j ≠ i, on `posterior_grid`. The error is under 1e-5.
"""

import math

import numpy as np

from allocation.compiled import kernel
from allocation.policies import posterior_grid as grid
from allocation.records import Arm, Arms, Ints


@kernel
def sure_value(binary: bool, arm: Arm) -> float:
    """Where an arm with no doubt lies, on the scale on which draws are compared."""
    value = float(arm.estimate)
    return float(np.log(value) - np.log1p(-value)) if binary else value


@kernel
def set_chances(binary: bool, arms: Arms) -> None:
    """Set `target` to each open arm's chance of drawing highest. Needs `believe` first."""
    sure, sure_count, doubtful = -math.inf, 0, 0
    numbers = np.empty(len(arms), np.int64)
    for number in range(len(arms)):
        arm = arms[number]
        arm.target = 0.0
        if arm.open and arm.estimate_sd > 0:
            numbers[doubtful], doubtful = number, doubtful + 1
        elif arm.open and sure_value(binary, arm) >= sure:
            sure_count = sure_count + 1 if sure_value(binary, arm) == sure else 1
            sure = sure_value(binary, arm)
    total = rest = _integrate(binary, arms, numbers[:doubtful], sure) if doubtful else 1.0
    for number in range(len(arms)):
        total += arms[number].target
    for number in range(len(arms)):
        arm = arms[number]
        if arm.open and arm.estimate_sd > 0:
            # It can be drawn, however seldom, and a record must never call that impossible.
            arm.target = max(arm.target / total, 1e-15)
        elif arm.open and sure_value(binary, arm) == sure:
            arm.target = rest / total / sure_count


@kernel
def _integrate(binary: bool, arms: Arms, numbers: Ints, sure: float) -> float:
    """Fills `target` for the arms in doubt; returns the chance that all draw below `sure`."""
    origin = 0.0 if binary else _leading_estimate(arms, numbers)
    table, columns = grid.tabulate(binary, arms, numbers, origin)
    sure -= origin
    (top, bottom), all_below = grid.span(table, sure), 1.0
    while top > bottom and all_below > grid.NEGLIGIBLE:
        following = grid.next_point(table, top, bottom)
        all_below = grid.add_cell(binary, table, top, following)
        top = following
    for at in range(len(numbers)):
        arms[numbers[at]].target = table[grid.CHANCE, columns[at]]
    return all_below if top <= sure else 0.0


@kernel
def _leading_estimate(arms: Arms, numbers: Ints) -> float:
    best = -math.inf
    for number in numbers:
        best = max(best, arms[number].estimate)
    return best
