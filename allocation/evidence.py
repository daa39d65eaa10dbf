"""From an arm's stored totals to the evidence that policies read: count, mean and scatter."""

import math

from allocation.compiled import kernel
from allocation.exact import moments
from allocation.records import (
    BINARY,
    EVERYTHING,
    EXPONENTIAL,
    LATEST,
    STAGED,
    WALK,
    WINDOW,
    Arm,
    Arms,
    Floats,
    Trial,
)


@kernel
def oriented(trial: Trial, value: float) -> float:
    """An outcome turned so that higher is better. It is its own inverse."""
    if not trial.minimize:
        return value
    return (1.0 if trial.kind == BINARY else 0.0) - value


@kernel
def posted(trial: Trial, arm: Arm) -> tuple[float, float]:
    """The mean and scatter of every outcome posted for an arm, on the outcome's own scale."""
    if arm.observed == 0:
        return 0.0, 0.0
    if trial.kind == BINARY:
        mean = arm.ones / arm.observed
        return mean, arm.ones * (1 - mean)
    return moments(arm.total, arm.squares, arm.observed)


@kernel
def _history_weight(trial: Trial, arm: Arm) -> float:
    """The share of the history that is remembered: it is the arm's oldest results."""
    if trial.recall == WINDOW:
        return float(min(1.0, (trial.recall_size - arm.recent_count) / arm.history_count))
    return float(1 - arm.history_lost)


@kernel
def _set_posterior(arm: Arm, wins: float) -> None:
    arm.alpha = arm.prior_alpha + wins
    arm.beta = arm.prior_beta + max(arm.count - wins, 0.0)


@kernel
def refresh(trial: Trial, arm: Arm, memory: Floats) -> None:
    """Work out an arm's evidence afresh from its design and its stored fields."""
    if trial.kind == STAGED:
        if arm.stages:
            arm.effort = memory[arm.start + min(max(arm.stage, 0), arm.stages - 1)]
        return
    if trial.recall == EVERYTHING or trial.recall == LATEST:
        count, (mean, scatter) = float(arm.observed), posted(trial, arm)
    else:
        count, mean, scatter = arm.recent_count, arm.recent_mean, arm.recent_scatter
    mean = oriented(trial, mean) if count else 0.0
    weight = _history_weight(trial, arm) if arm.history_count else 0.0
    if weight > 0:
        earlier, gap = weight * arm.history_count, arm.history_mean - mean
        share = earlier / (count + earlier)
        scatter += weight * arm.history_scatter + gap * gap * count * share
        count, mean = count + earlier, mean + gap * share
    arm.count, arm.mean, arm.scatter = count, mean, scatter
    arm.unfaded_count, arm.unfaded_scatter = count, scatter
    if trial.kind == BINARY:
        # Whole counts are kept whole, so that equal records tie and index tables are hit.
        wins = count * mean
        whole = math.floor(wins + 0.5)
        _set_posterior(arm, whole if abs(wins - whole) <= 1e-13 * count else wins)


@kernel
def refresh_all(trial: Trial, arms: Arms, memory: Floats) -> None:
    for number in range(len(arms)):
        refresh(trial, arms[number], memory)


@kernel
def fading(trial: Trial, arm: Arm, count: float) -> float:
    """What is left by now of the weights that summed to `count` at the arm's last outcome."""
    age = max(trial.clock - arm.last_clock, 0)
    if trial.recall == WALK:
        # A Kalman filter: in outcome variances, the doubt 1 / count grows by a step at each tick.
        return float(1 / (1 + count * trial.walk_variance * age))
    # The floor keeps "long ago" apart from "never".
    return math.exp(max(math.log(trial.recall_weight) * age, -200.0))


@kernel
def fade(trial: Trial, arms: Arms) -> None:
    """Bring weights that fade with the trial's clock up to date. Nothing stored changes."""
    if trial.recall != EXPONENTIAL and trial.recall != WALK:
        return
    for number in range(len(arms)):
        arm = arms[number]
        weight = fading(trial, arm, arm.unfaded_count)
        arm.count, arm.scatter = weight * arm.unfaded_count, weight * arm.unfaded_scatter
        if trial.kind == BINARY:
            _set_posterior(arm, arm.count * arm.mean)
