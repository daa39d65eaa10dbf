"""The probability that each arm's draw from its posterior is the highest, by integration.

P(i) = ∫ fᵢ ∏ Fⱼ over j ≠ i, by Simpson's rule, marching down one grid that is fine near the centre
of every posterior and widens geometrically away from it. Beta posteriors are integrated over the
log odds, where they are smooth and bounded for any alpha and beta. The error is under 1e-5.
"""

import math

import numpy as np

from allocation.compiled import kernel
from allocation.randomness import U, Word
from allocation.records import Arm, Arms, Floats, Ints

_STEP = 0.25  # of the narrowest posterior's sd
_NEGLIGIBLE = 1e-10
_GOLDEN = U(0x9E3779B97F4A7C15)

# Rows of the working table, which has a column for each distinct posterior.
_CENTRE, _SCALE, _LOW, _HIGH, _ALPHA, _BETA, _LOG_NORM, _CHANCE, _TWINS = range(9)
_DENSITY, _BELOW = 9, 12  # three rows each: at the top, middle and bottom of the present cell


@kernel
def sure_value(binary: bool, arm: Arm) -> float:
    """Where an arm with no doubt lies, on the scale on which draws are compared."""
    value = float(arm.estimate)
    return float(np.log(value) - np.log1p(-value)) if binary else value


@kernel
def set_chances(binary: bool, arms: Arms) -> None:
    """Set `target` to each open arm's chance of drawing highest. Needs `believe` first."""
    sure, sure_count, doubtful = -math.inf, 0, 0
    numbers = np.empty(len(arms), np.int64)
    for number in range(len(arms)):
        arm = arms[number]
        arm.target = 0.0
        if arm.open and arm.estimate_sd > 0:
            numbers[doubtful], doubtful = number, doubtful + 1
        elif arm.open and sure_value(binary, arm) >= sure:
            sure_count = sure_count + 1 if sure_value(binary, arm) == sure else 1
            sure = sure_value(binary, arm)
    total = rest = _integrate(binary, arms, numbers[:doubtful], sure) if doubtful else 1.0
    for number in range(len(arms)):
        total += arms[number].target
    for number in range(len(arms)):
        arm = arms[number]
        if arm.open and arm.estimate_sd > 0:
            # It can be drawn, however seldom, and a record must never call that impossible.
            arm.target = max(arm.target / total, 1e-15)
        elif arm.open and sure_value(binary, arm) == sure:
            arm.target = rest / total / sure_count


@kernel
def _integrate(binary: bool, arms: Arms, numbers: Ints, sure: float) -> float:
    """Fills `target` for the arms in doubt; returns the chance that all draw below `sure`."""
    origin = 0.0 if binary else _leading_estimate(arms, numbers)
    columns, distinct = _number_posteriors(arms, numbers)
    table = np.zeros((_BELOW + 3, distinct))
    top, bottom, sure = -math.inf, sure - origin, sure - origin
    for at in range(len(numbers)):
        column = columns[at]
        if not table[_TWINS, column]:
            _describe(binary, arms[numbers[at]], origin, table, column)
        table[_TWINS, column] += 1
        top, bottom = max(top, table[_HIGH, column]), max(bottom, table[_LOW, column])
    all_below = 1.0
    while top > bottom and all_below > _NEGLIGIBLE:
        following = max(min(top - _step(table, top), np.nextafter(top, -math.inf)), bottom)
        all_below = _add_cell(binary, table, top, following)
        top = following
    for at in range(len(numbers)):
        arms[numbers[at]].target = table[_CHANCE, columns[at]]
    return all_below if top <= sure else 0.0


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
def _leading_estimate(arms: Arms, numbers: Ints) -> float:
    best = -math.inf
    for number in numbers:
        best = max(best, arms[number].estimate)
    return best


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
    table[_CENTRE, column], table[_SCALE, column], table[_LOG_NORM, column] = (
        centre,
        scale,
        log_norm,
    )
    table[_LOW, column] = centre - 6.5 * scale - below
    table[_HIGH, column] = centre + 6.5 * scale + above
    table[_BELOW + 1, column] = table[_BELOW + 2, column] = 1.0


@kernel
def _step(table: Floats, point: float) -> float:
    step = math.inf
    for column in range(table.shape[1]):
        step = min(step, max(table[_SCALE, column], abs(point - table[_CENTRE, column]) / 4))
    return _STEP * step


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
def _add_cell(binary: bool, table: Floats, top: float, bottom: float) -> float:
    """Add one cell's part of every integral; returns the chance that all draw below the cell."""
    width = top - bottom
    for column in range(table.shape[1]):
        table[_DENSITY, column] = table[_DENSITY + 2, column]
        table[_BELOW, column] = table[_BELOW + 2, column]
    _set_densities(binary, table, _DENSITY + 1, top - width / 2)
    _set_densities(binary, table, _DENSITY + 2, bottom)
    all_upper = all_middle = all_lower = 1.0
    for column in range(table.shape[1]):
        if bottom > table[_HIGH, column]:  # it is surely below, and so counts for nothing yet
            continue
        upper, middle = table[_DENSITY, column], table[_DENSITY + 1, column]
        lower, below = table[_DENSITY + 2, column], table[_BELOW, column]
        half, whole = (5 * upper + 8 * middle - lower) / 24, (upper + 4 * middle + lower) / 6
        table[_BELOW + 1, column] = max(below - width * half, _NEGLIGIBLE / 2)
        table[_BELOW + 2, column] = max(below - width * whole, _NEGLIGIBLE / 2)
        twins = int(table[_TWINS, column])
        all_upper *= below**twins
        all_middle *= table[_BELOW + 1, column] ** twins
        all_lower *= table[_BELOW + 2, column] ** twins
    for row, weight in enumerate((all_upper, 4 * all_middle, all_lower)):
        for column in range(table.shape[1]):
            hazard = table[_DENSITY + row, column] / table[_BELOW + row, column]
            table[_CHANCE, column] += width / 6 * weight * hazard
    return all_lower
