"""Where each arm's true mean may lie, as a curve."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from allocation.design import Design
from allocation.records import Floats
from trials.queries import Standing

_CELLS = 600
_DRAWN_EVERY = 12
_HEIGHT = 28


class Curve(NamedTuple):
    number: int
    standing: Standing
    points: str  # of an SVG polygon, in a box 100 wide and 30 high
    centre: float
    low: float  # with `high`, the middle 95% of the belief
    high: float


class Beliefs(NamedTuple):
    curves: list[Curve]
    low: float
    high: float


def beliefs(design: Design, standings: Sequence[Standing], shown: Sequence[int]) -> Beliefs | None:
    views = {arm: standings[arm].view for arm in shown}
    binary = design.outcome.type == "binary"
    shapes = {
        arm: (view.estimate, *_density(view.estimate, view.estimate_sd, binary))
        for arm, view in views.items()
        if view.estimate is not None and view.estimate_sd is not None
    }
    if not shapes or design.outcome.type == "staged":
        return None
    low = min(float(values[0]) for _, values, _ in shapes.values())
    high = max(float(values[-1]) for _, values, _ in shapes.values())
    scale = 100 / ((high - low) or 1)
    curves = []
    for arm, (mean, values, density) in shapes.items():
        outline = _outline((values - low) * scale, density)
        below = (np.cumsum(density) - density / 2) / density.sum()
        ends = np.interp([0.025, 0.975], below, values).tolist()
        curves.append(Curve(arm, standings[arm], outline, round((mean - low) * scale, 2), *ends))
    return Beliefs(curves, round(low, 2) if binary else low, round(high, 2) if binary else high)


def _density(mean: float, sd: float, binary: bool) -> tuple[Floats, Floats]:
    """The Beta or normal density with this mean and sd, scaled to a peak of 1."""
    middles = (np.arange(_CELLS) + 0.5) / _CELLS
    if sd == 0 or (binary and not 0 < mean < 1):
        return np.full(_CELLS, mean), np.ones(_CELLS)
    if not binary:
        deviations = 7 * middles - 3.5
        return mean + sd * deviations, np.exp(-(deviations**2) / 2)
    low, high = max(mean - 5 * sd, 0), min(mean + 5 * sd, 1)
    values = np.clip(low + (high - low) * middles, 1e-300, 1 - 1e-16)
    weight = mean * (1 - mean) / sd**2 - 1
    logs = (mean * weight - 1) * np.log(values) + ((1 - mean) * weight - 1) * np.log1p(-values)
    return values, np.exp(logs - logs.max())


def _outline(across: Floats, density: Floats) -> str:
    drawn = [*range(0, _CELLS, _DRAWN_EVERY), _CELLS - 1]
    top = [f"{across[at]:.2f},{30 - _HEIGHT * density[at]:.1f}" for at in drawn]
    return " ".join([f"{across[0]:.2f},30", *top, f"{across[-1]:.2f},30"])
