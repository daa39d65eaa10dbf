"""Backward induction for one sure rate, over the band of states where the choice is in doubt."""

import math

import numpy as np
from numpy.typing import NDArray

from allocation.compiled import kernel
from allocation.indices.bernoulli_band import Problem, band, value_ceiling
from allocation.indices.bernoulli_leaps import Grid, Row, leap_back

# Rows of (steps, wins), the most steps first.
States = NDArray[np.int64]


@kernel
def sweep(problem: Problem, rate: float, states: States) -> NDArray[np.float64]:
    """Each state's (value, time) if it is pulled once more, and then for as long as is best.

    The value is convex and falling in the rate, and the state's index is where it is zero.
    """
    start = states[0, 0]
    depth = start + problem.depth
    values, times = np.zeros(depth + 2), np.zeros(depth + 2)
    life = 1.0 / (1.0 - problem.discount) if problem.discount < 1.0 else 0.0
    low, high = _whole_band(problem, rate, depth)
    if problem.stride:
        last = Grid(float(depth), float(low), 1.0, max(high - low + 1, 0))
        leap_back(problem, rate, start, last, values[low:], times[low:])
    else:
        for wins in range(low, high + 1):
            values[wins], times[wins] = _unsolved(problem, rate, depth, wins, life)

    answers = np.empty((len(states), 2))
    state = 0
    for steps in range(depth - 1, states[-1, 0] - 1, -1):
        share = 1.0 / (problem.alpha + problem.beta + steps)
        while state < len(states) and states[state, 0] == steps:
            wins = states[state, 1]
            for after in range(max(wins, high + 1), wins + 2):
                values[after], times[after] = _unsolved(problem, rate, steps + 1, after, life)
            answers[state, 0], answers[state, 1] = _pull(problem, rate, share, wins, values, times)
            state += 1
        solved = high
        low, high = _whole_band(problem, rate, steps)
        for after in range(max(low, solved + 1), high + 2):
            values[after], times[after] = _unsolved(problem, rate, steps + 1, after, life)
        # In place: each state reads only itself and the one above, so the loop vectorises.
        for wins in range(low, high + 1):
            value, time = _pull(problem, rate, share, wins, values, times)
            values[np.uint64(wins)] = value if value > 0.0 else 0.0
            times[np.uint64(wins)] = time if value > 0.0 else 0.0
        life = 1.0 + problem.discount * life
    return answers


@kernel
def _pull(
    problem: Problem, rate: float, share: float, wins: int, values: Row, times: Row
) -> tuple[float, float]:
    p = (problem.alpha + wins) * share
    lose, win = np.uint64(wins), np.uint64(wins) + np.uint64(1)
    up = problem.discount * p
    down = problem.discount - up
    value = (p - rate) + up * values[win] + down * values[lose]
    return value, 1.0 + up * times[win] + down * times[lose]


@kernel
def _whole_band(problem: Problem, rate: float, steps: int) -> tuple[int, int]:
    low, high = band(problem, rate, float(steps))
    return int(min(low, steps + 1.0)), math.floor(max(high, -1.0))


@kernel
def _unsolved(
    problem: Problem, rate: float, steps: int, wins: int, life: float
) -> tuple[float, float]:
    """The value and time of a state outside the band, with `life` discounted steps to come."""
    n = problem.alpha + problem.beta + steps
    lead = problem.alpha + wins - rate * n
    if problem.optimistic:
        return value_ceiling(lead, n, problem.discount), life
    return (lead / n * life, life) if lead > 0.0 else (0.0, 0.0)
