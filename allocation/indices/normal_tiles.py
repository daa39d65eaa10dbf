"""The normal index that decides: a polynomial through a few solved states, one for each tile.

A tile's row spans a factor of 16 in n. With the variance unknown, its column spans a quarter of
1 / √dof, which runs from 0 (as good as known) to 1 (where the index becomes infinite).
"""

import math

import numpy as np

from allocation.compiled import kernel
from allocation.indices.normal_solver import solve, within_range
from allocation.indices.tiles import MISSING, Tiles, find_tile
from allocation.records import Floats

KNOWN_MODEL, UNKNOWN_MODEL = 2, 3

# Chebyshev points on 0..1, rounded. They include both ends, so that neighbouring tiles meet.
_ROW_NODES = (0.0, 0.067, 0.25, 0.5, 0.75, 0.933, 1.0)
_COLUMN_NODES = (0.0, 0.146, 0.5, 0.854, 1.0)
_OCTAVES, _COLUMNS = 4, 4
_LEAST_DOF = 1.000001


@kernel
def normal_lookup(tiles: Tiles, n: float, dof: float, discount: float) -> float:
    """The index at mean 0 and sd 1 for n > 0; or NaN, having noted the tile that is missing.

    `dof` is infinite where the sd is known. Up to 1 degree of freedom the index is infinite.
    """
    if discount == 0:
        return 0.0
    if dof <= 1:
        return math.inf
    held, scale = within_range(n)
    down, across = math.log2(held) / _OCTAVES, _COLUMNS / math.sqrt(dof)
    row, column = np.floor(down), min(np.floor(across), _COLUMNS - 1.0)
    start = find_tile(tiles, UNKNOWN_MODEL if across else KNOWN_MODEL, discount, row, column)
    if start == MISSING:
        return math.nan
    if not across:
        return scale * math.exp(_along_row(tiles, start, down - row))
    total = 0.0
    for j in range(len(_COLUMN_NODES) - 1, -1, -1):
        term = _along_row(tiles, start + j * len(_ROW_NODES), down - row)
        total = term + total * (across - column - _COLUMN_NODES[j])
    return scale * math.exp(total) * dof / (dof - 1)


@kernel
def _along_row(tiles: Tiles, start: int, x: float) -> float:
    total = 0.0
    for i in range(len(_ROW_NODES) - 1, -1, -1):
        total = tiles[start + i] + total * (x - _ROW_NODES[i])
    return total


def known_variance_tile(discount: float, row: float, column: float) -> Floats:
    """Newton's coefficients of log(index) along the row."""
    return _row_coefficients(discount, row, math.inf, coarseness=0.5)


def unknown_variance_tile(discount: float, row: float, column: float) -> Floats:
    """Newton's coefficients of log(index × (1 − 1 / dof)), which stays finite at 1."""
    places = [column + node for node in _COLUMN_NODES]
    dofs = [max((_COLUMNS / at) ** 2, _LEAST_DOF) if at else math.inf for at in places]
    rows = np.array([_row_coefficients(discount, row, dof, coarseness=0.6) for dof in dofs])
    return _divided_differences(rows, _COLUMN_NODES).ravel()


def _row_coefficients(discount: float, row: float, dof: float, coarseness: float) -> Floats:
    sizes = [2 ** (_OCTAVES * (row + node)) for node in _ROW_NODES]
    indices = [solve(n, dof, discount, math.inf, coarseness) * (1 - 1 / dof) for n in sizes]
    # The floor matters only where a discount next to 0 makes the index underflow.
    logs = [math.log(max(index, 1e-300)) for index in indices]
    return _divided_differences(np.array(logs), _ROW_NODES)


def _divided_differences(values: Floats, nodes: tuple[float, ...]) -> Floats:
    for order in range(1, len(nodes)):
        for i in range(len(nodes) - 1, order - 1, -1):
            values[i] = (values[i] - values[i - 1]) / (nodes[i] - nodes[i - order])
    return values
