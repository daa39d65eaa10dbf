"""The exact Gittins index of an arm with yes-or-no outcomes and a Beta(alpha, beta) belief."""

import math
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from allocation.indices.bernoulli_band import Problem, lead_scale
from allocation.indices.bernoulli_search import climb, first_value, index_states, rectangle

MAX_DISCOUNT = 0.9999
MAX_REMAINING = 100_000
MAX_TABLE_SIDE = 10_000
MAX_TABLE_CELLS = 5_000_000
SMALL_TABLE = 20_000

_GAP = 5e-7


def bernoulli_index(alpha: float, beta: float, discount: float) -> float:
    """The sure chance of success that is worth as much as going on with the arm, to 1e-6.

    With a uniform prior, alpha is 1 + successes and beta is 1 + failures.
    """
    return bernoulli_bounds(alpha, beta, discount)[0]


def bernoulli_bounds(alpha: float, beta: float, discount: float) -> tuple[float, float]:
    """A lower and an upper bound on the index, 5e-7 apart at most, and proven but for rounding.

    The lower is what an actual stopping rule earns. At the upper, pulling loses even when every
    state that was left unsolved, too deep or outside the band, is given a proven ceiling.
    """
    alpha, beta = _belief(alpha, beta)
    discount = _discount(discount)
    lower = alpha / (alpha + beta)
    if discount == 0:
        return lower, lower
    lower = climb(_truncated(alpha, beta, discount, 0.6, 3.0), lower, 0.03)
    lower = climb(_truncated(alpha, beta, discount, 2.5, 5.0), lower, 0.01)
    care = 1.0
    while True:
        problem = _truncated(alpha, beta, discount, 7.0 * care, 11.0 * care)
        lower = climb(problem, lower, 1e-3 / care**8)
        upper = lower + _GAP
        if upper >= 1 or first_value(problem._replace(optimistic=True), upper)[0] <= 0:
            return lower, min(upper, 1.0)
        care *= 1.3


def bernoulli_finite_index(alpha: float, beta: float, remaining: int) -> float:
    """The undiscounted index with `remaining` pulls left, this one included, to 1e-6."""
    alpha, beta = _belief(alpha, beta)
    remaining = _count("remaining", remaining, 1, MAX_REMAINING)
    rate = alpha / (alpha + beta)
    for depth in (remaining // 16 + 1, remaining):
        # By Azuma's inequality a lead this large changes sign with a chance under exp(−24).
        width = 3.5 * math.sqrt(depth) + 1
        problem = Problem(alpha, beta, 1.0, depth, width, width, math.inf, 0.0, False)
        rate = climb(problem, rate, 1e-7)
    return rate


def bernoulli_table(
    wins: int,
    losses: int,
    discount: float,
    alpha: float = 1.0,
    beta: float = 1.0,
    total: int | None = None,
) -> NDArray[np.float64]:
    """table[w, l]: the index after w wins and l losses, from the prior Beta(alpha, beta).

    Cells with more than `total` outcomes are NaN. Tables of up to 20,000 states are correct to
    1e-6, and larger ones to 1e-5.
    """
    alpha, beta = _belief(alpha, beta)
    discount = _discount(discount)
    wins = _count("wins", wins, 0, MAX_TABLE_SIDE)
    losses = _count("losses", losses, 0, MAX_TABLE_SIDE)
    if (wins + 1) * (losses + 1) > MAX_TABLE_CELLS:
        raise ValueError(f"A table has at most {MAX_TABLE_CELLS:,} cells. Ask for a smaller one.")
    total = wins + losses if total is None else _count("total", total, 0, 2 * MAX_TABLE_CELLS)
    states = rectangle(wins, losses, total)
    steps, won = states.T
    table = np.full((wins + 1, losses + 1), np.nan)
    if discount == 0:
        table[won, steps - won] = (alpha + won) / (alpha + beta + steps)
        return table
    tolerance, care = (5e-7, 1.2) if len(states) <= SMALL_TABLE else (8e-6, 0.9)
    problem = _truncated(alpha, beta, discount, 7.0 * care, 11.0 * care)
    table[won, steps - won] = index_states(problem, states, np.full(len(states), tolerance))
    return table


def _truncated(
    alpha: float, beta: float, discount: float, lifetimes: float, scales: float
) -> Problem:
    """The problem whose errors fall as exp(−lifetimes) in depth and exp(−scales) in width."""
    scale = lead_scale(discount)
    depth = math.ceil(lifetimes * (1 / (1 - discount) + 2))
    return Problem(alpha, beta, discount, depth, scale, scales * scale + 1, math.inf, 0.0, False)


def _belief(alpha: float, beta: float) -> tuple[float, float]:
    for name, value in (("alpha", alpha), ("beta", beta)):
        if not (_is_number(value) and 1e-300 <= value <= 1e300):
            raise ValueError(
                f"{name} must be a positive number (from 1e-300 to 1e300), not {value!r}. With a "
                "uniform prior, alpha is 1 + successes and beta is 1 + failures."
            )
    return float(alpha), float(beta)


def _discount(discount: float) -> float:
    if not (_is_number(discount) and 0 <= discount <= MAX_DISCOUNT):
        raise ValueError(f"discount must be a number from 0 to {MAX_DISCOUNT}, not {discount!r}.")
    return float(discount)


def _count(name: str, value: int, least: int, most: int) -> int:
    if not (_is_number(value, Integral) and least <= value <= most):
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def _is_number(value: object, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)
