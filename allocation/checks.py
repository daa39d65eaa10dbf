"""What an engine checks of its input, because compiled code does not look before it indexes."""

from collections.abc import Sequence

import numpy as np

from allocation.design import Design
from allocation.fields import LARGEST
from allocation.outcome_design import OUT_OF_RANGE
from allocation.records import Floats, Ints
from allocation.state import State

Numbers = Sequence[int] | Ints
Values = Sequence[float] | Floats


def arm_numbers(design: Design, arms: Numbers) -> Ints:
    numbers = np.array(arms, np.int64)
    listed = numbers.tolist()
    if listed and not 0 <= min(listed) <= max(listed) < len(design.arms):
        raise ValueError(f"Arms are numbered from 0 to {len(design.arms) - 1}.")
    return numbers


def arms_and_values(design: Design, arms: Numbers, values: Values) -> tuple[Ints, Floats]:
    numbers, outcomes = arm_numbers(design, arms), np.array(values, np.float64)
    if numbers.shape != outcomes.shape:
        raise ValueError("Give one value for each arm.")
    if design.outcome.type == "binary":
        for value in set(outcomes.tolist()):
            design.outcome.read(value)
    elif not (np.abs(outcomes) <= LARGEST).all():
        raise ValueError(OUT_OF_RANGE)
    return numbers, outcomes


def check_moves(design: Design, state: State, numbers: Ints, outcomes: Floats) -> None:
    """Raise ValueError unless each staged outcome can follow the one before it."""
    if design.outcome.type != "staged":
        return
    reached: dict[int, int] = {}
    for arm, value in zip(numbers.tolist(), outcomes.tolist(), strict=True):
        stage = reached.get(arm, int(state.arms[arm]["stage"]))
        design.arms[arm].check_move(stage, int(value))
        reached[arm] = int(value)
