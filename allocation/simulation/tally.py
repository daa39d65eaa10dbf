"""The running summary of one design's runs."""

import numpy as np

from allocation.records import Floats
from allocation.simulation.results import Curve, Estimate
from allocation.simulation.scoring import EXTRA_OUTCOME, EXTRA_REGRET, OUTCOME, REGRET
from allocation.simulation.statistics import Moments, Quantiles


class Tally:
    def __init__(self, rows: Floats, first: Floats) -> None:
        """Summarise some runs, given the rows of the first design in the same worlds."""
        rows[:, EXTRA_REGRET] = rows[:, REGRET] - first[:, REGRET]
        rows[:, EXTRA_OUTCOME] = rows[:, OUTCOME] - first[:, OUTCOME]
        self.moments = Moments(rows)
        self.regrets = Quantiles(np.maximum(rows[:, REGRET], 0))

    def merge(self, other: "Tally") -> None:
        self.moments.merge(other.moments)
        self.regrets.merge(other.regrets)

    def estimate(self, column: int) -> Estimate:
        return self.curve(column, 1).at(0)

    def curve(self, start: int, length: int) -> Curve:
        columns, se = slice(start, start + length), self.moments.se()
        return Curve(
            mean=self.moments.mean[columns].tolist(),
            se=None if se is None else se[columns].tolist(),
        )
