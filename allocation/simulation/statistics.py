"""Summaries of any number of runs, in memory that does not grow with them."""

import math
from collections import Counter

import numpy as np

from allocation.records import Floats


class Moments:
    """The mean and standard error of each column of the rows seen so far."""

    def __init__(self, rows: Floats) -> None:
        self.count = len(rows)
        self.mean: Floats = rows.mean(axis=0)
        self._squares: Floats = np.square(rows - self.mean).sum(axis=0)

    def merge(self, other: "Moments") -> None:
        """Chan, Golub and LeVeque's update, which stays accurate far from zero."""
        count, shift = self.count + other.count, other.mean - self.mean
        self._squares += other._squares + shift**2 * (self.count * other.count / count)
        self.mean += shift * (other.count / count)
        self.count = count

    def se(self) -> Floats | None:
        """None for a single row, which says nothing of the spread."""
        if self.count < 2:
            return None
        return np.sqrt(self._squares / (self.count * (self.count - 1)))


class Quantiles:
    """Quantiles of non-negative values to within 0.1%, from a histogram with geometric bins.

    It holds at most 1,153 bins for each factor of ten that the values span.
    """

    _WIDTH = math.log(1.002)

    def __init__(self, values: Floats) -> None:
        with np.errstate(divide="ignore"):  # zero falls in a bin of its own, at minus infinity
            self._bins = Counter(np.round(np.log(values) / self._WIDTH).tolist())
        self._least, self._most = float(values.min()), float(values.max())

    def merge(self, other: "Quantiles") -> None:
        self._bins.update(other._bins)
        self._least, self._most = min(self._least, other._least), max(self._most, other._most)

    def at(self, share: float) -> float:
        """The smallest value that at least this share of the values do not exceed."""
        bins, counts = np.array(sorted(self._bins.items())).T
        place = np.searchsorted(counts.cumsum(), share * counts.sum() - 1e-9)
        return min(max(math.exp(bins[place] * self._WIDTH), self._least), self._most)
