"""A trial's course: shares, indices, and what it has gained over an even split."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from allocation.design import Design
from dashboard.charts.lines import Chart, Line
from dashboard.wording import name_of
from trials.history import Moment
from trials.queries import Standing

_MOST_LINES = 6
# Lucky arms get more allocations, which flatters the gain unless the prior is right. Over k arms
# that error grows as k, and the range only as √k: 2,000 equal arms would show a clear gain.
_MOST_ARMS_IN_A_GAIN = 20


class Gain(NamedTuple):
    total: float
    margin: float
    chart: Chart


def arm_charts(design: Design, moments: Sequence[Moment], ranking: Sequence[int]) -> list[Chart]:
    moments = [moment for moment in moments if moment.enrolled.any()]
    if len(moments) < 2:
        return []
    steps = [moment.allocated for moment in moments]
    used = sorted(ranking, key=moments[-1].enrolled.tolist().__getitem__, reverse=True)
    shown = used[:_MOST_LINES] if len(used) > _MOST_LINES + 1 else used
    which = f" The {len(shown)} most used arms are drawn." if len(shown) < len(used) else ""
    enrolled = np.array([moment.enrolled for moment in moments])
    shares = enrolled / enrolled.sum(axis=1, keepdims=True)
    indices = np.array([moment.indices for moment in moments])

    def lines(table: np.ndarray) -> list[Line]:
        return [Line(name_of(design.arms[arm]), arm, table[:, arm].tolist()) for arm in shown]

    rest = [Line("All others", None, shares[:, used[len(shown) :]].sum(axis=1).tolist())]
    caption = f"Each arm's share of all allocations so far.{which}"
    drawn = lines(shares) + rest * bool(which)
    charts = [Chart("shares", "Where allocations went", caption, steps, drawn, percent=True)]
    if np.isfinite(indices).any():
        caption = f"An index moves with its arm's results, and as less is left to learn.{which}"
        binary = design.outcome.type == "binary"
        charts += [Chart("indices", "Indices", caption, steps, lines(indices), binary, False)]
    return charts


def gain(design: Design, moments: Sequence[Moment], standings: Sequence[Standing]) -> Gain | None:
    """Σ (n − N / k) m over the k arms, for n of the N allocations and a present mean of m.

    It takes the arms' beliefs as independent and their true means as steady.
    """
    enrolled = np.array([moment.enrolled for moment in moments])
    counted = [at for at, s in enumerate(standings) if s.counts.enrolled or not s.design.retired]
    observed = sum(standing.counts.observed for standing in standings)
    comparable = design.outcome.type != "staged" and 1 < len(counted) <= _MOST_ARMS_IN_A_GAIN
    if not (comparable and observed and enrolled.any()):
        return None
    means, errors = np.array([_mean(design, standings[at]) for at in counted], np.float64).T
    if not np.isfinite(means + errors).all():
        return None
    extra = enrolled[:, counted] - enrolled.sum(axis=1, keepdims=True) / len(counted)
    totals = extra @ means * (-1 if design.outcome.goal == "minimize" else 1) + 0.0
    margins = 1.96 * np.sqrt(extra**2 @ errors**2)
    caption = (
        "An estimate: what these allocations should bring, against the same number shared "
        "equally, going by what is now believed of each arm. The band is a 95% range. "
        "Where the arms are alike, luck makes it too high."
    )
    line = Line("Estimated gain", None, totals.tolist(), margins.tolist())
    steps = [moment.allocated for moment in moments]
    chart = Chart("gain", "Gained over an even split", caption, steps, [line])
    return Gain(float(totals[-1]), float(margins[-1]), chart)


def _mean(design: Design, standing: Standing) -> tuple[float | None, float | None]:
    view, observed = standing.view, standing.counts.observed
    # A policy that forgets believes only in the recent past, and the gain covers all of it.
    if getattr(design.policy, "forgetting", None) and view.sd:
        return view.mean, view.sd / observed**0.5
    return view.estimate, view.estimate_sd
