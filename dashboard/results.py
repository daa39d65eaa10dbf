"""The analysis of a trial's arms, as rows for its pages and its report."""

from collections.abc import Sequence
from typing import NamedTuple

from allocation.design import ArmDesign, Design
from allocation.inference.answers import Analysis, ArmAnalysis, Interval
from allocation.inference.weighting import Weighted, WeightedArm, WeightedEstimates
from dashboard.charts.intervals import Whisker, whiskers
from dashboard.reasons import Headline
from dashboard.wording import belief, name_of

Estimate = tuple[float | None, Interval | None]


class Row(NamedTuple):
    number: int
    arm: ArmDesign
    found: ArmAnalysis | WeightedArm
    estimate: float | None
    interval: Interval | None
    whisker: Whisker


class Tables(NamedTuple):
    means: list[Row]
    differences: list[Row]
    control: ArmDesign | None


def ranked(design: Design, analysis: Analysis) -> list[int]:
    """The control first, then the likeliest to be best."""

    def place(at: int) -> tuple[bool, float]:
        best = analysis.arms[at].chance_best
        return not design.arms[at].control, 1 if best is None else -best

    return sorted(range(len(analysis.arms)), key=place)


def headline(design: Design, analysis: Analysis) -> Headline:
    if not any(arm.observed for arm in analysis.arms):
        return Headline("No outcome is in yet,", "so there is nothing to compare.")
    best = max(range(len(analysis.arms)), key=lambda at: analysis.arms[at].chance_best or 0)
    share = analysis.arms[best].chance_best
    if share is None:
        return Headline("Every arm is retired,", "so none is in the running.")
    said = f"with a chance of {belief(share)}."
    return Headline(f"{name_of(design.arms[best])} is likeliest to be best,", said, best)


def of_sequences(design: Design, analysis: Analysis, shown: Sequence[int]) -> Tables:
    arms = {at: analysis.arms[at] for at in shown}
    means = {at: (arm.mean, arm.interval) for at, arm in arms.items()}
    gaps = {at: (arm.difference, arm.difference_interval) for at, arm in arms.items()}
    return _tables(design, analysis, means, gaps)


def of_weighting(design: Design, found: WeightedEstimates, shown: Sequence[int]) -> Tables:
    def estimate(weighted: Weighted | None) -> Estimate:
        return (weighted.estimate, weighted.interval) if weighted else (None, None)

    means = {at: estimate(found.arms[at].mean) for at in shown}
    return _tables(design, found, means, {at: estimate(found.arms[at].difference) for at in shown})


def _tables(
    design: Design,
    found: Analysis | WeightedEstimates,
    means: dict[int, Estimate],
    gaps: dict[int, Estimate],
) -> Tables:
    def rows(estimates: dict[int, Estimate], zero: bool) -> list[Row]:
        ends = [(x, (span.low, span.high) if span else None) for x, span in estimates.values()]
        return [
            Row(at, design.arms[at], found.arms[at], *estimates[at], whisker)
            for at, whisker in zip(estimates, whiskers(ends, zero), strict=True)
        ]

    control = next((arm for arm in design.arms if arm.key == found.control), None)
    others = {at: gap for at, gap in gaps.items() if control and design.arms[at] is not control}
    return Tables(rows(means, False), rows(others, True), control)
