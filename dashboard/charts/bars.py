"""Each arm's index as a bar: its mean, and then its bonus for exploring."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trials.queries import Standing


class Span(NamedTuple):
    """In percent of the chart's width."""

    start: float
    width: float


class Bar(NamedTuple):
    number: int
    standing: Standing
    base: float | None  # the index without its bonus
    mean: Span
    bonus: Span


class Bars(list[Bar]):
    """Its properties say which columns have anything to show."""

    @property
    def indexed(self) -> bool:
        return any(bar.standing.view.index is not None for bar in self)

    @property
    def split(self) -> bool:
        return self.expected and any(bar.standing.view.bonus is not None for bar in self)

    @property
    def expected(self) -> bool:
        return not any(bar.standing.view.stage for bar in self)


def bars(standings: Sequence[Standing] | Mapping[int, Standing], shown: Sequence[int]) -> Bars:
    ends = {arm: _ends(standings[arm]) for arm in shown}
    reach = [0.0, *(end or 0.0 for pair in ends.values() for end in pair)]
    low, size = min(reach), (max(reach) - min(reach)) or 1.0

    def span(one: float, other: float) -> Span:
        start, width = (min(one, other) - low) / size, abs(other - one) / size
        return Span(round(100 * start, 2), round(100 * width, 2))

    def bar(arm: int) -> Bar:
        base, tip = (end or 0.0 for end in ends[arm])
        # A bonus that points back towards zero takes the place of that part of the mean's bar.
        solid = sorted([0.0, base, tip])[1]
        return Bar(arm, standings[arm], ends[arm][0], span(0, solid), span(base, tip))

    return Bars(map(bar, shown))


def _ends(standing: Standing) -> tuple[float | None, float | None]:
    view = standing.view
    if view.index is None:
        return view.estimate, view.estimate
    return view.index - (view.bonus or 0), view.index
