"""The far future of an arm, in leaps of many outcomes, so that work grows as ln(1 / (1 − γ)).

Each leap is a fixed share of the steps before it, and lands on a grid of wins about one sd of a
leap apart. Five grid points are weighted to match the first four moments of the beta-binomial
landing. Retiring only between leaps loses a little value, so results lean low.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from allocation.compiled import kernel
from allocation.indices.bernoulli_band import Problem, band

Row = NDArray[np.float64]

_LIFETIMES = 7.0  # what is learned after 7 / (1 − γ) steps is left out
_MARGIN = 2  # grid points on either side of a landing


class Grid(NamedTuple):
    steps: float
    first: float  # wins
    spacing: float
    size: int


@kernel
def leap_back(
    problem: Problem, rate: float, start: int, last: Grid, values: Row, times: Row
) -> None:
    """Fill in the values and times of `last`, the states at which single steps end.

    The states of interest lie `start` steps in, and the leaps grow with the distance from them.
    """
    growth = math.log1p(problem.stride)
    reach = last.steps - start
    leaps = math.ceil(math.log(_LIFETIMES / (1.0 - problem.discount) / reach) / growth)
    later = Grid(start + np.rint(reach * math.exp(growth * (leaps + 1))), 0.0, 1.0, 0)
    rows = np.empty((4, 0))
    for leap in range(leaps, 0, -1):
        grid = _grid(problem, rate, start, start + np.rint(reach * math.exp(growth * leap)))
        earlier = np.empty((2, grid.size))
        _leap(problem, rate, grid, earlier[0], earlier[1], later, rows[0], rows[1])
        later, rows = grid, earlier
    _leap(problem, rate, last, values, times, later, rows[0], rows[1])


@kernel
def _grid(problem: Problem, rate: float, start: int, steps: float) -> Grid:
    """The states after `steps` that are both in the band and likely to be reached."""
    prior = problem.alpha + problem.beta
    low, high = band(problem, rate, steps)
    noise = abs(rate * (1.0 - rate))
    doubt = 1.0 + steps / prior
    spread = start + 5.0 * (math.sqrt(noise * steps * doubt) + 1.5 * doubt)
    expected = steps * problem.alpha / prior
    low, high = max(low, expected - spread), min(high, expected + spread)
    noise = min(noise + 0.25 * (high - low) / (prior + steps), 0.25)
    spacing = np.ceil(math.sqrt(max(problem.stride * (steps - start) * noise, 1.0)))
    first = np.floor(low) - 2 * _MARGIN * spacing
    return Grid(steps, first, spacing, max(int((high - first) / spacing) + 2 + 2 * _MARGIN, 0))


@kernel
def _leap(
    problem: Problem,
    rate: float,
    grid: Grid,
    values: Row,
    times: Row,
    later: Grid,
    later_values: Row,
    later_times: Row,
) -> None:
    n, k = problem.alpha + problem.beta + grid.steps, later.steps - grid.steps
    life = 1.0 / (1.0 - problem.discount)
    lost = -math.expm1(k * math.log(problem.discount))
    unit, share = 1.0 / later.spacing, 1.0 / n
    # The beta-binomial's central moments, in grid spacings, as multiples of p q or of the variance.
    second = k * (n + k) / (n + 1.0) * unit**2
    third = (n + 2.0 * k) / (n + 2.0) * unit
    scale = unit**2 / ((n + 2.0) * (n + 3.0))
    fourth = scale * (n * (n - 1.0 + 6.0 * k) + 6.0 * k * k)
    fourth_pq = scale * (3.0 * n * n * (k - 2.0) - 3.0 * n * k * (6.0 - k) - 18.0 * k * k)
    # Five points are stable up to a variance of 4/3. Only states far from any doubt have more.
    noisiest = 1.3 / second
    for i in range(grid.size):
        wins = grid.first + i * grid.spacing
        p = (problem.alpha + wins) * share
        landing = (wins - later.first + k * p) * unit
        nearest = int(landing + 0.5)
        if later.spacing == 1.0:
            # Keep to states that can be reached: a far horizon magnifies any weight on the others.
            none_won = int(wins - later.first)
            nearest = min(max(nearest, none_won + _MARGIN), none_won + int(k) - _MARGIN)
        value, time = (p - rate) * life, life
        if _MARGIN <= nearest < later.size - _MARGIN and 0.0 < p < 1.0:
            pq = min(p * (1.0 - p), noisiest)
            variance = second * pq
            skew = variance * third * (1.0 - 2.0 * p)
            weights = _weights(
                landing - nearest, variance, skew, variance * (fourth + fourth_pq * pq)
            )
            value = lost * value + (1.0 - lost) * _weigh(weights, later_values, nearest)
            time = lost * time + (1.0 - lost) * _weigh(weights, later_times, nearest)
        values[i] = max(value, 0.0)
        times[i] = time if value > 0.0 else 0.0


@kernel
def _weights(mean: float, second: float, third: float, fourth: float) -> tuple[float, ...]:
    """Weights of the points −2, −1, 1 and 2 that give this mean and these central moments."""
    square = mean * mean
    m2 = second + square
    m3 = third + mean * (3.0 * second + square)
    m4 = fourth + 4.0 * mean * third + square * (6.0 * second + square)
    far, far_tilt = (m4 - m2) * (1 / 24), (m3 - mean) * (1 / 12)
    near, near_tilt = 0.5 * m2 - 4.0 * far, 0.5 * mean - 2.0 * far_tilt
    return far - far_tilt, near - near_tilt, near + near_tilt, far + far_tilt


@kernel
def _weigh(weights: tuple[float, ...], row: Row, middle: int) -> float:
    # Unsigned positions spare Numba's test for counting from the end.
    centre = row[np.uint64(middle)]
    left = weights[0] * (row[np.uint64(middle - 2)] - centre)
    left += weights[1] * (row[np.uint64(middle - 1)] - centre)
    right = weights[2] * (row[np.uint64(middle + 1)] - centre)
    right += weights[3] * (row[np.uint64(middle + 2)] - centre)
    return float(centre + left + right)
