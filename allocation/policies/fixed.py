"""A fixed ratio, in permuted blocks: the trial that does not adapt."""

import math
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from allocation.blocks import deal
from allocation.compiled import kernel
from allocation.fields import Key, refuse
from allocation.indices.tiles import Tiles
from allocation.limits import OK
from allocation.policies.contract import Policy, Rule
from allocation.records import Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design

Parts = Annotated[int, Field(ge=1, le=1_000_000)]
USUAL_REPEATS = 2


class Fixed(Policy):
    """Allocate in a set ratio, whatever the outcomes. Every block holds that ratio exactly."""

    name: Literal["fixed"] = Field(title="Fixed ratio", description="The policy.")
    ratio: dict[Key, Parts] | None = Field(
        default=None, description="Whole-number parts by arm key. An arm that is left out has 1."
    )
    repeats: Parts = Field(
        default=USUAL_REPEATS,
        description="How many times a block holds the ratio, in its lowest terms.",
    )

    def check(self, design: "Design") -> None:
        if design.block_size and self.repeats != USUAL_REPEATS:
            raise refuse("policy.repeats", "block_size already sets the blocks. Give only one.")
        keys = {arm.key for arm in design.arms}
        for key in self.ratio or ():
            if key not in keys:
                raise refuse(f"policy.ratio.{key}", f'This trial has no arm "{key}".')

    def ratio_of(self, design: "Design") -> list[int]:
        parts = [(self.ratio or {}).get(arm.key, 1) for arm in design.arms]
        common = math.gcd(*parts)
        return [part // common for part in parts]

    def plan(self, design: "Design") -> Rule:
        return plan


@kernel
def plan(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    deal(trial, arms, float(count))
    return OK
