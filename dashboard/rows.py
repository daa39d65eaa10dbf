"""Allocations and outcomes, with the names and words that a page shows for them."""

from collections.abc import Sequence
from typing import NamedTuple

from allocation.design import ArmDesign
from dashboard import wording
from dashboard.charts.grid import Cell, Palette
from trials.models import Allocation, Outcome
from trials.record.state import TrialState


class Shown(NamedTuple):
    row: Allocation | Outcome
    id: str
    arm: ArmDesign
    value: str
    reported: str  # empty unless it differs from the value that counts
    cells: list[Cell]  # of its combination, if it has one


def shown(state: TrialState, rows: Sequence[Allocation | Outcome]) -> list[Shown]:
    design, ids = state.design, state.ids.encode(row.sequence for row in rows)
    palette = design.space and Palette(design.space)
    return [
        Shown(
            row,
            id_,
            design.arms[row.arm],
            wording.outcome(design, row.arm, row.value),
            "" if row.answer in (None, row.value) else wording.outcome(design, row.arm, row.answer),
            palette.of_code(row.combination) if palette and row.combination else [],
        )
        for row, id_ in zip(rows, ids, strict=True)
    ]
