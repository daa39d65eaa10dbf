"""Which designs a trial can go on under, and which of its blocks survive the change."""

import numpy as np

from allocation.design import Design
from allocation.state import State


def check_amendment(old: Design, state: State, new: Design) -> None:
    """Raise ValueError if the state would mean something else under the new design."""
    if len(new.arms) < len(old.arms):
        raise ValueError("Arms can be retired, but not removed.")
    if new.outcome.type != old.outcome.type and state.trial["clock"]:
        raise ValueError("The type of outcome cannot change once there are outcomes.")
    for number in np.flatnonzero(state.arms["stage"] > 0).tolist():
        key, stage = old.arms[number].key, state.arms["stage"][number]
        if new.arms[number].stage_numbers.get(str(old.show_value(number, stage))) != stage:
            raise ValueError(f'"{key}" must keep its present stage, in the same position.')


def keeps_permuted_blocks(old: State, new: State) -> bool:
    return _permuting(old) == _permuting(new)


def keeps_held_shares(old: Design, new: Design) -> bool:
    return _holding(old) == _holding(new)


def _permuting(state: State) -> tuple[object, ...]:
    """What permuted blocks are made from."""
    return state.arms["part"].tolist(), state.trial["repeats"], state.trial["random_block_sizes"]


def _holding(design: Design) -> tuple[object, ...]:
    """What the shares that are held for a block are made from, apart from evidence."""
    arms = [(arm.retired, arm.control) for arm in design.arms]
    return design.policy, design.outcome, design.block_size, design.control_share, arms
