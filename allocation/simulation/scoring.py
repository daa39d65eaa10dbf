"""The score of one run, kept in a row of numbers: the totals, three curves, and the pulls."""

import math

from allocation.compiled import kernel
from allocation.evidence import fade
from allocation.policies.estimates import believe
from allocation.records import BINARY, Arms, Floats, Ints, Trial
from allocation.simulation.world import Record, Records, layout, rate

(
    REGRET,
    OUTCOME,
    BEST_SHARE,
    ENDS_ON_BEST,
    FINDS_BEST,
    ALLOCATIONS,
    EFFORT,
    EFFORT_REGRET,
    DISCOUNTED,
    EXTRA_REGRET,  # over the first design's; filled in when runs are tallied
    EXTRA_OUTCOME,
    TOTALS,
) = range(12)
CURVES = 3

SCORE = layout(
    regret="f8",
    outcome="f8",
    effort="f8",
    effort_regret="f8",
    discounted="f8",
    weight="f8",  # the discount raised to the effort so far
    made="i8",
    on_best="i8",
    last_on_best="?",
    # As they were at the curves' latest point.
    points="i8",
    made_then="i8",
    on_best_then="i8",
    share="f8",
)


@kernel
def count_choice(score: Record, laws: Record, truth: Record) -> None:
    """The best arm is the one with the best mean for its effort."""
    shortfall = laws.best_rate - rate(laws, truth)
    score.made += 1
    score.regret += laws.best_mean - laws.sign * truth.mean
    score.effort_regret += shortfall * truth.effort
    score.last_on_best = shortfall == 0
    score.on_best += shortfall == 0


@kernel
def count_reward(score: Record, reward: float, effort: float, discount: float) -> None:
    score.outcome += reward
    score.effort += effort
    if score.weight > 1e-200:  # arithmetic on what would follow, subnormal numbers, is very slow
        score.discounted += score.weight * reward
        score.weight *= discount if effort == 1 else math.pow(discount, effort)


@kernel
def mark_point(score: Record, row: Floats, points: int) -> None:
    """Add a point to each curve. Once a run has ended, its curves stay level."""
    if score.made > score.made_then:
        score.share = (score.on_best - score.on_best_then) / (score.made - score.made_then)
    at = TOTALS + score.points
    row[at], row[at + points], row[at + 2 * points] = score.regret, score.outcome, score.share
    score.points, score.made_then, score.on_best_then = score.points + 1, score.made, score.on_best


@kernel
def write_totals(score: Record, row: Floats, marks: Ints, arms: Arms) -> None:
    while score.points < len(marks):
        mark_point(score, row, len(marks))
    row[REGRET], row[OUTCOME], row[DISCOUNTED] = score.regret, score.outcome, score.discounted
    row[ALLOCATIONS], row[EFFORT], row[EFFORT_REGRET] = (
        score.made,
        score.effort,
        score.effort_regret,
    )
    row[BEST_SHARE], row[ENDS_ON_BEST] = score.on_best / max(score.made, 1), score.last_on_best
    for number in range(len(arms)):
        row[TOTALS + CURVES * len(marks) + number] = arms[number].enrolled


@kernel
def finds_best(trial: Trial, arms: Arms, laws: Record, truths: Records) -> float:
    """The chance that an arm with the best estimate, of those with any evidence, is the best."""
    fade(trial, arms)
    believe(trial, arms)
    top, tied, right = -math.inf, 0, 0
    for number in range(len(arms)):
        arm = arms[number]
        # A binary estimate is the chance of the better outcome, and costs are compared as costs.
        estimate = (arm.estimate - (laws.sign < 0 and trial.kind == BINARY)) / arm.effort
        if (arm.count > 0 or arm.known) and not arm.retired and estimate >= top:
            if estimate > top:
                top, tied, right = estimate, 0, 0
            tied, right = tied + 1, right + (rate(laws, truths[number]) == laws.best_rate)
    return right / max(tied, 1)
