"""What a policy is. To add one, write a subclass of `Policy` and list it in `registry`.

The subclass's fields are its settings; validation, forms and the OpenAPI schema follow from them.
Its decisions are made by kernels, which all have one signature:

    def rule(trial, arms, constants, tiles, count) -> int

`trial` and `arms` are the records of `allocation.records`, in which higher is always better.
`constants` is what `Policy.constants` worked out from the design. `tiles` is `IndexCache.tiles`.

**plan** shares `count` allocations among the arms marked `open` (there is at least one) by adding
to their `places`, which start at 0, may be fractional, and must sum to `count`. It returns OK. The
shared step (`allocation.step`) draws from those places, so they are the true probabilities. It
also enforces each arm's `room` and the budget, and plans again if it has to; a plan that is costly
saves those rounds by keeping within `room` itself.

**choose** is an optional short cut for a single allocation. It returns an arm, drawn by
`allocation.randomness` with the very probabilities that `plan` gives, or BY_PLACES to decline.

Either may instead return MISSING (it lacks a tile, and is called again once that is there) or a
closing code of `allocation.limits`, such as NOTHING_WORTH_FUNDING. Both are pure: they write only
`places`, `score`, `target`, `estimate` and `estimate_sd`, and rely on nothing left in those. A
`memo` may save work, but never changes a result.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from allocation.compiled import kernel
from allocation.fields import Strict
from allocation.indices.tiles import Tiles
from allocation.limits import BY_PLACES
from allocation.policies.estimates import believe, score_by_mean
from allocation.records import EVERYTHING, NUMERIC, Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design
    from allocation.indices.cache import IndexCache
    from allocation.state import State

Rule: TypeAlias = Callable[[Trial, Arms, Floats, Tiles, int], int]
Advice: TypeAlias = Literal["go_on", "shelve"] | None


class Recall(NamedTuple):
    """What the state keeps of the order of outcomes; these are fields of the trial's record."""

    recall: int = EVERYTHING
    recall_size: int = 0
    recall_weight: float = 1.0
    ring: int = 0  # outcomes kept for each arm
    threshold: float = 0.0
    alert_length: int = 0
    alert_share: float = 0.0
    walk_variance: float = 0.0


class Appraisal(NamedTuple):
    """A policy's view of every arm. Higher is better, and NaN is "none".

    The engine turns it to the outcome's own scale, where the bonus is index less estimate.
    """

    estimate: Floats
    estimate_sd: Floats
    index: Floats | None = None  # type: ignore[assignment]  # hides tuple.index
    bonus: Floats | None = None  # only where it is not index − estimate
    advice: list[Advice] | None = None


@kernel
def by_places(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, count: int) -> int:
    return BY_PLACES


class Policy(Strict):
    """A policy's settings. A subclass narrows `name` to a literal and defines `plan`."""

    # Whether it pulls numeric means towards the other arms', or goes by plain means.
    shrinks: ClassVar[bool] = False

    name: str

    def plan(self, design: "Design") -> Rule:
        raise NotImplementedError

    def choose(self, design: "Design") -> Rule:
        return by_places

    def constants(self, design: "Design") -> Floats:
        """The settings, and any tables that follow from the design, as one flat array."""
        return np.zeros(0)

    def check(self, design: "Design") -> None:
        """Raise `refuse(field, …)` if the design does not suit this policy."""

    def recall(self, design: "Design") -> Recall:
        return Recall()

    def ratio_of(self, design: "Design") -> list[int] | None:
        """Each arm's part in lowest terms, if the policy allocates in permuted blocks."""
        return None

    def appraise(self, state: "State", cache: "IndexCache") -> Appraisal:
        """What to show of each arm, open or not. An index policy calls `cache.fill()` as needed."""
        trial, arms = state.trial, state.arms
        believe(trial, arms)
        score_by_mean(trial, arms)
        estimate, sd = arms["estimate" if self.shrinks else "score"], arms["estimate_sd"]
        return without_guesses(state, Appraisal(estimate.copy(), sd.copy()))

    def upcoming_tiles(self, state: "State", cache: "IndexCache") -> list[str]:
        """Keys of the index tiles that the next decisions will probably need, most urgent first."""
        return []


def without_guesses(state: "State", seen: Appraisal) -> Appraisal:
    """Blank the numeric figures whose origin or unit nothing in the trial has yet given."""
    trial, arms = state.trial, state.arms
    given = arms["known"] | arms["has_prior"]
    if trial["kind"] == NUMERIC and not arms["has_prior"].any():
        places = np.where(arms["known"], arms["known_value"], arms["mean"])
        distinct = len(np.unique(places[given | (arms["count"] > 0)]))
        if distinct == 0:
            seen.estimate[:] = np.nan
        if distinct == 0 or not (distinct > 1 or trial["sd"] or arms["scatter"].any()):
            seen.estimate_sd[~given] = np.nan
    return seen
