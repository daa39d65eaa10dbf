"""How each event in a trial's record changes its state."""

from allocation.blocks import count_in_blocks
from allocation.compiled import kernel
from allocation.evidence import refresh
from allocation.exact import add_outcome, two_sum
from allocation.recall import remember
from allocation.records import BINARY, EVERYTHING, NUMERIC, Arm, Arms, Floats, Ints, Trial


@kernel
def _spend(trial: Trial, effort: float) -> None:
    """Carries the rounding error along, so that a million efforts of 0.1 do not drift."""
    total, error = two_sum(trial.spent, effort)
    trial.spent, trial.spent_error = two_sum(total, error + trial.spent_error)


@kernel
def enrol(trial: Trial, arms: Arms, chosen: Ints, external: bool) -> bool:
    """One decision's allocations become pending. True if that `touched` other arms too.

    The caller has checked the limits and, if the decision `begins_block`, has set `fresh`.
    """
    in_blocks = (trial.guarded or trial.permuted) and not external
    touched = in_blocks and count_in_blocks(trial, arms, chosen)
    trial.sequence += len(chosen)
    for place in range(len(chosen)):
        arm = arms[chosen[place]]
        arm.pending += 1
        if external:
            continue
        trial.enrolled += 1
        trial.awaiting = 1
        arm.enrolled += 1
        _spend(trial, arm.effort)
        if arm.stages or arm.enrolled == 1:
            arm.refund = arm.effort
        elif arm.refund != arm.effort:
            arm.refund += (arm.effort - arm.refund) / arm.enrolled
    return bool(touched)


@kernel
def _count(trial: Trial, arm: Arm, value: float, sign: int) -> None:
    arm.pending -= sign
    arm.observed += sign
    trial.clock += sign
    if trial.kind == BINARY:
        arm.ones += sign * int(value)
    elif trial.kind == NUMERIC:
        add_outcome(arm.total, arm.squares, value, sign)


@kernel
def _follow(trial: Trial, arms: Arms, memory: Floats, number: int, value: float) -> None:
    trial.last_arm, trial.last_value = number, value
    remember(trial, arms[number], memory, value)


@kernel
def observe(trial: Trial, arms: Arms, memory: Floats, number: int, value: float) -> None:
    """A pending allocation of arm `number` gets its outcome."""
    _count(trial, arms[number], value, 1)
    trial.awaiting = 0
    if trial.recall != EVERYTHING:
        _follow(trial, arms, memory, number, value)
    refresh(trial, arms[number], memory)


@kernel
def observe_all(trial: Trial, arms: Arms, memory: Floats, numbers: Ints, values: Floats) -> None:
    for place in range(len(numbers)):
        observe(trial, arms, memory, numbers[place], values[place])


@kernel
def relearn(trial: Trial, arms: Arms, memory: Floats, numbers: Ints, values: Floats) -> None:
    """Replay every counted outcome into ordered fields that have been cleared."""
    clock = trial.clock
    for place in range(len(numbers)):
        trial.clock = place + 1
        _follow(trial, arms, memory, numbers[place], values[place])
    trial.clock = clock


@kernel
def withdraw(trial: Trial, arm: Arm, memory: Floats, value: float) -> None:
    """An observed allocation is pending again. Ordered fields are stale until `relearn`."""
    _count(trial, arm, value, -1)
    refresh(trial, arm, memory)


@kernel
def mark_missing(arm: Arm, sign: int) -> None:
    """A pending allocation goes missing; with a sign of −1, the reverse."""
    arm.pending -= sign
    arm.missing += sign


@kernel
def void(trial: Trial, arm: Arm, external: bool) -> None:
    """A pending allocation is struck out, and frees its place and its effort."""
    arm.pending -= 1
    arm.void += 1
    if not external:
        arm.enrolled -= 1
        trial.enrolled -= 1
        _spend(trial, -arm.refund)
        if trial.enrolled == 0:
            trial.spent = trial.spent_error = 0.0
