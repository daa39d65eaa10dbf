"""Blocks: permuted ones, which keep a ratio, and those for which a policy's shares are held."""

from allocation.compiled import kernel
from allocation.randomness import BLOCK, start_stream, uniform
from allocation.records import Arm, Arms, Ints, Trial


@kernel
def after_burn_in(trial: Trial, count: int) -> int:
    """How many of the next `count` allocations are the policy's."""
    return int(min(max(trial.enrolled + count - trial.burn_in, 0), count))


@kernel
def begins_block(trial: Trial, count: int) -> bool:
    """Whether a decision of `count` reaches past the shares that are held, and needs fresh ones."""
    return bool(trial.block_size > 0 and after_burn_in(trial, count) > trial.held_for)


@kernel
def deal(trial: Trial, arms: Arms, places: float) -> None:
    """Plan from what is left of the permuted block, like balls from an urn; then from new ones."""
    unused = parts = 0
    for number in range(len(arms)):
        arm = arms[number]
        if arm.open:
            unused += arm.part * trial.block_repeats - arm.block_used
            parts += arm.part
    from_present = min(places, unused)
    for number in range(len(arms)):
        arm = arms[number]
        if arm.open:
            own = arm.part * trial.block_repeats - arm.block_used
            arm.places += own * from_present / max(unused, 1)
            arm.places += arm.part * (places - from_present) / parts


@kernel
def count_in_blocks(trial: Trial, arms: Arms, chosen: Ints) -> bool:
    """Give a decision its places, before it is enrolled. True if it `touched` other arms."""
    begins = begins_block(trial, len(chosen))
    for number in range(len(arms) if begins else 0):
        arm = arms[number]
        arm.touched, arm.held = arm.touched or arm.held != arm.fresh, arm.fresh
    if trial.block_size:
        trial.held_for = (trial.held_for - after_burn_in(trial, len(chosen))) % trial.block_size
    if not (trial.permuted or trial.enrolled < trial.burn_in):
        return begins
    # All are counted first, since the order within a decision is only a shuffle.
    for place in range(len(chosen)):
        arms[chosen[place]].block_used += _part(trial, arms[chosen[place]]) > 0
    for place in range(len(chosen)):
        arm = arms[chosen[place]]
        while arm.block_used > arm.part * trial.block_repeats:
            _next_block(trial, arms, len(chosen))
            begins = True
    return begins


@kernel
def _part(trial: Trial, arm: Arm) -> int:
    """After the burn-in, a control with a share of its own takes no part in blocks."""
    apart = arm.control and trial.control_share > 0 and trial.enrolled >= trial.burn_in
    return 0 if apart else int(arm.part)


@kernel
def _next_block(trial: Trial, arms: Arms, count: int) -> None:
    """Places that eligibility or a hand left unused are carried over, up to one block's worth."""
    start, parts = trial.enrolled + count, 0
    for number in range(len(arms)):
        arm = arms[number]
        part = _part(trial, arm)
        used = max(arm.block_used - arm.part * trial.block_repeats, -part * trial.repeats)
        arm.touched, arm.block_used = arm.touched or used != arm.block_used, used
        start, parts = start - used, parts + part
    trial.block_repeats = trial.repeats
    if trial.random_block_sizes:
        start_stream(trial, BLOCK + abs(start))
        trial.block_repeats = 1 + int(uniform(trial) * max(2 * trial.repeats - 1, 2))
    if start < trial.burn_in:  # so that the burn-in ends in balance
        trial.block_repeats = min(trial.block_repeats, -((start - trial.burn_in) // parts))


@kernel
def swap_stratum(trial: Trial, arms: Arms, block: Ints) -> None:
    """Exchange the trial's permuted block with a stratum's. Doing it again undoes it."""
    trial.block_repeats, block[len(arms)] = block[len(arms)], trial.block_repeats
    for number in range(len(arms)):
        arms[number].block_used, block[number] = block[number], arms[number].block_used
