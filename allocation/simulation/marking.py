"""How right one run's answers were, as a row of numbers to be averaged over the runs."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from allocation.compiled import kernel
from allocation.evidence import posted
from allocation.inference.intervals import Scale, control_of, normal_quantile, scale_of, sequences
from allocation.inference.stopping_design import why_no_sequences
from allocation.records import Arms, Floats, Trial
from allocation.simulation.examiner import Examiner
from allocation.simulation.scoring import TOTALS

CONFIDENCE = 0.95

# A row starts with the run's score. These follow, and then each arm's marks.
DECLARES, DECLARES_RIGHTLY, EQUIVALENT, DROPS_BEST, ARMS = range(TOTALS, TOTALS + 5)
# The last four are for the arm's mean. They come again for its difference from the control.
TRIED, ERROR, COVERS, NAIVELY_COVERS, WIDTH, NAIVE_WIDTH = range(6)
TO_DIFFERENCE = 4
MARKS = 10


class Marker(Examiner):
    def run(self, run: int, tick: Callable[[int], None]) -> Floats:
        row = np.zeros(ARMS + MARKS * len(self.design.arms))
        row[:TOTALS] = super().run(run, tick)[:TOTALS]
        truths, trial, arms = self._world.truths, self._mind.trials[0], self._mind.arms
        merits = np.where(truths["retired"], -np.inf, self._world.laws["sign"] * truths["mean"])
        best = np.flatnonzero(merits == merits.max()).tolist()
        row[DECLARES] = self.verdict.advice == "best"
        row[DECLARES_RIGHTLY] = row[DECLARES] and self.verdict.arms[0] in best
        row[EQUIVALENT] = self.verdict.advice == "equivalent"
        row[DROPS_BEST] = self.dropped.issuperset(best)
        marks, z = row[ARMS:].reshape(-1, MARKS), normal_quantile(CONFIDENCE)
        control = control_of(self.design)
        _mark(trial, arms, truths["mean"].copy(), self._ends(trial, arms), control, z, marks)
        return row

    @cached_property
    def _scale(self) -> Scale:
        return scale_of(self.design, self.design.horizon)

    def _ends(self, trial: Trial, arms: Arms) -> Floats:
        if why_no_sequences(self.design):
            return np.full((len(arms), 4), np.nan)
        return sequences(trial, arms, self._scale, control_of(self.design), CONFIDENCE)


@kernel
def _naive(trial: Trial, arms: Arms, number: int) -> tuple[float, float]:
    """The sample mean, and its variance as a textbook would estimate it."""
    count, (mean, scatter) = arms[number].observed, posted(trial, arms[number])
    variance = trial.sd**2 if trial.sd else scatter / max(count - 1, 1)
    return mean, variance / count if count else math.nan


@kernel
def _mark(
    trial: Trial, arms: Arms, truths: Floats, ends: Floats, control: int, z: float, marks: Floats
) -> None:
    base, base_variance = _naive(trial, arms, control)
    for number in range(len(arms)):
        (mean, variance), own = _naive(trial, arms, number), marks[number]
        if arms[number].observed:
            own[TRIED], own[ERROR] = 1, mean - truths[number]
        _compare(own, truths[number], ends[number, :2], mean, z * math.sqrt(variance))
        if control >= 0 and number != control:
            truth, margin = (
                truths[number] - truths[control],
                z * math.sqrt(variance + base_variance),
            )
            _compare(own[TO_DIFFERENCE:], truth, ends[number, 2:], mean - base, margin)


@kernel
def _compare(marks: Floats, truth: float, ends: Floats, mean: float, margin: float) -> None:
    """An arm with no outcome has no naive interval to miss with. Widths need both intervals."""
    marks[COVERS] = ends[0] - 1e-12 * abs(truth) <= truth <= ends[1] + 1e-12 * abs(truth)
    marks[NAIVELY_COVERS] = not abs(mean - truth) > margin
    if margin > 0 and ends[1] - ends[0] < math.inf:
        marks[WIDTH], marks[NAIVE_WIDTH] = ends[1] - ends[0], 2 * margin
