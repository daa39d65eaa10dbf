"""Estimates with their intervals, on one scale."""

from collections.abc import Sequence
from typing import NamedTuple

Ends = tuple[float | None, float | None]


class Whisker(NamedTuple):
    """In percent of the chart's width. An interval without an end runs to the edge."""

    point: float | None
    ends: tuple[float, float] | None
    zero: float | None


def whiskers(
    estimates: Sequence[tuple[float | None, Ends | None]], zero: bool = False
) -> list[Whisker]:
    reach = [x for point, ends in estimates for x in (point, *(ends or ())) if x is not None]
    reach += [0.0] * (zero or not reach)
    low, size = min(reach), max(reach) - min(reach)

    def place(value: float) -> float:
        return round(3 + 94 * (value - low) / size, 2) if size else 50.0

    def span(ends: Ends) -> tuple[float, float]:
        return 0 if ends[0] is None else place(ends[0]), 100 if ends[1] is None else place(ends[1])

    return [
        Whisker(
            None if point is None else place(point), ends and span(ends), place(0) if zero else None
        )
        for point, ends in estimates
    ]
