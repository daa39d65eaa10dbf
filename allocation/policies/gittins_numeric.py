"""The part of the Gittins policy that knows about numeric outcomes.

Real outcomes are not normal. Two guards, both off at a fixed discount, cover the ways in which
that hurts most: a scale that has a top, and an arm whose noise has not shown yet.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

from allocation.beliefs import Pool, learn_pool, numeric_belief, place_of
from allocation.compiled import kernel, lean_kernel
from allocation.indices.normal_tiles import normal_lookup
from allocation.indices.tiles import Tiles
from allocation.records import Arm, Arms, Trial

if TYPE_CHECKING:
    from allocation.design import Design

# At this many outcomes for each arm, an arm's sd is taken as at least its distance from the best.
_FULL_DOUBT = 1000.0


class Survey(NamedTuple):
    """What the arms together say about numeric outcomes."""

    pool: Pool
    ceiling: float  # no outcome is higher; may be infinite
    best: float  # the highest place of any arm
    doubt: float  # an arm's sd is at least this share of its distance below `best`


def stated_ceiling(design: "Design") -> float:
    outcome = design.outcome
    if outcome.goal == "minimize":
        return math.inf if outcome.min is None else -outcome.min
    return math.inf if outcome.max is None else outcome.max


@lean_kernel
def survey_arms(trial: Trial, arms: Arms, ceiling: float, exact: bool) -> Survey:
    pool = learn_pool(trial, arms)
    if exact:
        # With the sd given too, nothing is missing from the textbook's problem: its prior is flat.
        weight = 0.0 if trial.sd else pool.weight
        return Survey(Pool(pool.centre, weight, pool.variance), math.inf, 0.0, 0.0)
    best, outcomes = -math.inf, 0.0
    for number in range(len(arms)):
        outcomes += arms[number].count
        if place_of(arms[number]) > best:
            best = place_of(arms[number])
    if ceiling == math.inf and _is_top_of_scale(arms, best, 1e-6 * math.sqrt(pool.variance)):
        ceiling = best
    # An arm that is poor but for a rare large outcome looks quiet and hopeless, and would be
    # dropped for good. With doubt, every arm's pulls grow at least as the log of the trial's.
    doubt = 0.0 if trial.sd else math.sqrt(min(outcomes / (_FULL_DOUBT * len(arms)), 1.0))
    return Survey(pool, ceiling, best, doubt)


@lean_kernel
def _is_top_of_scale(arms: Arms, best: float, rounding: float) -> bool:
    """Whether outcomes pile up at `best`, as ratings do at five stars, and none shows above it.

    After k arms the next one has at most a 1 in k + 1 chance of doing better. That is not none, so
    the answer holds for only k² outcomes at `best`, and then more arms must be tried.
    """
    tried = reached = 0
    perfect, lower, noisy = 0.0, False, False
    for number in range(len(arms)):
        arm = arms[number]
        if arm.count > 0 and not arm.known:
            peak = _least_peak(arm)
            if peak > best + rounding:
                return False
            tried, reached = tried + 1, reached + (peak >= best - rounding)
            lower, noisy = lower or arm.mean < best, noisy or arm.scatter > 0
            perfect += arm.count if arm.mean == best else 0.0
    return lower and 0 < perfect <= tried**2 and (reached > 1 or (noisy and perfect > 1))


@kernel
def _least_peak(arm: Arm) -> float:
    """The least that an arm's highest outcome can be; exact if all but one outcome equal it."""
    if arm.scatter == 0:
        return float(arm.mean)
    return float(arm.mean + math.sqrt(arm.scatter / (arm.count * max(arm.count - 1, 1.0))))


@lean_kernel
def numeric_index(
    trial: Trial,
    arm: Arm,
    survey: Survey,
    awaited: float,
    discount: float,
    exact: bool,
    tiles: Tiles,
) -> float:
    """An arm's index, or NaN for want of a tile. Awaited outcomes count towards n.

    Only an `exact` index prices what is still to be learned of the variance. That takes several
    times as many tiles, and in most worlds raises the regret.
    """
    belief = numeric_belief(trial, arm, survey.pool)
    sd = belief.sd
    if survey.doubt and arm.count > 0:
        sd = max(sd, survey.doubt * (survey.best - belief.mean))
    dof = belief.dof if exact else math.inf
    bonus = sd * normal_lookup(tiles, belief.n + awaited, dof, discount)
    # The next outcome is worth the mean, and no later one more than the ceiling.
    most = discount * max(survey.ceiling - belief.mean, 0.0)
    return belief.mean + (most if bonus > most else bonus)
