"""From each arm's evidence to a belief about its true mean, borrowing from the other arms.

Nothing here allocates or writes. Learn once for a decision, then ask for each arm:

    pool = learn_pool(trial, arms)
    belief = numeric_belief(trial, arms[i], pool)

Higher is better throughout. docs/numeric-outcomes.md gives the formulas.
"""

import math
from typing import NamedTuple

from allocation.compiled import kernel
from allocation.records import Arm, Arms, Trial

# The most observations that a learned prior is worth. A stronger one shrinks a good arm's first
# results so far that it is dropped.
MOST_PRIOR_WEIGHT = 1.5
# The spread of k arms is taken as 1 + this / (k − 1) times what they show: a few arms that happen
# to be alike must not hide the untried ones.
_FEW_ARMS = 12.0
# The most degrees of freedom that one arm brings to the pooled variance, which would otherwise
# become the favourite's own.
_MOST_SAY = 200.0
# What the pooled variance is worth against an arm's own, in degrees of freedom. An arm that looks
# quieter than the rest has often just not had its rare large outcome yet.
_DOF_IF_NOISIER, _DOF_IF_QUIETER = 8.0, 200.0
_TINY = 1e-300


class Pool(NamedTuple):
    """What a trial's arms say about any one of them."""

    centre: float
    weight: float  # of the prior at the centre, in observations
    variance: float  # of one arm's outcomes; above 0


class Belief(NamedTuple):
    """The true mean is `mean` + `sd` / √`n` times Student's t with `dof` degrees of freedom."""

    mean: float
    n: float  # observations, with what the prior is worth; above 0
    sd: float  # of one outcome; 0 only for a sure thing
    dof: float  # at least 8, and infinite where the sd is known


@kernel
def learn_pool(trial: Trial, arms: Arms) -> Pool:
    """A weak prior and a variance that follow the outcome's unit and origin, for any evidence."""
    placed, centre, spread = _between(arms)
    variance = max(trial.sd**2, _TINY) if trial.sd else _within(arms, centre, spread)
    noise = 0.0
    for i in range(len(arms)):
        if arms[i].count > 0:
            noise += variance / max(arms[i].count, 1.0) / placed
    # Noise is taken off twice, so that the prior weakens only where the arms clearly differ.
    between = spread * (1 + _FEW_ARMS / max(placed - 1, 1)) - 2 * noise
    return Pool(centre, variance / max(between, variance / MOST_PRIOR_WEIGHT), variance)


@kernel
def numeric_belief(trial: Trial, arm: Arm, pool: Pool) -> Belief:
    """The posterior from the arm's own prior if it has one, and from the pool's if not."""
    if arm.known:
        return Belief(arm.known_value, 1.0, 0.0, math.inf)
    variance, dof = pool.variance, math.inf
    if not trial.sd:
        own = max(arm.count - 1, 0.0)
        borrowed = _DOF_IF_NOISIER if arm.scatter > own * variance else _DOF_IF_QUIETER
        variance = (borrowed * variance + arm.scatter) / (borrowed + own)
        dof = _DOF_IF_NOISIER + own
    centre, weight = pool.centre, pool.weight
    if arm.has_prior:
        centre, weight = arm.prior_mean, variance / arm.prior_sd**2
    weight = min(max(weight, 0.0 if arm.count else _TINY), 1 / _TINY)
    n = weight + arm.count
    # Start from the heavier of the two, so that a far-off centre costs none of its digits.
    if arm.count > weight:
        return Belief(arm.mean + (centre - arm.mean) * (weight / n), n, math.sqrt(variance), dof)
    return Belief(centre + (arm.mean - centre) * (arm.count / n), n, math.sqrt(variance), dof)


@kernel
def belief_moments(belief: Belief) -> tuple[float, float]:
    """The mean and sd of the true mean."""
    return belief.mean, belief.sd / math.sqrt(belief.n * (1 - 2 / belief.dof))


@kernel
def place_of(arm: Arm) -> float:
    """Where an arm stands by its own evidence alone; NaN if it has none."""
    if arm.known:
        return float(arm.known_value)
    return float(arm.mean if arm.count > 0 else arm.prior_mean if arm.has_prior else math.nan)


@kernel
def _between(arms: Arms) -> tuple[int, float, float]:
    """The number, mean and variance of the arms' places. Each counts once, however often tried.

    Sure things count too: untried arms are not to be shelved on one bad result of another.
    """
    placed, first, total, squares = 0, 0.0, 0.0, 0.0
    for i in range(len(arms)):
        place = place_of(arms[i])
        if not math.isnan(place):
            first = first if placed else place
            placed += 1
            total += place - first
            squares += (place - first) ** 2
    offset = total / max(placed, 1)
    return placed, first + offset, max(squares - total * offset, 0.0) / max(placed - 1, 1)


@kernel
def _within(arms: Arms, centre: float, spread: float) -> float:
    """The pooled variance of outcomes.

    Until an arm is repeated, the spread between arms or of a prior stands in for it. That
    fades fast, since arms may lie thousands of sds apart.
    """
    dof = say = total = widest = 0.0
    for i in range(len(arms)):
        arm = arms[i]
        if arm.count > 1 and not arm.known:
            share = min(arm.count - 1, _MOST_SAY)
            dof, say = dof + arm.count - 1, say + share
            total += share * arm.scatter / (arm.count - 1)
        if arm.has_prior:
            widest = max(widest, arm.prior_sd**2)
    stand_in = 1 / (1 + dof) ** 2
    variance = (total + stand_in * (spread if spread else widest)) / (say + stand_in)
    if variance >= _TINY:
        return variance
    # Everything seen is equal, so any scale ranks the arms alike: by how little they are known.
    return centre**2 if centre**2 >= _TINY else 1.0


@kernel
def learn_beta(arms: Arms) -> tuple[float, float]:
    """A Beta prior at the arms' typical rate, worth one outcome of the rarer kind.

    It is Beta(1, 1) without evidence. The larger number is a power of √2, rounded to a whole
    number, so that index tiles are shared.
    """
    wins = count = 0.0
    for i in range(len(arms)):
        wins, count = wins + arms[i].count * arms[i].mean, count + arms[i].count
    # An arm's say levels off once it could expect one rare outcome, or the favourite's rate
    # would become the prior.
    enough = (count + 2) / (min(wins, count - wins) + 1)
    ones = zeros = 1.0
    for i in range(len(arms)):
        say = arms[i].count * enough / (arms[i].count + enough)
        ones, zeros = ones + say * arms[i].mean, zeros + say * (1 - arms[i].mean)
    rung = math.floor(2 * abs(math.log2(zeros / ones)) + 0.5)
    odds = float(math.floor(2 ** (rung / 2) + 0.5))
    return (1.0, odds) if zeros > ones else (odds, 1.0)


@kernel
def beta_belief(arm: Arm, alpha: float, beta: float) -> tuple[float, float]:
    """The posterior from the arm's own prior if it has one, and from Beta(alpha, beta) if not."""
    if arm.has_prior or alpha == beta == 1.0:
        return arm.alpha, arm.beta
    return arm.alpha - arm.prior_alpha + alpha, arm.beta - arm.prior_beta + beta


@kernel
def beta_moments(alpha: float, beta: float) -> tuple[float, float]:
    """The mean and sd of Beta(alpha, beta)."""
    mean = alpha / (alpha + beta)
    return mean, math.sqrt(mean * (1 - mean) / (alpha + beta + 1))
