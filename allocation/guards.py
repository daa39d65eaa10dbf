"""Guard rails, which reshape any policy's plan: burn-in, held shares, control, floor and cap."""

from allocation.blocks import after_burn_in, begins_block, deal
from allocation.compiled import kernel
from allocation.evidence import fade
from allocation.indices.tiles import Tiles
from allocation.limits import budget_left, fit, open_arms, room_of
from allocation.records import Arms, Floats, Trial

_NEXT_TO_NOTHING = 1e-200  # the weight of an arm that the policy passed over


@kernel
def steer(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    """Take a decision one step on: 0 once `places` are final, or a closing code.

    A number above 0 asks the policy to plan that many places, and to be called again. It stands in
    for the policy's `choose`, so that a trial without guard rails never compiles any of this.
    """
    if not trial.asked and begins_block(trial, count):
        trial.asked = open_block(trial, arms)
        return int(trial.asked)
    left = count
    if trial.asked and trial.block_size:
        keep_fresh(trial, arms, trial.asked)
        open_arms(trial, arms, count)
    elif trial.asked:
        left = _reshape(trial, arms, trial.aside, trial.asked, count)
    while left > 0:
        trial.asked, trial.aside = left, _set_control_aside(trial, arms)
        if not trial.block_size and after_burn_in(trial, count):
            break
        left = _reshape(trial, arms, trial.aside, left, count)
    return left


@kernel
def explore_after_change(trial: Trial, arms: Arms, count: int) -> None:
    """For a while after a detected change, a share of the plan is spread evenly."""
    if trial.clock >= trial.alert_until:
        return
    uncertain = 0
    for number in range(len(arms)):
        uncertain += arms[number].open and not arms[number].known
    for number in range(len(arms) if uncertain else 0):
        arm = arms[number]
        even = count / uncertain if arm.open and not arm.known else 0.0
        arm.places += trial.alert_share * (even - arm.places)


@kernel
def open_block(trial: Trial, arms: Arms) -> int:
    """Open the arms for a block's plan, whoever is eligible now. Returns its size, maybe 0."""
    fade(trial, arms)
    size, left, rooms = min(trial.block_size, trial.horizon - trial.enrolled), budget_left(trial), 0
    for number in range(len(arms)):
        arm = arms[number]
        arm.room = 0 if arm.retired or left / arm.effort < 1 else min(room_of(arm), size)
        arm.open, arm.places, rooms = arm.room > 0, 0.0, rooms + arm.room
    _set_control_aside(trial, arms)
    return int(min(size, rooms))


@kernel
def keep_fresh(trial: Trial, arms: Arms, size: int) -> None:
    explore_after_change(trial, arms, size)
    for number in range(len(arms)):
        arms[number].fresh = arms[number].places / max(size, 1)


@kernel
def _set_control_aside(trial: Trial, arms: Arms) -> int:
    """Close a control that has a fixed share, unless it is alone. Returns its number, or −1."""
    control, others = -1, False
    for number in range(len(arms) if trial.control_share else 0):
        if arms[number].open:
            control = number if arms[number].control else control
            others |= not arms[number].control
    if control < 0 or not others:
        return -1
    arms[control].open = False
    return control


@kernel
def _reshape(trial: Trial, arms: Arms, control: int, planned: int, count: int) -> int:
    """Apply the rails to `planned` of the decision's `count` places, then answer as `fit` does."""
    adaptive = after_burn_in(trial, count)
    if trial.block_size and adaptive:
        held = min(trial.held_for / adaptive, 1.0)
        for number in range(len(arms)):
            arm = arms[number]
            share = arm.held if held == 1 else held * arm.held + (1 - held) * arm.fresh
            arm.places = share if arm.open else 0.0
    else:
        explore_after_change(trial, arms, planned)
    # In a batch that ends the burn-in, the rails hold for the places after it.
    places = planned * (adaptive / count)
    fixed = min(trial.control_share * adaptive, places) if control >= 0 else 0.0
    _bound(arms, places - fixed, trial.min_probability * adaptive, trial.max_probability * adaptive)
    if control >= 0:
        arms[control].open, arms[control].places = True, fixed
    if adaptive < count:
        deal(trial, arms, planned - places)
    return fit(trial, arms, count)


@kernel
def _bound(arms: Arms, total: float, low: float, high: float) -> None:
    """Make each open arm's places min(max(λ × places, low), high), with the λ that sums to `total`.

    Where too few arms are open for that, they share evenly. Each round pins the arms on the side
    that is overstepped by more: the correction to λ can only push those further out.
    """
    free = 0
    for number in range(len(arms)):
        arm = arms[number]
        arm.loose, free = arm.open, free + arm.open
        arm.places = max(arm.places, _NEXT_TO_NOTHING) if arm.open else 0.0
    low, high = min(low, total / free), max(high, total / free)
    while free:
        weight = short = over = 0.0
        for number in range(len(arms)):
            weight += arms[number].places * arms[number].loose
        scale = max(total, 0.0) / weight
        for number in range(len(arms)):
            if arms[number].loose:
                short += max(low - scale * arms[number].places, 0.0)
                over += max(scale * arms[number].places - high, 0.0)
        for number in range(len(arms)):
            arm = arms[number]
            places = scale * arm.places
            pinned = places < low if short > over else places > high or not over
            if arm.loose and pinned:
                arm.places = min(max(places if places > 1e-100 else 0.0, low), high)
                arm.loose, free, total = False, free - 1, total - arm.places
