"""The forward-looking Gittins rule of Villar, Wason and Bowden (2015).

An arm's probability is the share of a block that the Gittins rule would be expected to give it, if
each outcome came at once. The estimate from imagined blocks is itself what is drawn from, so the
recorded probability is exact.
"""

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from allocation.compiled import kernel
from allocation.indices.tiles import Tiles
from allocation.limits import MISSING, OK
from allocation.policies.contract import Rule
from allocation.policies.gittins import Gittins
from allocation.policies.gittins_index import take_lens
from allocation.policies.look_ahead import SAMPLES, Records, find_rivals, imagine, index_after
from allocation.policies.places import give_to_score
from allocation.randomness import POLICY, start_stream
from allocation.records import Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design

USUAL_LENGTH, MOST_LENGTH = 10, 500  # of an imagined block


class ForwardGittins(Gittins):
    """Randomise by the share of the next block that the Gittins rule would give each arm."""

    name: Literal["forward_gittins"] = Field(  # type: ignore[assignment]
        title="Forward-looking Gittins", description="The policy."
    )

    def plan(self, design: "Design") -> Rule:
        return plan


@kernel
def plan(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    length = count if count > 1 or trial.block_size else USUAL_LENGTH
    length = min(length, MOST_LENGTH, trial.horizon - trial.enrolled)
    lens, complete = take_lens(trial, arms, constants), True
    for number in range(len(arms)):
        arm = arms[number]
        if arm.open:
            arm.score = index_after(trial, arm, constants, tiles, lens, length, 0, 0)
            complete &= not math.isnan(arm.score)
    if not complete:
        return MISSING
    draws = trial.random
    start_stream(trial, POLICY)
    rivals = find_rivals(trial, arms, constants, lens, length)
    complete = imagine(trial, arms, constants, tiles, lens, length, rivals)
    trial.random = draws
    _share_out(arms, rivals, count / (SAMPLES * length))
    return OK if complete else MISSING


@kernel
def _share_out(arms: Arms, rivals: Records, scale: float) -> None:
    """Arms that start level pool their places, so that sampling error never tells them apart."""
    places = 0
    for at in range(len(rivals)):
        score, places = rivals[at].first, places + rivals[at].places
        if places and (at + 1 == len(rivals) or rivals[at + 1].first != score):
            tied = 0
            for number in range(len(arms)):
                tied += arms[number].open and arms[number].score == score
            give_to_score(arms, score, scale * places / tied)
            places = 0
