"""The value of an arm at one moment, as a cubic spline over its lead on the sure thing."""

import math

import numpy as np

from allocation.compiled import kernel
from allocation.records import Floats

# A curve has one row a knot: its lead, then the cubic that holds from there to the next knot.
# The first knot is the stopping boundary, where the curve is 0; after the last it is a line.
LEAD, VALUE, SLOPE, SQUARE, CUBE = range(5)


@kernel
def fit_spline(curve: Floats) -> None:
    """Fill in the cubics through the knots' values: a parabola first, and straight at the end."""
    last = len(curve) - 1
    carry = np.empty(last)
    carry[0], curve[0, SQUARE], curve[last, SQUARE] = -1.0, 0.0, 0.0
    for i in range(last):
        curve[i, SLOPE] = (curve[i + 1, VALUE] - curve[i, VALUE]) / _width(curve, i)
    for i in range(1, last):
        before, after = _width(curve, i - 1), _width(curve, i)
        pivot = 2 * (before + after) - before * carry[i - 1]
        bend = 3 * (curve[i, SLOPE] - curve[i - 1, SLOPE])
        carry[i] = after / pivot
        curve[i, SQUARE] = (bend - before * curve[i - 1, SQUARE]) / pivot
    for i in range(last - 1, -1, -1):
        width, following = _width(curve, i), curve[i + 1, SQUARE]
        curve[i, SQUARE] -= carry[i] * following
        curve[i, CUBE] = (following - curve[i, SQUARE]) / (3 * width)
        if i == last - 1:
            curve[last, SLOPE] = curve[i, SLOPE] + width * curve[i, SQUARE] / 3
        curve[i, SLOPE] -= width * (2 * curve[i, SQUARE] + following) / 3
    curve[last, CUBE] = 0.0


@kernel
def _width(curve: Floats, knot: int) -> float:
    width: float = curve[knot + 1, LEAD] - curve[knot, LEAD]
    return width


@kernel
def expected_value(curve: Floats, moves: Floats, lead: float) -> float:
    """The sum of weight × curve(stretch × lead + shift) over evenly spaced moves.

    The trapezoid rule converges geometrically on a smooth bell. Only the kink at the boundary
    spoils that, so its first two Euler–Maclaurin terms are added wherever the moves cross it.
    """
    boundary, last = curve[0, LEAD], len(curve) - 1
    total, knot = 0.0, 0
    for row in range(moves.shape[0]):
        earlier = 0.0
        for j in range(moves.shape[1]):
            there = moves[row, j, 0] * lead + moves[row, j, 1]
            above = there - boundary
            if above > 0:
                while knot < last and there >= curve[knot + 1, LEAD]:
                    knot += 1
                while there < curve[knot, LEAD]:
                    knot -= 1
                x = there - curve[knot, LEAD]
                cubic = curve[knot, SLOPE] + x * (curve[knot, SQUARE] + x * curve[knot, CUBE])
                total += moves[row, j, 2] * (curve[knot, VALUE] + x * cubic)
            if j > 0 and (above > 0) != (earlier > 0):
                inside, outside = (j, j - 1) if above > 0 else (j - 1, j)
                span = abs(above - earlier)
                total += _kink(
                    curve[0, SLOPE] * span,
                    curve[0, SQUARE] * span * span,
                    max(above, earlier) / span,
                    moves[row, inside, 2],
                    moves[row, outside, 2],
                )
            earlier = above
    return total


@kernel
def _kink(slope: float, square: float, offset: float, inside: float, outside: float) -> float:
    """What the trapezoid rule misses of weight(t) × (slope t + square t²) over t > 0.

    The nearest nodes are at t = offset and offset − 1, with the weights `inside` and `outside`.
    """
    growth = math.log(inside / outside)
    weight = inside * math.exp(-growth * offset)
    second = offset * (offset - 1) + 1 / 6
    third = offset * (offset - 0.5) * (offset - 1)
    return weight * (second / 2 * slope + third / 3 * (square + slope * growth))
