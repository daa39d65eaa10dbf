"""The Gittins index policy: the arm for which one would give up the highest sure payoff."""

import math
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from allocation.compiled import kernel
from allocation.fields import refuse
from allocation.indices.bernoulli import MAX_DISCOUNT
from allocation.indices.cache import IndexCache, wanted_tiles
from allocation.indices.lean import lean_kernel
from allocation.indices.tiles import Tiles, no_tiles
from allocation.limits import MISSING, OK
from allocation.policies.contract import Advice, Appraisal, Rule
from allocation.policies.estimates import believe
from allocation.policies.forgetting import ForgetfulPolicy
from allocation.policies.gittins_binary import binary_index, is_rough, touch_binary_tiles
from allocation.policies.gittins_time import Outlook, outlook, time_constants
from allocation.policies.places import give_to_best, load
from allocation.policies.ranking import find_leaders, rank_open, sink
from allocation.records import Arm, Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design
    from allocation.state import State

# A batch gives a well-known arm this share of its outcomes at a time: its index barely moves.
_HELPING = 1 / 256
_ROUGH = -1  # the last constant; the others are about time
_NEAR_FUTURE = 63  # allocations for which tiles are prepared


class Gittins(ForgetfulPolicy):
    """Take the arm with the highest index: its mean, plus what there is still to learn from it."""

    name: Literal["gittins"] = Field(title="Gittins index", description="The policy.")
    discount: Annotated[float, Field(ge=0, le=MAX_DISCOUNT)] | None = Field(
        default=None,
        description="What an outcome is worth if it comes one unit of effort later; 0.99 looks "
        "about 100 allocations ahead. Left out, the policy looks to the end of the horizon or "
        "budget, or, with neither, further as the trial grows.",
    )

    def plan(self, design: "Design") -> Rule:
        return plan

    def constants(self, design: "Design") -> Floats:
        return np.append(time_constants(design, self.discount), is_rough(design))

    def check(self, design: "Design") -> None:
        if design.outcome.type != "binary":
            raise refuse("policy.name", "gittins needs binary outcomes. Choose another policy.")

    def appraise(self, state: "State", cache: IndexCache) -> Appraisal:
        """Indices of the outcomes that are in; pending allocations show in the probabilities."""
        trial, arms = state.trial, state.arms
        believe(trial, arms)
        bonus = np.empty(len(arms))
        while not _appraise(trial, arms, state.constants, cache.tiles, bonus):
            cache.fill()
        estimate, sd, index = (arms[name].copy() for name in ("estimate", "estimate_sd", "score"))
        return Appraisal(estimate, sd, index, bonus, _advice(arms))

    def upcoming_tiles(self, state: "State", cache: IndexCache) -> list[str]:
        tiles = no_tiles()
        _touch_upcoming(state.trial, state.arms, state.constants, tiles)
        return wanted_tiles(tiles)


def _advice(arms: Arms) -> list[Advice] | None:
    """Whether each uncertain arm beats the best sure thing on offer, if there is one."""
    offers = arms["score"][arms["known"] & ~arms["retired"]]
    if not len(offers):
        return None
    judged, ahead = ~arms["known"] & ~arms["retired"], arms["score"] > offers.max()
    return [
        ("go_on" if better else "shelve") if asked else None
        for asked, better in zip(judged, ahead, strict=True)
    ]


@lean_kernel
def _index(arm: Arm, awaited: float, seen: Outlook, rough: bool, tiles: Tiles) -> float:
    """An arm's index per unit of effort, or NaN for want of a tile."""
    if arm.known:
        return float(arm.known_value * seen.scale)
    index = binary_index(arm, awaited, seen.discount, rough, tiles)
    if seen.blend:
        index += seen.blend * (binary_index(arm, awaited, seen.next_discount, rough, tiles) - index)
    return index * seen.scale


@kernel
def plan(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    # What a batch teaches is of use only after its last allocation.
    later, effort, complete = count - 1, arms[0].effort, True
    seen = outlook(trial, constants, effort, later)
    for number in range(len(arms)):
        arm = arms[number]
        if arm.open:
            if arm.effort != effort:
                effort, seen = arm.effort, outlook(trial, constants, arm.effort, later)
            arm.score = _index(arm, float(arm.pending), seen, constants[_ROUGH] > 0, tiles)
            complete &= not math.isnan(arm.score)
    if not complete:
        return MISSING
    if count > 1:
        return _spread(trial, arms, constants, tiles, count)
    give_to_best(arms, 1.0)
    return OK


@kernel
def _spread(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    """Give places to the leading arms in turn, each place counting as pending for the next."""
    heap, left = rank_open(arms), float(count)
    leaders = np.empty(len(heap), np.int64)
    effort = arms[0].effort
    seen = outlook(trial, constants, effort, count - 1)
    while True:
        tied = find_leaders(arms, heap, leaders)
        each = math.inf
        for place in leaders[:tied]:
            each = min(each, _helping(arms[heap[place]]))
        if each * tied >= left or each <= 0.0:
            for place in leaders[:tied]:
                arms[heap[place]].places += left / tied
            return OK
        left -= each * tied
        # From the bottom of the heap up, so that sinking one leader moves none that is to come.
        for place in leaders[:tied][::-1]:
            arm = arms[heap[place]]
            if arm.effort != effort:
                effort, seen = arm.effort, outlook(trial, constants, arm.effort, count - 1)
            arm.places += each
            arm.score = -math.inf
            if arm.places < arm.room:
                awaited = arm.pending + arm.places
                arm.score = _index(arm, awaited, seen, constants[_ROUGH] > 0, tiles)
            if math.isnan(arm.score):
                return MISSING
            sink(arms, heap, place)


@kernel
def _helping(arm: Arm) -> float:
    """The places that a leading arm may take before its index is looked at again."""
    room = float(arm.room - arm.places)
    return room if arm.known else min(room, 1.0 + int((load(arm) + arm.places) * _HELPING))


@kernel
def _appraise(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, bonus: Floats) -> bool:
    """Set each arm's `score` to its index, and its bonus; False if a tile is missing."""
    complete = True
    for number in range(len(arms)):
        arm = arms[number]
        seen = outlook(trial, constants, arm.effort, 0)
        arm.score = _index(arm, 0.0, seen, constants[_ROUGH] > 0, tiles)
        bonus[number] = arm.score - arm.estimate * seen.scale
        complete &= not math.isnan(arm.score)
    return complete


@kernel
def _touch_upcoming(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles) -> None:
    """Look up the states and discounts of the near future, the nearest first."""
    later, rough = 0, constants[_ROUGH] > 0
    while later <= max(_NEAR_FUTURE, trial.sequence // 8):
        for number in range(len(arms)):
            arm = arms[number]
            if not (arm.known or arm.retired):
                seen = outlook(trial, constants, arm.effort, later)
                steps = min(later, 8 + int(load(arm)) // 8)
                touch_binary_tiles(arm, steps, seen.discount, rough, tiles)
                if seen.blend:
                    touch_binary_tiles(arm, steps, seen.next_discount, rough, tiles)
        later = 2 * later + 1
