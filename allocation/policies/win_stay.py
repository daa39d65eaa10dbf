"""Win-stay, lose-shift: each outcome steers the one allocation that follows it."""

import math
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from allocation.compiled import kernel
from allocation.evidence import oriented
from allocation.fields import Number, refuse
from allocation.indices.tiles import Tiles
from allocation.limits import OK
from allocation.policies.contract import Policy, Recall, Rule
from allocation.policies.places import give_to_best, give_to_least_allocated
from allocation.records import BINARY, LATEST, Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design


class WinStay(Policy):
    """Repeat an arm after a win; after a loss, move to another at random."""

    name: Literal["win_stay"] = Field(title="Win-stay, lose-shift", description="The policy.")
    aspiration: Number | None = Field(
        default=None,
        description="A numeric outcome this good is a win. By default, the mean of all so far.",
    )

    def check(self, design: "Design") -> None:
        if self.aspiration is not None and design.outcome.type != "numeric":
            raise refuse("policy.aspiration", "Only numeric outcomes need an aspiration.")

    def recall(self, design: "Design") -> Recall:
        return Recall(LATEST)

    def plan(self, design: "Design") -> Rule:
        return plan

    def constants(self, design: "Design") -> Floats:
        return np.array([np.nan if self.aspiration is None else self.aspiration], dtype=np.float64)


@kernel
def _won(trial: Trial, arms: Arms, aspiration: float) -> bool:
    value = oriented(trial, trial.last_value)
    if trial.kind == BINARY:
        return value == 1
    if not math.isnan(aspiration):
        return value >= oriented(trial, aspiration)
    lead = 0.0
    for number in range(len(arms)):
        lead += arms[number].count * (value - arms[number].mean)
    return lead >= 0


@kernel
def plan(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    if trial.clock and not trial.awaiting:
        won = _won(trial, arms, constants[0])
        for number in range(len(arms)):
            arms[number].score = (number == trial.last_arm) == won
        give_to_best(arms, 1.0)
        count -= 1
    give_to_least_allocated(arms, float(count), True)
    return OK
