"""The exact index of every stage of a project that is a finite Markov chain."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from allocation.arm_design import MOST_STAGES, Stage
from allocation.compiled import kernel
from allocation.records import Floats, Ints

# Shares such as 0.1, 0.2 and 0.7 may add up to a hair over 1.
_ROUNDING = 1e-9
# What a run from a stage is expected to earn and to take, and its chance of never coming back to
# a stage that is left. All three are discounted.
_REWARD, _EFFORT, _LEAK = range(3)


def project_indices(stages: Sequence[Stage], discount: float) -> Floats:
    """The index of each stage of a valid staged arm, in the stages' order."""
    numbers = {stage.key: number for number, stage in enumerate(stages)}
    transitions = np.zeros((len(stages), len(stages)))
    for row, stage in zip(transitions, stages, strict=True):
        row[[numbers[key] for key in stage.next]] = list(stage.next.values())
    rewards, efforts = [stage.reward for stage in stages], [stage.effort for stage in stages]
    return staged_indices(rewards, efforts, transitions, discount)


def staged_indices(
    rewards: ArrayLike, efforts: ArrayLike, transitions: ArrayLike, discount: float
) -> Floats:
    """Each stage's index: the most discounted reward per discounted effort of any stopping rule.

    `transitions[i, j]` is the chance that stage j follows stage i; what a row leaves over ends
    the project, and time stops there. A reward comes when its stage starts. The discount is per
    unit of effort, so a stage of effort d counts (1 − discount^d) / (1 − discount).
    """
    reward, effort = np.array(rewards, np.float64), np.array(efforts, np.float64)
    if reward.ndim != 1 or not 1 <= len(reward) <= MOST_STAGES:
        raise ValueError(f"A project needs a list of 1 to {MOST_STAGES:,} stages.")
    chances = np.array(transitions, np.float64, order="C")
    _check(reward, effort, chances, discount)
    indices = _eliminate(_discounted(reward, effort, chances, float(discount)), chances)
    if not np.isfinite(indices).all():
        raise ValueError(
            "The rewards are too large for their efforts. Use a larger unit of reward."
        )
    return indices


def _check(rewards: Floats, efforts: Floats, chances: Floats, discount: float) -> None:
    if not 0 <= discount < 1:
        raise ValueError(f"The discount must be at least 0 and below 1, not {discount}.")
    if efforts.shape != rewards.shape or chances.shape != rewards.shape * 2:
        raise ValueError("Give one reward, one effort and one full row of transitions per stage.")
    for sound, fault in (
        (np.isfinite(rewards), "its reward must be a finite number"),
        (np.isfinite(efforts) & (efforts > 0), "its effort must be a finite number above 0"),
        (chances.min(axis=1) >= 0, "its probabilities must be numbers from 0 to 1"),
        (chances.sum(axis=1) <= 1 + _ROUNDING, "its probabilities add up to more than 1"),
    ):
        if not sound.all():
            raise ValueError(f"Stage {np.argmin(sound)}: {fault}.")


@kernel
def _discounted(rewards: Floats, efforts: Floats, chances: Floats, discount: float) -> Floats:
    """The one-stage runs. Discounts `chances` in place."""
    runs, rate = np.empty((len(rewards), 3)), math.log(discount)
    for i in range(len(rewards)):
        total = 0.0
        for j in range(len(rewards)):
            total += chances[i, j]
        kept, lost = math.exp(rate * efforts[i]), -math.expm1(rate * efforts[i])
        for j in range(len(rewards)):
            chances[i, j] *= kept / max(total, 1.0)
        runs[i, _REWARD], runs[i, _EFFORT] = rewards[i], lost / -math.expm1(rate)
        runs[i, _LEAK] = lost + kept * max(1 - total, 0.0)
    return runs


@kernel
def _eliminate(runs: Floats, chances: Floats) -> Floats:
    """State elimination: the best ratio left is an index, and no other run stops at that stage.

    The stages that are left stay at the front, so that the inner loop is contiguous.
    """
    indices, stages = np.empty(len(runs)), np.arange(len(runs))
    targets = np.empty(len(runs), np.int64)
    for last in range(len(runs) - 1, -1, -1):
        best = last
        for i in range(last):
            if runs[i, _REWARD] / runs[i, _EFFORT] > runs[best, _REWARD] / runs[best, _EFFORT]:
                best = i
        indices[stages[best]] = runs[best, _REWARD] / runs[best, _EFFORT]
        stages[best] = stages[last]
        _swap_rows(runs, best, last, 3)
        _swap_rows(chances, best, last, last + 1)
        chances[last, best] = chances[last, last]
        _pass_through(runs, chances, best, last, targets)
    return indices


@kernel
def _swap_rows(table: Floats, one: int, other: int, width: int) -> None:
    for j in range(width):
        table[one, j], table[other, j] = table[other, j], table[one, j]


@kernel
def _pass_through(runs: Floats, chances: Floats, column: int, last: int, targets: Ints) -> None:
    """Extend each run through the stage in row `last`, and give its `column` to the last stage."""
    onward, count = chances[last], 0
    # Adding up the ways out, unlike 1 − the chance of a loop, loses no digits near discount 1.
    leaving = runs[last, _LEAK]
    for j in range(last):
        if onward[j]:
            leaving += onward[j]
            targets[count] = j
            count += 1
    for i in range(last):
        row = chances[i]
        visits, row[column] = row[column] / leaving, row[last]
        if not visits:
            continue
        for part in range(3):
            runs[i, part] += visits * runs[last, part]
        if 8 * count < last:
            for k in range(count):
                row[targets[k]] += visits * onward[targets[k]]
        else:
            for j in range(last):
                row[j] += visits * onward[j]
