"""Integrals over all the arms' posteriors at once, by Simpson's rule.

They march down one grid that is fine near the centre of every posterior and widens geometrically
away from it. Beta posteriors are integrated over the log odds, where they are smooth and bounded
for any alpha and beta. `tabulate` the arms, then `add_cell` from the top of their `span` down.
"""

import math

import numpy as np

from allocation.compiled import kernel
from allocation.randomness import U, Word
from allocation.records import Arm, Arms, Floats, Ints

NEGLIGIBLE = 1e-10  # a chance that all draw below a point, at which the march can stop
_STEP = 0.25  # of the narrowest posterior's sd
_GOLDEN = U(0x9E3779B97F4A7C15)

# Rows of the working table, which has a column for each distinct posterior.
_CENTRE, _SCALE, _LOW, _HIGH, _ALPHA, _BETA, _LOG_NORM, CHANCE, TWINS = range(9)
_DENSITY, BELOW = 9, 12  # three rows each: at the top, middle and bottom of the present cell


@kernel
def tabulate(binary: bool, arms: Arms, numbers: Ints, origin: float) -> tuple[Floats, Ints]:
    """The working table for these arms, measured from `origin`, and each one's column in it."""
    columns, distinct = _number_posteriors(arms, numbers)
    table = np.zeros((BELOW + 3, distinct))
    for at in range(len(numbers)):
        if not table[TWINS, columns[at]]:
            _describe(binary, arms[numbers[at]], origin, table, columns[at])
        table[TWINS, columns[at]] += 1
    return table, columns


@kernel
def span(table: Floats, bottom: float) -> tuple[float, float]:
    """The top and bottom of where the highest draw can lie, if it is at least `bottom`."""
    top = -math.inf
    for column in range(table.shape[1]):
        top, bottom = max(top, table[_HIGH, column]), max(bottom, table[_LOW, column])
    return top, bottom


@kernel
def are_twins(arm: Arm, other: Arm) -> bool:
    """Whether their posteriors are the same, as most are among many arms with few outcomes."""
    same = arm.estimate == other.estimate and arm.estimate_sd == other.estimate_sd
    return bool(same and arm.alpha == other.alpha and arm.beta == other.beta)


@kernel
def _number_posteriors(arms: Arms, numbers: Ints) -> tuple[Ints, int]:
    """A number for each arm that it shares with its twins, and how many there are in all."""
    columns, distinct = np.empty(len(numbers), np.int64), 0
    firsts = np.zeros(2 * len(numbers), np.int64)  # a hash table of places, counted from 1
    for at in range(len(numbers)):
        arm = arms[numbers[at]]
        mixed = _bits(arm.estimate) * _GOLDEN + _bits(arm.estimate_sd)
        slot = np.int64((mixed ^ mixed >> U(32)) * _GOLDEN >> U(32)) * len(firsts) >> 32
        while firsts[slot] and not are_twins(arm, arms[numbers[firsts[slot] - 1]]):
            slot = (slot + 1) % len(firsts)
        if firsts[slot]:
            columns[at] = columns[firsts[slot] - 1]
        else:
            firsts[slot], columns[at], distinct = at + 1, distinct, distinct + 1
    return columns, distinct


@kernel
def _bits(value: float) -> Word:
    return np.float64(value).view(np.uint64)


@kernel
def _describe(binary: bool, arm: Arm, origin: float, table: Floats, column: int) -> None:
    if binary:
        alpha, beta = arm.alpha, arm.beta
        centre = math.log((alpha + 1) / (beta + 1))
        scale = math.sqrt(1 / (alpha + 1) + 1 / (beta + 1))
        below, above = 23 / alpha, 23 / beta  # its tails fall as e^(alpha x) and e^(−beta x)
        log_norm = math.lgamma(alpha) + math.lgamma(beta) - math.lgamma(alpha + beta)
        table[_ALPHA, column], table[_BETA, column] = alpha, beta
    else:
        centre, below, above = arm.estimate - origin, 0.0, 0.0
        scale = max(arm.estimate_sd, 1e-9 * abs(centre))  # or the grid could not resolve it
        log_norm = math.log(scale * math.sqrt(2 * math.pi))
    table[_CENTRE, column], table[_SCALE, column] = centre, scale
    table[_LOG_NORM, column] = log_norm
    table[_LOW, column] = centre - 6.5 * scale - below
    table[_HIGH, column] = centre + 6.5 * scale + above
    table[BELOW + 1, column] = table[BELOW + 2, column] = 1.0


@kernel
def next_point(table: Floats, point: float, bottom: float) -> float:
    step = math.inf
    for column in range(table.shape[1]):
        step = min(step, max(table[_SCALE, column], abs(point - table[_CENTRE, column]) / 4))
    return float(max(min(point - _STEP * step, np.nextafter(point, -math.inf)), bottom))


@kernel
def _set_densities(binary: bool, table: Floats, row: int, point: float) -> None:
    softening = math.log1p(math.exp(-abs(point))) if binary else 0.0
    log_win, log_loss = min(point, 0.0) - softening, min(-point, 0.0) - softening
    for column in range(table.shape[1]):
        if point <= table[_HIGH, column]:
            if binary:
                log_density = table[_ALPHA, column] * log_win + table[_BETA, column] * log_loss
            else:
                log_density = -(((point - table[_CENTRE, column]) / table[_SCALE, column]) ** 2) / 2
            table[row, column] = math.exp(log_density - table[_LOG_NORM, column])


@kernel
def add_cell(binary: bool, table: Floats, top: float, bottom: float) -> float:
    """Add one cell's part of every integral; returns the chance that all draw below the cell."""
    width = top - bottom
    for column in range(table.shape[1]):
        table[_DENSITY, column] = table[_DENSITY + 2, column]
        table[BELOW, column] = table[BELOW + 2, column]
    _set_densities(binary, table, _DENSITY + 1, top - width / 2)
    _set_densities(binary, table, _DENSITY + 2, bottom)
    all_upper = all_middle = all_lower = 1.0
    for column in range(table.shape[1]):
        if bottom > table[_HIGH, column]:  # it is surely below, and so counts for nothing yet
            continue
        upper, middle = table[_DENSITY, column], table[_DENSITY + 1, column]
        lower, below = table[_DENSITY + 2, column], table[BELOW, column]
        half, whole = (5 * upper + 8 * middle - lower) / 24, (upper + 4 * middle + lower) / 6
        table[BELOW + 1, column] = max(below - width * half, NEGLIGIBLE / 2)
        table[BELOW + 2, column] = max(below - width * whole, NEGLIGIBLE / 2)
        twins = int(table[TWINS, column])
        all_upper *= below**twins
        all_middle *= table[BELOW + 1, column] ** twins
        all_lower *= table[BELOW + 2, column] ** twins
    for row, weight in enumerate((all_upper, 4 * all_middle, all_lower)):
        for column in range(table.shape[1]):
            hazard = table[_DENSITY + row, column] / table[BELOW + row, column]
            table[CHANCE, column] += width / 6 * weight * hazard
    return all_lower
