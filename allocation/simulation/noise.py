"""Numeric outcomes of several shapes, each with exactly the mean and sd that it is given.

`source` is any record with a `random` field, which `allocation.randomness` moves along.
"""

import math
from typing import Any

from allocation.compiled import kernel
from allocation.randomness import beta_log_odds, normal_pair, uniform


@kernel
def lognormal(source: Any, mean: float, sd: float) -> float:
    if mean <= 0:
        return 0.0
    variance = math.log1p(min(sd / mean, 1e100) ** 2)
    return mean * math.exp(math.sqrt(variance) * normal_pair(source)[0] - variance / 2)


@kernel
def skewed(source: Any) -> float:
    """A lognormal of shape 1, moved and scaled to mean 0 and sd 1. Its skewness is 6.2."""
    mean = 1 / math.sqrt(math.e - 1)
    return lognormal(source, mean, 1.0) - mean


@kernel
def heavy_tailed(source: Any) -> float:
    """Student's t with 3 degrees of freedom, scaled to sd 1. Its kurtosis is infinite."""
    z, a = normal_pair(source)
    b, c = normal_pair(source)
    return z / math.sqrt(a * a + b * b + c * c)


@kernel
def bounded(source: Any, mean: float, sd: float, low: float, high: float) -> float:
    """Lognormal beyond one bound and beta between two: clipping a normal would move its mean."""
    if math.isinf(high):
        return low + lognormal(source, mean - low, sd)
    if math.isinf(low):
        return high - lognormal(source, high - mean, sd)
    width = high - low
    return min(high, low + width * _fraction(source, (mean - low) / width, sd / width))


@kernel
def _fraction(source: Any, mean: float, sd: float) -> float:
    """Where 0..1 has no room for the sd, 0 or 1, which has the largest sd possible."""
    if sd <= 1e-7:
        return mean
    weight = mean * (1 - mean) / sd**2 - 1
    if weight <= 1e-9:
        return 1.0 if uniform(source) < mean else 0.0
    return 1 / (1 + math.exp(-beta_log_odds(source, mean * weight, (1 - mean) * weight)))
