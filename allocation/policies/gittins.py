"""The Gittins index policy: the arm for which one would give up the highest sure payoff."""

import math
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from allocation.arm_design import ENDED
from allocation.compiled import kernel
from allocation.fields import LARGEST, refuse
from allocation.indices.bernoulli import MAX_DISCOUNT
from allocation.indices.cache import IndexCache, wanted_tiles
from allocation.indices.tiles import Tiles, no_tiles
from allocation.limits import MISSING, OK
from allocation.policies.contract import Advice, Appraisal, Rule, without_guesses
from allocation.policies.forgetting import ForgetfulPolicy
from allocation.policies.gittins_index import (
    Lens,
    arm_index,
    index_constants,
    posterior,
    present_index,
    take_lens,
    touch_tiles,
)
from allocation.policies.gittins_staged import appraise_projects, fund, staged_constants
from allocation.policies.gittins_time import outlook
from allocation.policies.places import give_to_best, load
from allocation.policies.ranking import find_leaders, rank_open, sink
from allocation.records import STAGED, Arm, Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design
    from allocation.state import State

# A batch gives a well-known arm this share of its outcomes at a time: its index barely moves.
_HELPING = 1 / 256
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
    learn_prior: bool = Field(
        default=False,
        title="Learn the prior",
        description="For yes-or-no outcomes: start each arm at the arms' typical rate, not at "
        "Beta(1, 1). It matters when rates are near 0 or 1. Numeric trials always learn theirs.",
    )

    def plan(self, design: "Design") -> Rule:
        return fund if design.outcome.type == "staged" else plan

    def constants(self, design: "Design") -> Floats:
        if design.outcome.type == "staged":
            return staged_constants(design, self.discount)
        return index_constants(design, self.discount, self.learn_prior)

    def check(self, design: "Design") -> None:
        if self.learn_prior and design.outcome.type != "binary":
            raise refuse("policy.learn_prior", "This is for binary outcomes only. Remove it.")
        if self.forgetting and design.outcome.type == "staged":
            raise refuse("policy.forgetting", "A project has nothing to forget. Remove it.")

    def appraise(self, state: "State", cache: IndexCache) -> Appraisal:
        """Indices of the outcomes that are in; pending allocations show in the probabilities."""
        trial, arms = state.trial, state.arms
        if trial["kind"] == STAGED:
            return appraise_projects(state)._replace(advice=_advice(arms, least=0.0))
        bonus = np.empty(len(arms))
        while not _appraise(trial, arms, state.constants, cache.tiles, bonus):
            cache.fill()
        estimate, sd, index = (arms[name].copy() for name in ("estimate", "estimate_sd", "score"))
        seen = without_guesses(state, Appraisal(estimate, sd, index, bonus, _advice(arms)))
        # Under a flat prior an untried arm has no mean, and its index is infinite.
        untried = (sd > LARGEST) & (arms["count"] == 0)
        estimate[untried] = sd[untried] = np.nan
        index[np.isnan(sd)] = bonus[np.isnan(sd)] = np.nan
        return seen

    def upcoming_tiles(self, state: "State", cache: IndexCache) -> list[str]:
        tiles = no_tiles()
        if state.trial["kind"] != STAGED:
            _touch_upcoming(state.trial, state.arms, state.constants, tiles)
        return wanted_tiles(tiles)


def _advice(arms: Arms, least: float = -math.inf) -> list[Advice] | None:
    """Whether each uncertain arm beats `least` and every sure thing, if there is any to beat."""
    bar = arms["score"][arms["known"] & ~arms["retired"]].max(initial=least)
    if bar == -math.inf:
        return None
    judged = ~arms["known"] & ~arms["retired"] & (arms["stage"] != ENDED)
    return [
        ("go_on" if better else "shelve") if asked else None
        for asked, better in zip(judged, arms["score"] > bar, strict=True)
    ]


@kernel
def plan(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    # What a batch teaches is of use only after its last allocation.
    later, effort, complete = count - 1, arms[0].effort, True
    lens, seen = take_lens(trial, arms, constants), outlook(trial, constants, effort, later)
    for number in range(len(arms)):
        arm = arms[number]
        if arm.open:
            if arm.effort != effort:
                effort, seen = arm.effort, outlook(trial, constants, arm.effort, later)
            arm.score = present_index(trial, arm, lens, seen, tiles)
            complete &= not math.isnan(arm.score)
    if not complete:
        return MISSING
    if count > 1:
        return _spread(trial, arms, constants, tiles, count, lens)
    give_to_best(arms, 1.0)
    return OK


@kernel
def _spread(
    trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int, lens: Lens
) -> int:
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
                arm.score = arm_index(trial, arm, arm.pending + arm.places, lens, seen, tiles)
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
    """Set each arm's `score` to its index, its estimate and its bonus; False without a tile."""
    complete, lens = True, take_lens(trial, arms, constants)
    for number in range(len(arms)):
        arm = arms[number]
        seen = outlook(trial, constants, arm.effort, 0)
        arm.estimate, arm.estimate_sd = posterior(trial, arm, lens)
        arm.score = arm_index(trial, arm, 0.0, lens, seen, tiles)
        bonus[number] = arm.score - arm.estimate * seen.scale
        complete &= not math.isnan(arm.score)
    return complete


@kernel
def _touch_upcoming(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles) -> None:
    """Look up the states and discounts of the near future, the nearest first."""
    later, lens = 0, take_lens(trial, arms, constants)
    while later <= max(_NEAR_FUTURE, trial.sequence // 8):
        for number in range(len(arms)):
            arm = arms[number]
            if not (arm.known or arm.retired):
                seen = outlook(trial, constants, arm.effort, later)
                steps = min(later, 8 + int(load(arm)) // 8)
                touch_tiles(trial, arm, steps, lens, seen.discount, tiles)
                if seen.blend:
                    touch_tiles(trial, arm, steps, lens, seen.next_discount, tiles)
        later = 2 * later + 1
