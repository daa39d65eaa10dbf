"""Sums with no rounding, so that order is irrelevant and a subtraction leaves no trace.

A sum is a fixed-point number in signed 32-bit limbs, half of them below the binary point. Each
limb lies in [−2³¹, 2³¹), so a value has one representation. With 26 limbs for outcomes and 52
for their squares, it is exact for magnitudes from 1e-100 to 1e100; smaller bits are cut off.
"""

import numpy as np
from numpy.typing import NDArray

from allocation.compiled import kernel

Limbs = NDArray[np.int32]

_MASK = 2**32 - 1
_HALF = 2**31
_MIDDLE = 26
_WEIGHTS = 2.0 ** (32.0 * np.arange(-_MIDDLE, _MIDDLE))


@kernel
def two_sum(a: float, b: float) -> tuple[float, float]:
    """a + b rounded, and the error of that rounding."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@kernel
def two_product(a: float, b: float) -> tuple[float, float]:
    """a × b rounded, and the error of that rounding, by splitting each into 26-bit halves."""
    wide_a, wide_b = 134217729.0 * a, 134217729.0 * b
    high_a, high_b = wide_a - (wide_a - a), wide_b - (wide_b - b)
    low_a, low_b = a - high_a, b - high_b
    product = a * b
    return product, high_a * high_b - product + high_a * low_b + low_a * high_b + low_a * low_b


@kernel
def add(limbs: Limbs, value: float) -> None:
    bits = int(np.float64(abs(value)).view(np.int64))
    mantissa = bits & (2**52 - 1) | 2**52
    position = (bits >> 52) - 1075 + 16 * len(limbs)
    if position < 0:
        mantissa, position = mantissa >> min(-position, 63), 0
    limb, shift, sign = position >> 5, position & 31, 1 if value > 0 else -1
    carry = sign * ((mantissa & (_MASK >> shift)) << shift)
    rest = sign * (mantissa >> (32 - shift))
    while (carry or rest) and limb < len(limbs):
        raised = carry + limbs[limb] + _HALF
        limbs[limb] = (raised & _MASK) - _HALF
        carry, rest, limb = (raised >> 32) + rest, 0, limb + 1


@kernel
def add_outcome(total: Limbs, squares: Limbs, value: float, sign: int) -> None:
    square, error = two_product(value, value)
    add(total, sign * value)
    add(squares, sign * square)
    add(squares, sign * error)


@kernel
def _read(limbs: Limbs) -> tuple[float, float]:
    """The sum as two floats, good to about 104 bits."""
    top = len(limbs) - 1
    while top > 0 and limbs[top] == 0:
        top -= 1
    high = low = 0.0
    for limb in range(max(top - 4, 0), top + 1):
        high, error = two_sum(high, limbs[limb] * _WEIGHTS[limb + _MIDDLE - len(limbs) // 2])
        low += error
    return two_sum(high, low)


@kernel
def moments(total: Limbs, squares: Limbs, count: int) -> tuple[float, float]:
    """The mean, and the sum of squared deviations from it, of `count` > 0 outcomes.

    Σx² − (Σx)²/n at twice a float's precision: a spread of 1 about 1e9 keeps 13 digits.
    """
    high, low = _read(total)
    mean = high / count
    product, error = two_product(mean, float(count))
    mean_low = (high - product - error + low) / count
    product, error = two_product(mean, high)
    square, square_low = _read(squares)
    scatter = (square - product) + (square_low - error - mean * low - mean_low * high)
    return mean + mean_low, scatter if scatter > square * 2.0**-100 else 0.0
