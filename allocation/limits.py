"""Horizon, budget, capacity and eligibility, which bind every policy in the same way."""

import math

import numpy as np

from allocation.compiled import kernel
from allocation.records import Arm, Arms, Ints, Trial

# What a decision can answer in place of an arm. All but the first three close the trial.
OK, MISSING, BY_PLACES = 0, -1, -2
TRIAL_FULL, BUDGET_SPENT, NO_ELIGIBLE_ARM, NOTHING_WORTH_FUNDING = -3, -4, -5, -6

SLIVER = 1e-9  # of a place: rounding error, not a plan

# Each cut costs a new plan, so among many dear arms the cuts must soon get coarse.
_CAREFUL_CUTS = 24


@kernel
def budget_left(trial: Trial) -> float:
    """With slack for the rounding of decimals only, so that three efforts of 0.1 fit in 0.3."""
    return float(trial.budget - trial.spent - trial.spent_error + trial.budget * 2.0**-50)


@kernel
def room_of(arm: Arm) -> int:
    room = int(max(arm.capacity - arm.enrolled, 0))
    if arm.stages:
        return min(room, 1) if arm.pending == 0 and 0 <= arm.stage < arm.stages else 0
    return room


@kernel
def open_arms(trial: Trial, arms: Arms, count: int) -> int:
    """Set each arm's `room` and `open` for a decision of `count`; OK, or why there can be none."""
    if trial.enrolled + count > trial.horizon:
        return TRIAL_FULL
    left, rooms, affordable, trial.cuts = budget_left(trial), 0, 0, 0
    for number in range(len(arms)):
        arm = arms[number]
        room = min(room_of(arm), count) if arm.eligible and not arm.retired else 0
        rooms += room
        if room * arm.effort > left:
            room = max(int(left / arm.effort), 0)
        affordable += room
        arm.room, arm.open, arm.settled, arm.places = room, room > 0, 0, 0.0
    if rooms < count:
        return NO_ELIGIBLE_ARM
    return OK if affordable >= count else BUDGET_SPENT


@kernel
def admit(trial: Trial, arms: Arms, chosen: Ints) -> int:
    """OK if these allocations, however they were chosen, pass no cap."""
    if trial.enrolled + len(chosen) > trial.horizon:
        return TRIAL_FULL
    for number in chosen:
        arms[number].settled = 0
    for number in chosen:
        arms[number].settled += 1
    cost = 0.0
    for number in chosen:
        arm = arms[number]
        if arm.settled > room_of(arm):
            return NO_ELIGIBLE_ARM
        cost += arm.settled * arm.effort
        arm.settled = 0
    # Summed in another order than the plan was, so the last bits may differ.
    return OK if cost * (1 - 1e-13) <= budget_left(trial) else BUDGET_SPENT


@kernel
def fit(trial: Trial, arms: Arms, count: int) -> int:
    """Hold a plan to the caps, and set each arm's `probability`.

    Returns how many places must be planned again, or a code.
    """
    left = _fit_batch(trial, arms, count) if count > 1 else 0
    share = 1 / count
    for number in range(len(arms)):
        arms[number].probability = min(arms[number].places * share, 1.0)
    return left


@kernel
def _fit_batch(trial: Trial, arms: Arms, count: int) -> int:
    """An arm that was given more than its room is settled at its room and closed."""
    over = False
    for number in range(len(arms)):
        arm = arms[number]
        if arm.open and arm.places > arm.room + SLIVER:
            arm.open, arm.settled, over = False, arm.room, True
    if not over:
        for number in range(len(arms)):
            if not arms[number].open:
                arms[number].places = arms[number].settled
        excess = _dearest_draw(arms, count) - budget_left(trial) if trial.budget < math.inf else 0.0
        if excess <= 0:
            return 0
        status = _cut_dearest(trial, arms, count, excess)
        if status <= 0:
            return status
    for number in range(len(arms)):
        arms[number].places = 0.0
        count -= arms[number].settled
    return count


@kernel
def _dearest_draw(arms: Arms, count: int) -> float:
    """An upper bound on what any rounding of the planned places can cost."""
    cost = dearest = 0.0
    for number in range(len(arms)):
        arm = arms[number]
        whole = int(arm.places + SLIVER)
        cost, count = cost + whole * arm.effort, count - whole
        if arm.places - whole > SLIVER:
            dearest = max(dearest, arm.effort)
    return cost + count * dearest


@kernel
def _reserve_cheapest(arms: Arms, count: int) -> float:
    """Mark the cheapest way to fill the batch as `reserved`, and return its cost."""
    cost = 0.0
    for number in range(len(arms)):
        arms[number].reserved = 0
    level = 0.0
    while count and level < math.inf:
        above = math.inf
        for number in range(len(arms)):
            arm = arms[number]
            if arm.effort == level:
                arm.reserved = min(arm.room, count)
                cost, count = cost + arm.reserved * level, count - arm.reserved
            elif arm.effort > level:
                above = min(above, arm.effort)
        level = above
    return cost


@kernel
def _cut_all_above(arms: Arms, effort: float) -> None:
    for number in range(len(arms)):
        arm = arms[number]
        if arm.effort >= effort:
            arm.room = max(int(0.75 * arm.places), arm.reserved)


@kernel
def _cut_dearest(trial: Trial, arms: Arms, count: int, excess: float) -> int:
    """Shrink the room of the dearest planned arm, but never below the cheapest way to fill up.

    So the batch is refused only if no choice of arms at all fits the budget. Returns 1 after a cut.
    """
    if trial.cuts == 0 and _reserve_cheapest(arms, count) > budget_left(trial):
        return BUDGET_SPENT
    dearest, cheapest = -1, math.inf
    for number in range(len(arms)):
        arm = arms[number]
        if arm.reserved:
            cheapest = min(cheapest, arm.effort)
        if arm.places > arm.reserved + SLIVER and (
            dearest < 0 or arm.effort > arms[dearest].effort
        ):
            dearest = number
    if dearest < 0 or arms[dearest].effort <= cheapest:
        return OK  # the plan is already a cheapest one; the excess was rounding
    arm = arms[dearest]
    trial.cuts += 1
    if trial.cuts <= _CAREFUL_CUTS:
        cut = max(1.0, np.floor(excess / (arm.effort - cheapest)))
        arm.room = int(max(np.ceil(arm.places - SLIVER) - cut, arm.reserved))
    else:
        _cut_all_above(arms, (arm.effort + cheapest) / 2)
    for number in range(len(arms)):
        arms[number].open, arms[number].settled = arms[number].room > 0, 0
    return 1
