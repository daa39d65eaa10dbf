"""A line chart, as data for charts.js and as a table."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.safestring import mark_safe

from allocation.simulation.figures import number
from dashboard.charts.colours import colour_of, dashes_of
from dashboard.wording import NOTHING


class Line(NamedTuple):
    name: str
    number: int | None  # of its arm, which gives it its colour; None for a neutral one
    values: Sequence[float]  # NaN where there is none
    margins: Sequence[float] | None = None


@dataclass
class Chart:
    id: str
    title: str
    caption: str
    steps: Sequence[int]
    lines: Sequence[Line]
    percent: bool = False
    from_zero: bool = True
    across: str = "Allocations"

    def data(self) -> str:
        lines = [
            {
                "name": line.name,
                "series": "neutral" if line.number is None else colour_of(line.number),
                "dash": dashes_of(line.number or 0),
                "mean": self._scaled(line.values),
                "margin": self._scaled(line.margins or [0] * len(self.steps)),
            }
            for line in self.lines
        ]
        axis = {"unit": "%" * self.percent, "fromZero": self.from_zero, "across": self.across}
        return json.dumps({"steps": list(self.steps), "lines": lines} | axis)

    def rows(self) -> str:
        """As HTML, which holds nothing but figures."""
        cells = (
            "".join(self._cell(line, at) for line in self.lines) for at in range(len(self.steps))
        )
        rows = zip(self.steps, cells, strict=True)
        return mark_safe("".join(f'<tr><th scope="row">{n:,}</th>{row}</tr>' for n, row in rows))

    def _scaled(self, values: Sequence[float]) -> list[float | None]:
        scale = 100 if self.percent else 1
        return [value * scale if math.isfinite(value) else None for value in values]

    def _cell(self, line: Line, at: int) -> str:
        value, margin = self._scaled([line.values[at], line.margins[at] if line.margins else 0])
        text = NOTHING if value is None else number(value) + "%" * self.percent
        return f'<td class="number">{text}{f" ± {number(margin)}" if margin else ""}</td>'
