"""The Bernoulli index that decides: read from tiles, for any counts and discounts to 1 − 1e-10.

At small counts the index has kinks, so *lattice* tiles hold each state that whole outcomes reach.
Elsewhere it is smooth, and *smooth* tiles hold a grid in ln alpha and ln beta to interpolate.
Whatever changes a tile's values needs a new version in its name in `cache.MODELS`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from allocation.compiled import kernel, lean_kernel
from allocation.indices.bernoulli import MAX_DISCOUNT
from allocation.indices.bernoulli_band import Problem, lead_scale
from allocation.indices.bernoulli_search import climb, index_states, rectangle
from allocation.indices.tiles import MISSING, Tiles, find_tile

LATTICE, SMOOTH = 0, 1

_LATTICE_COUNTS = 512.0
_NODES_PER_DOUBLING = 2
_CELLS = 4  # along a smooth tile's side; cubics need three more nodes than cells
_NODES = _CELLS + 3
_FEWEST, _MOST = 2.0**-40, 2.0**40
_FLOOR = 1e-3  # keeps rounding error in a tiny bonus from swinging its logarithm
_STRIDE, _LONG_STRIDE, _FIRST_GUESS_STRIDE = 1 / 64, 1 / 24, 1 / 6


@lean_kernel
def bernoulli_lookup(tiles: Tiles, alpha: float, beta: float, discount: float) -> float:
    """The index of Beta(alpha, beta), or NaN if its tile is missing."""
    if not 0.0 < discount <= MAX_DISCOUNT or alpha + beta > _LATTICE_COUNTS:
        return bernoulli_rough(tiles, alpha, beta, discount)
    wins, alpha_part = _split(alpha)
    losses, beta_part = _split(beta)
    side = _side(alpha_part, beta_part)
    row, column = wins & (side - 1), losses & (side - 1)
    corner = alpha_part + (wins - row), beta_part + (losses - column)
    start = find_tile(tiles, LATTICE, discount, corner[0], corner[1])
    return math.nan if start == MISSING else float(tiles[start + row * side + column])


@kernel
def _split(count: float) -> tuple[int, float]:
    """A count as whole outcomes and the rest, in (0, 1].

    The rest is rounded, so that 0.1 + 1 and 0.1 + 7 share a tile despite their last bits.
    """
    if count < 2.0**-12:
        return 0, max(count, 1e-300)
    count = np.rint(count * 2.0**32) * 2.0**-32
    whole = math.ceil(count) - 1
    return whole, count - whole


@kernel
def _side(alpha: float, beta: float) -> int:
    """Large tiles for the whole and half counts that trials share; small for an arm's own prior."""
    return 32 if 2 * alpha == np.floor(2 * alpha) and 2 * beta == np.floor(2 * beta) else 8


@lean_kernel
def bernoulli_rough(tiles: Tiles, alpha: float, beta: float, discount: float) -> float:
    """The index by smooth tiles alone, or NaN: for states that whole outcomes do not reach."""
    n = alpha + beta
    if discount == 0.0:
        return alpha / n
    shrink = min(_MOST / n, 1.0)
    x = _NODES_PER_DOUBLING * np.log2(max(alpha * shrink, _FEWEST))
    y = _NODES_PER_DOUBLING * np.log2(max(beta * shrink, _FEWEST))
    i, j = math.floor(x), math.floor(y)
    start = find_tile(tiles, SMOOTH, discount, float(i // _CELLS), float(j // _CELLS))
    if start == MISSING:
        return math.nan
    start += i % _CELLS * _NODES + j % _CELLS
    across, down = _cubic(x - i), _cubic(y - j)
    height = 0.0
    for row in range(4):
        line = 0.0
        for column in range(4):
            line += down[column] * tiles[np.uint64(start + row * _NODES + column)]
        height += across[row] * line
    return _from_height(alpha, beta, height)


@kernel
def _from_height(alpha: float, beta: float, height: float) -> float:
    raised = alpha * (1.0 + max(math.exp(height) - _FLOOR, 0.0) / (alpha + beta + 1.0))
    return raised / (raised + beta)


@kernel
def _cubic(t: float) -> tuple[float, float, float, float]:
    """Lagrange's weights at t for the nodes −1, 0, 1 and 2."""
    inner, outer = t * (t - 1.0) * (1 / 6), (t + 1.0) * (t - 2.0) * 0.5
    return inner * (2.0 - t), outer * (t - 1.0), -outer * t, inner * (t + 1.0)


def lattice_tile(discount: float, alpha: float, beta: float) -> NDArray[np.float64]:
    """The indices of a square of states, by wins and then losses from Beta(alpha, beta)."""
    side = _side(alpha, beta)
    states = rectangle(side - 1, side - 1, 2 * side)
    steps, wins = states.T
    n = alpha + beta + steps
    sd = np.sqrt((alpha + wins) * (beta + steps - wins) / (n + 1)) / n
    tile = np.empty((side, side))
    problem = leaping_problem(alpha, beta, discount, _STRIDE)
    tile[wins, steps - wins] = index_states(problem, states, np.minimum(2e-5, 2e-3 * sd))
    return tile.ravel()


def smooth_tile(discount: float, row: float, column: float) -> NDArray[np.float64]:
    """Heights on a grid of alpha and beta, one node wider than the tile on each side."""
    alphas, betas = (
        [2.0 ** ((first * _CELLS + node - 1) / _NODES_PER_DOUBLING) for node in range(_NODES)]
        for first in (row, column)
    )
    heights = np.empty((_NODES, _NODES))
    for i, j in np.ndindex(heights.shape):
        alpha, beta = alphas[i], betas[j]
        if i and j:
            guess = heights[i - 1, j] + heights[i, j - 1] - heights[i - 1, j - 1]
            rate = _from_height(alpha, beta, guess - 0.02)
        else:
            guess = heights[max(i - 1, 0), max(j - 1, 0)] - 0.5 if i or j else -math.inf
            first_try = leaping_problem(alpha, beta, discount, _FIRST_GUESS_STRIDE)
            rate = climb(first_try, _from_height(alpha, beta, guess), 1e-2)
        heights[i, j] = _height(alpha, beta, discount, rate)
    return heights.ravel()


def _height(alpha: float, beta: float, discount: float, guess: float) -> float:
    """ln of n + 1 times the share by which the index's odds exceed the mean's.

    That is nearly linear in ln alpha and ln beta, also for rare outcomes and indices near 1.
    """
    stride = _STRIDE if discount <= MAX_DISCOUNT else _LONG_STRIDE
    index = climb(leaping_problem(alpha, beta, discount, stride), guess, 2e-4)
    n = alpha + beta
    mean = alpha / n
    gain = (index - mean) / (mean * max(1.0 - index, 1e-16))
    return math.log((n + 1) * gain + _FLOOR)


def leaping_problem(alpha: float, beta: float, discount: float, stride: float) -> Problem:
    """Single steps until a leap would be four long; all the way, if the discount is low."""
    life = 1 / (1 - discount)
    scale = lead_scale(discount)
    deviations = max(4.5, 1 + math.sqrt(2 * math.log1p(life / (alpha + beta + 1))))
    depth, whole = round(4 / stride), math.ceil(7 * (life + 2))
    if whole <= 4 * depth:
        depth, stride = whole, 0.0
    return Problem(alpha, beta, discount, depth, scale, 9 * scale + 1, deviations, stride, False)
