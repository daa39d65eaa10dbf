"""How alike two combinations are, in each of the ways that could make their scores alike.

Each way is the covariance of a family of random effects, scaled to a variance of about 1. Loops
run in a fixed order and use only + − × ÷, so every machine gets the same bits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from allocation.combinations.algebra import add_multiple
from allocation.combinations.space import Genes, Space
from allocation.compiled import kernel
from allocation.records import Floats

# Of any factors: single levels, pairs of levels, and whatever is peculiar to a whole combination.
# Of schedules: the time given to each activity, which follows which, and the time of day.
LEVELS, PAIRS, WHOLE, AMOUNTS, SUCCESSIONS, TIMES = range(6)

_MOST_ACTIVITIES = 40


class Panel(NamedTuple):
    """Combinations to compare with, a column for each, so that loops over them vectorise."""

    genes: Genes  # by factor
    chance: Floats  # by factor: of a match between random levels
    amounts: NDArray[np.int16]  # by activity; no rows unless it is a schedule
    successions: NDArray[np.int16]  # by activity and next activity
    times: Floats  # by slot and activity: how much of it there is around then


def activities_of(space: Space) -> int:
    """How many activities a schedule has, if it is one whose slots can share what they learn."""
    count = len(space.levels[0])
    return count if space.is_schedule and len(space.names) > 2 and count <= _MOST_ACTIVITIES else 0


def panel_of(space: Space, members: Genes, activities: int) -> Panel:
    genes = np.ascontiguousarray(members.T)
    chance = np.array([1 / len(levels) for levels in space.levels])
    return Panel(genes, chance, *_tally(genes, activities))


@kernel
def _tally(genes: Genes, activities: int) -> tuple[Genes, Genes, Floats]:
    slots, count = genes.shape
    amounts = np.zeros((activities, count), np.int16)
    successions = np.zeros((activities * activities, count), np.int16)
    times = np.zeros((slots * activities, count))
    reach = 1 + slots // 6
    for slot in range(slots if activities else 0):
        for at in range(count):
            activity = genes[slot, at]
            amounts[activity, at] += 1
            if slot:
                successions[genes[slot - 1, at] * activities + activity, at] += 1
            for near in range(max(slot - reach + 1, 0), min(slot + reach, slots)):
                times[near * activities + activity, at] += 1 - abs(near - slot) / reach
    return amounts, successions, times


@kernel
def _compare_levels(genes: Genes, panel: Panel, out: Floats) -> None:
    """With c = match − chance for each factor: Σc, and the sum of c·c′ over pairs of factors."""
    levels, pairs, whole = out[LEVELS], out[PAIRS], out[WHOLE]
    level_scale = pair_scale = 0.0
    for factor in range(len(genes)):
        theirs, mine, chance = panel.genes[factor], genes[factor], panel.chance[factor]
        for at in range(len(theirs)):
            match = 1.0 if theirs[at] == mine else 0.0
            pairs[at] += levels[at] * (match - chance)
            levels[at] += match - chance
            whole[at] += match
        pair_scale += level_scale * (1 - chance)
        level_scale += 1 - chance
    for at in range(len(levels)):
        levels[at] /= level_scale or 1.0
        pairs[at] /= pair_scale or 1.0
        whole[at] = 1.0 if whole[at] == len(genes) else 0.0


@kernel
def _compare_schedules(genes: Genes, panel: Panel, out: Floats) -> None:
    amounts, successions, times = out[AMOUNTS], out[SUCCESSIONS], out[TIMES]
    slots, activities = len(genes), len(panel.amounts)
    mine, share = np.zeros(activities), 1 / slots
    for slot in range(slots):
        mine[genes[slot]] += 1
        around = panel.times[slot * activities + genes[slot]]
        for at in range(len(times)):
            times[at] += around[at] * share
        if slot:
            alike = panel.successions[genes[slot - 1] * activities + genes[slot]]
            for at in range(len(times)):
                successions[at] += alike[at] * share
    # A smooth curve for each activity, so that more of it can first help and then pall.
    width = 8 * slots / activities
    for activity in range(activities):
        theirs, amount = panel.amounts[activity], mine[activity]
        for at in range(len(amounts)):
            gap = theirs[at] - amount
            amounts[at] += 6 / activities * width / (width + gap * gap)


@kernel
def _compare(genes: Genes, panel: Panel, out: Floats) -> None:
    out.fill(0.0)
    _compare_levels(genes, panel, out)
    if len(panel.amounts):
        _compare_schedules(genes, panel, out)


@kernel
def covariances(members: Genes, panel: Panel, weights: Floats) -> Floats:
    """The weighted sum of the similarities, with a row for each member."""
    total = np.zeros((len(members), panel.genes.shape[1]))
    ways = np.empty((len(weights), total.shape[1]))
    for row in range(len(members)):
        _compare(members[row], panel, ways)
        for way in range(len(weights)):
            add_multiple(total[row], weights[way], ways[way])
    return total
