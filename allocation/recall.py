"""The part of the state that follows the order of outcomes: forgetting, and projects' stages."""

import math

from allocation.compiled import kernel
from allocation.evidence import fading
from allocation.records import (
    BINARY,
    BLOCKS,
    CHANGES,
    EXPONENTIAL,
    FIRST,
    STAGE,
    WALK,
    WINDOW,
    Arm,
    Floats,
    Trial,
)

_FEWEST_TO_ESTIMATE_SD = 10


@kernel
def remember(trial: Trial, arm: Arm, memory: Floats, value: float) -> None:
    """Take in the outcome that has just moved the trial's clock."""
    if trial.ring:
        memory[arm.start + arm.learned % trial.ring] = value
    arm.learned += 1
    if trial.recall == STAGE:
        arm.stage = int(value)
    elif trial.recall == WINDOW:
        _keep_last(trial, arm, memory, min(arm.learned, trial.ring))
    elif trial.recall == BLOCKS:
        starts_a_block = (arm.learned - 1) % trial.recall_size == 0
        _include(arm, value, trial.recall_weight if starts_a_block else 1.0)
    elif trial.recall == EXPONENTIAL or trial.recall == WALK:
        count = arm.recent_count + arm.history_count * (1 - arm.history_lost)
        _include(arm, value, fading(trial, arm, count))
    elif trial.recall == CHANGES:
        _include(arm, value, 1.0)
        _look_for_change(trial, arm, memory)
    elif trial.recall == FIRST and arm.recent_count + arm.history_count < trial.recall_size:
        _include(arm, value, 1.0)
    arm.last_clock = trial.clock


@kernel
def _include(arm: Arm, value: float, weight_of_the_past: float) -> None:
    """Welford's update, with weights."""
    past, gap = weight_of_the_past * arm.recent_count, value - arm.recent_mean
    arm.history_lost = 1 - (1 - arm.history_lost) * weight_of_the_past
    arm.recent_count = past + 1
    arm.recent_mean += gap / (past + 1)
    arm.recent_scatter = weight_of_the_past * arm.recent_scatter + gap * gap * past / (past + 1)


@kernel
def _earlier(trial: Trial, slot: int) -> int:
    return int((slot or trial.ring) - 1)


@kernel
def _keep_last(trial: Trial, arm: Arm, memory: Floats, count: int) -> None:
    """Summed afresh from the ring, so that a value which has left it leaves no rounding behind."""
    newest = slot = (arm.learned - 1) % trial.ring
    origin = 0.0 if trial.kind == BINARY else memory[arm.start + newest]
    total = squares = 0.0
    for _ in range(count):
        gap = memory[arm.start + slot] - origin
        total, squares, slot = total + gap, squares + gap * gap, _earlier(trial, slot)
    arm.recent_count, arm.recent_mean = count, origin + total / count
    arm.recent_scatter = max(squares - total * total / count, 0.0)


@kernel
def _look_for_change(trial: Trial, arm: Arm, memory: Floats) -> None:
    """Keep only the last j outcomes if, for some j, their mean is unlike that of the rest.

    The test is the log of the likelihood ratio of two means to one, at the best such split.
    """
    count = arm.recent_count
    if trial.kind != BINARY and not trial.sd and count < _FEWEST_TO_ESTIMATE_SD:
        return
    slot, excess, most, split, split_excess = (arm.learned - 1) % trial.ring, 0.0, 0.0, 0, 0.0
    for late in range(1, min(int(count) - 1, trial.ring) + 1):
        excess += memory[arm.start + slot] - arm.recent_mean
        slot = _earlier(trial, slot)
        explained = excess * excess * count / (late * (count - late))
        # One stray value is an outlier; a shift takes at least three.
        if late >= 3 and explained > most:
            most, split, split_excess = explained, late, excess
    if split and _log_ratio(trial, arm, split, split_excess, most) > trial.threshold:
        _keep_last(trial, arm, memory, split)
        arm.changes, arm.history_lost = arm.changes + 1, 1.0
        trial.alert_until = trial.clock + trial.alert_length


@kernel
def _log_ratio(trial: Trial, arm: Arm, late: int, excess: float, explained: float) -> float:
    count, mean = float(arm.recent_count), float(arm.recent_mean)
    if trial.kind == BINARY:
        early = count - late
        after, before = mean + excess / late, mean - excess / early
        return late * divergence(after, mean) + early * divergence(before, mean)
    if trial.sd:
        return float(explained / (2 * trial.sd**2))
    return -(count - 2) / 2 * math.log(max(1 - explained / arm.recent_scatter, 1e-300))


@kernel
def divergence(p: float, q: float) -> float:
    """The Kullback–Leibler divergence of Bernoulli(q) from Bernoulli(p), for 0 < q < 1."""
    wins = p * math.log(p / q) if p > 0 else 0.0
    return wins + ((1 - p) * math.log((1 - p) / (1 - q)) if p < 1 else 0.0)
