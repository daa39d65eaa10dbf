"""Where a block of normal outcomes can move an arm's lead, as a quadrature rule.

The lead is (posterior mean − sure payoff) / outcome sd. With the variance unknown, outcomes also
multiply the estimated sd by some ratio. Values are in units of that sd, so a move takes the lead
to (lead + change of the mean) / ratio, and weighs its probability times the ratio.
"""

import math

import numpy as np

from allocation.compiled import kernel
from allocation.records import Floats

# Beyond this angle a move forgets the lead that it started from, so the rest of the tail is lumped.
_WIDEST_ANGLE = 80.0


@kernel
def mean_shift(n: float, block: float) -> float:
    """The sd of the change that `block` more outcomes of sd 1 make to a mean of `n`."""
    return math.sqrt(block / n / (n + block))


@kernel
def block_moves(n: float, dof: float, block: float, rarity: float, spacing: float) -> Floats:
    """Rows of evenly spaced (stretch, shift, weight), out to a density of exp(−rarity).

    The mean changes by Student's t. Writing t = √dof sinh(angle) makes the tails exponential, and
    the ratio proportional to cosh(angle). The scatter within the block, which is independent of t,
    multiplies the ratio again: each row is one node of that second integral.
    """
    shift = mean_shift(n, block)
    # A vague mean leaps over the details of the next curve unless the nodes are closer.
    spacing *= min(1.0, math.sqrt(n / block))
    if math.isinf(dof):
        return _normal_moves(shift, rarity, spacing)
    step = spacing / math.sqrt(dof + 4)
    reach = 2 * math.asinh(math.sqrt(math.expm1(min(rarity / (dof - 1), _WIDEST_ANGLE)) / 2))
    half = math.ceil(reach / step)
    scatter = _scatter(dof + 1, block - 1)
    moves = np.empty((len(scatter), 2 * half + 1, 3))
    total = 0.0
    for j in range(half + 1):
        excess = 2 * math.sinh(j * step / 2) ** 2  # cosh − 1, with its digits when dof is huge
        t = math.sqrt(dof * excess * (excess + 2))
        density = math.exp(-dof * math.log1p(excess))
        total += density if j == 0 else 2 * density
        if j == half and reach > _WIDEST_ANGLE - 1:
            density /= -math.expm1((1 - dof) * step)
        for row in range(len(scatter)):
            ratio = math.sqrt(dof / (dof + 1)) * (1 + excess) * scatter[row, 0]
            for side in (-1, 1):
                moves[row, half + side * j, 0] = 1 / ratio
                moves[row, half + side * j, 1] = side * shift * t / ratio
                moves[row, half + side * j, 2] = density * scatter[row, 1] * ratio
    return _normalised(moves, total)


@kernel
def _normal_moves(shift: float, rarity: float, spacing: float) -> Floats:
    half = math.ceil(math.sqrt(2 * rarity) / spacing)
    moves = np.empty((1, 2 * half + 1, 3))
    total = 0.0
    for j in range(2 * half + 1):
        z = (j - half) * spacing
        moves[0, j, 0], moves[0, j, 1], moves[0, j, 2] = 1.0, shift * z, math.exp(-z * z / 2)
        total += moves[0, j, 2]
    return _normalised(moves, total)


@kernel
def _normalised(moves: Floats, total: float) -> Floats:
    for row in range(moves.shape[0]):
        for j in range(moves.shape[1]):
            moves[row, j, 2] /= total
    return moves


@kernel
def _scatter(dof: float, added: float) -> Floats:
    """(ratio, probability) of the sd after `added` more degrees of freedom, by Gauss's rule.

    The old sum of squares is a Beta(dof / 2, added / 2) share of the new one. Two nodes match
    that share's mean, variance and skewness.
    """
    nodes = np.empty((2 if added else 1, 2))
    nodes[0, 0], nodes[0, 1] = 1.0, 1.0
    if added:
        both = dof + added
        spread = math.sqrt(2 * added / dof / (both + 2))
        half_skew = (added - dof) / (both + 4) * math.sqrt(2 * (both + 2) / dof / added)
        root = math.sqrt(1 + half_skew * half_skew)
        for row in range(2):
            z = half_skew + (2 * row - 1) * root
            nodes[row, 0], nodes[row, 1] = 1 / math.sqrt(1 + spread * z), 1 / (1 + z * z)
    return nodes
