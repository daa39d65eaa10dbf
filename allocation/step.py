"""One decision, from the state to the chosen arms. Server, verifier and simulator all run this."""

from allocation.compiled import kernel
from allocation.evidence import fade
from allocation.guards import explore_after_change
from allocation.indices.tiles import Tiles
from allocation.limits import BY_PLACES, OK, SLIVER, fit, open_arms
from allocation.policies.contract import Rule
from allocation.randomness import DRAW, start_stream, uniform
from allocation.records import Arms, Floats, Ints, Trial

_ALERT, _GUARDED = 1, 2


def decide(
    plan: Rule,
    choose: Rule,
    trial: Trial,
    arms: Arms,
    constants: Floats,
    tiles: Tiles,
    chosen: Ints,
    with_probabilities: bool,
) -> int:
    """Fill `chosen` with arms, among those marked `eligible`. Returns OK, MISSING or why not.

    Only scratch fields change. `with_probabilities` makes sure that each arm's `probability` is
    set, and never changes the choice. The server runs this outline as Python, since handing a
    function to compiled code costs more than a decision; the simulator runs `compiled_decide`.
    Under guard rails, `choose` is `guards.steer`.
    """
    count = len(chosen)
    status = _begin(trial, arms, count)
    if status < 0:
        return status
    arm = BY_PLACES
    if count == 1 and status == OK:
        arm = choose(trial, arms, constants, tiles, count)
        if arm < 0 and arm != BY_PLACES:
            return arm
    left = count if arm == BY_PLACES or with_probabilities else 0
    guarded = status == _GUARDED
    if guarded:
        left = choose(trial, arms, constants, tiles, count)
    while left > 0:
        status = plan(trial, arms, constants, tiles, left)
        if status < 0:
            return status
        if guarded:
            left = choose(trial, arms, constants, tiles, count)
        else:
            left = _constrain(trial, arms, left, count)
    if left < 0:
        return left
    if arm != BY_PLACES:
        chosen[0] = arm
    elif count == 1:
        chosen[0] = _draw_one(trial, arms)
    else:
        _draw_batch(trial, arms, chosen)
    return OK


compiled_decide = kernel(decide)


@kernel
def _begin(trial: Trial, arms: Arms, count: int) -> int:
    """OK, a closing code, or why the policy's plan will be changed, which rules out a short cut."""
    fade(trial, arms)
    start_stream(trial, DRAW)
    status, trial.asked = open_arms(trial, arms, count), 0
    if status != OK:
        return status
    return _GUARDED if trial.guarded else _ALERT if trial.clock < trial.alert_until else OK


@kernel
def _constrain(trial: Trial, arms: Arms, planned: int, count: int) -> int:
    explore_after_change(trial, arms, planned)
    return fit(trial, arms, count)


@kernel
def _draw_one(trial: Trial, arms: Arms) -> int:
    point, last = uniform(trial), 0
    for number in range(len(arms)):
        if arms[number].places > 0:
            point, last = point - arms[number].places, number
            if point < 0:
                break
    return last


@kernel
def _draw_batch(trial: Trial, arms: Arms, chosen: Ints) -> None:
    """Systematic sampling: each arm gets its places rounded down or up, and on average exactly."""
    filled = fractional = 0
    for number in range(len(arms)):
        whole = int(arms[number].places + SLIVER)
        fractional += arms[number].places - whole > SLIVER
        for _ in range(min(whole, len(chosen) - filled)):
            chosen[filled], filled = number, filled + 1
    point = uniform(trial)
    for number in range(len(arms)):
        fraction = arms[number].places - int(arms[number].places + SLIVER)
        if fraction > SLIVER and filled < len(chosen):
            point -= fraction
            # The second condition keeps rounding error from leaving the last place empty.
            if point < 0 or fractional == len(chosen) - filled:
                chosen[filled], filled, point = number, filled + 1, point + 1
            fractional -= 1
    for place in range(len(chosen) - 1, 0, -1):
        other = int(uniform(trial) * (place + 1))
        chosen[place], chosen[other] = chosen[other], chosen[place]
