"""Finding the rate at which a state's value is zero: for one state, or for many at once."""

import math

import numpy as np
from numpy.typing import NDArray

from allocation.compiled import kernel
from allocation.indices.bernoulli_band import Problem
from allocation.indices.bernoulli_sweep import States, sweep

_MOST_SWEEPS = 200
_ROUNDING = 4e-16

# What is known of each state: bounds on its index, and its values at the nearest rates swept.
_LOWER, _UPPER, _LEFT_RATE, _LEFT_VALUE, _RIGHT_RATE, _RIGHT_VALUE = range(6)


@kernel
def first_value(problem: Problem, rate: float) -> tuple[float, float]:
    """The value and time of pulling Beta(alpha, beta) itself."""
    answers = sweep(problem, rate, np.zeros((1, 2), np.int64))
    return answers[0, 0], answers[0, 1]


@kernel
def climb(problem: Problem, rate: float, precision: float) -> float:
    """The index from below, by Newton's method from `rate`, to about `precision` of the bonus.

    A tangent crosses zero at the reward per pull of an actual stopping rule: never above the index.
    """
    mean = problem.alpha / (problem.alpha + problem.beta)
    lower, upper, retreat = mean, 1.0, precision
    last_rate = last_time = math.nan
    for _ in range(_MOST_SWEEPS):
        value, time = first_value(problem, rate)
        step = value / time
        lower, upper = max(lower, rate + step), upper if value > 0.0 else rate
        close = precision * min(lower - mean, 1.0 - lower) + _ROUNDING * rate
        if abs(step) <= close or upper - lower <= close:
            break
        if value > 0.0:
            bend = (last_time - time) / (rate - last_rate)
            last_rate, last_time = rate, time
            rate = max(min(rate + step * _stretch(bend * step / time), (lower + upper) / 2), lower)
        else:
            # Just above the index the arm retires at once, and the tangent points far too low.
            retreat *= 4.0
            rate = upper - retreat * min(upper - mean, 1.0 - upper)
            rate = max(rate, (lower + upper) / 2) if lower < rate < upper else lower
    return min(lower, upper)


@kernel
def _stretch(bend: float) -> float:
    """How far past Newton's step to go, given value · curvature / slope²: most of a parabola's way.

    At large counts the value meets zero almost flat, and plain steps would only halve the error.
    """
    return 0.15 + 1.7 / (1.0 + math.sqrt(max(1.0 - 2.0 * bend, 0.0))) if bend > 0.0 else 1.0


@kernel
def index_states(
    problem: Problem, states: States, tolerances: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The index of each state of the problem, to within its tolerance.

    As in quicksort, one sweep splits a group of states into those above its rate and those below.
    The value is convex in the rate, so its tangents cross zero below the index and its chords
    above; a state is done when the two are close, which is long before the rates are.
    """
    known = np.zeros((len(states), 6))
    for state in range(len(states)):
        n = problem.alpha + problem.beta + states[state, 0]
        lead = problem.alpha + states[state, 1]
        known[state, _LOWER], known[state, _UPPER] = lead / n, min((lead + problem.below) / n, 1.0)
    groups = [np.arange(len(states))]
    while groups:
        group = groups.pop()
        if len(group):
            lower, higher = _split(problem, states, tolerances, known, group)
            groups.append(lower)
            groups.append(higher)
    indices = np.empty(len(states))
    for state in range(len(states)):
        indices[state] = 0.5 * (known[state, _LOWER] + known[state, _UPPER])
    return indices


@kernel
def _split(
    problem: Problem,
    states: States,
    tolerances: NDArray[np.float64],
    known: NDArray[np.float64],
    group: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Sweep the middle rate of a group; return its unfinished states below and above that rate."""
    asked = np.empty((len(group), 2), np.int64)
    least, most = 1.0, 0.0
    for i, state in enumerate(group):
        asked[i, 0], asked[i, 1] = states[state, 0], states[state, 1]
        least, most = min(least, known[state, _LOWER]), max(most, known[state, _UPPER])
    rate = 0.5 * (least + most)
    answers = sweep(problem, rate, asked)
    lower, higher = np.empty(len(group), np.int64), np.empty(len(group), np.int64)
    lowers = highers = 0
    for i, state in enumerate(group):
        gap = _narrow(known, state, rate, answers[i, 0], answers[i, 1])
        if gap <= 2.0 * tolerances[state] + _ROUNDING * rate:
            continue
        if answers[i, 0] > 0.0:
            higher[highers] = state
            highers += 1
        else:
            lower[lowers] = state
            lowers += 1
    return lower[:lowers], higher[:highers]


@kernel
def _narrow(
    known: NDArray[np.float64], state: int, rate: float, value: float, time: float
) -> float:
    """Take in a state's value at one more rate; return the gap between its bounds."""
    lower, upper = max(known[state, _LOWER], rate + value / time), known[state, _UPPER]
    if value > 0.0:
        known[state, _LEFT_RATE], known[state, _LEFT_VALUE] = rate, value
        upper = min(upper, rate + value)  # the slope is at most −1
    else:
        known[state, _RIGHT_RATE], known[state, _RIGHT_VALUE] = rate, value
        upper = min(upper, rate)
    left, right = known[state, _LEFT_RATE], known[state, _RIGHT_RATE]
    gain, loss = known[state, _LEFT_VALUE], known[state, _RIGHT_VALUE]
    if gain > 0.0 > loss:
        upper = min(upper, left + (right - left) * gain / (gain - loss))
    known[state, _LOWER], known[state, _UPPER] = lower, upper
    return float(upper - lower)


def rectangle(wins: int, losses: int, total: int) -> States:
    """Every state up to so many wins and losses, and `total` in all, in the order of a sweep."""
    steps = np.arange(min(total, wins + losses), -1, -1)
    first = np.maximum(steps - losses, 0)
    sizes = np.minimum(steps, wins) - first + 1
    within = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes - first, sizes)
    return np.column_stack([np.repeat(steps, sizes), within])
