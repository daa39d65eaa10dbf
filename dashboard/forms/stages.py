"""Staged projects, edited as a table with a row for each stage."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from django import forms

from allocation.design import ArmDesign

COLUMNS = {
    "project": ("Project", "Antiviral"),
    "key": ("Stage", "screen"),
    "reward": ("Reward", "-1"),
    "effort": ("Effort", "1"),
    "next": ("Leads to", "trial: 0.3"),
}
_MOVE = re.compile(r"\s*(.+?)\s*:\s*([0-9.eE+-]+)\s*(%?)\s*(?:[,;]|$)")
_FEWEST_ROWS = 4

Row = dict[str, str]


class StageTable(forms.Widget):
    template_name = "dashboard/parts/stage_table.html"
    use_fieldset = True
    columns: Sequence[str] = tuple(COLUMNS)
    faults: Sequence[tuple[int, str]] = ()

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Row]:
        cells = [data.getlist(f"{name}.{column}") for column in self.columns]
        rows = [[cell.strip() for cell in row] for row in zip_longest(*cells, fillvalue="")]
        return [dict(zip(self.columns, row, strict=True)) for row in rows if any(row)]

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        rows: list[Row] = [*(value or []), {}]
        rows += [{}] * (_FEWEST_ROWS - len(rows))
        cells = [
            [
                (key, *COLUMNS[key], row.get(key, ""), (at, key) in self.faults)
                for key in self.columns
            ]
            for at, row in enumerate(rows)
        ]
        return {"name": name, "rows": cells, "when": self.attrs.get("data-when")}


class StagesField(forms.Field):
    """Its value is the rows as typed. Given a `project`, it has no column for one."""

    widget: StageTable

    def __init__(self, project: str | None = None, **options: Any) -> None:
        help_text = (
            "A project starts in its first row. A cost is a negative reward. “Leads to” lists the "
            "next stages with their chances, such as “trial: 0.3, retest: 0.1”; the chance left "
            "over ends the project. You can paste rows from a spreadsheet."
        )
        super().__init__(widget=StageTable, required=False, help_text=help_text, **options)
        self.project = project
        self.widget.columns = list(COLUMNS)[project is not None :]
        self._rows: dict[str, list[int]] = {}

    def projects(self, rows: Sequence[Row]) -> list[dict[str, Any]]:
        """As arms. A row without a project belongs to the one above it."""
        project, self._rows = self.project or "", {}
        for at, row in enumerate(rows):
            project = row.get("project") or project
            self._rows.setdefault(project, []).append(at)
        return [
            {"key": key, "stages": [_stage(rows[at]) for at in own]}
            for key, own in self._rows.items()
        ]

    def locate(self, arm: int, path: str, message: str) -> str:
        """Mark the cell that `path`, within that project, points to, and name it in the message."""
        if arm >= len(self._rows):
            return message
        place = re.match(r"stages\[(\d+)\]\.(\w+)", path)
        stage, column = (int(place[1]), place[2]) if place else (0, self.widget.columns[0])
        row = list(self._rows.values())[arm][stage]
        self.widget.faults = [*self.widget.faults, (row, column)]
        if column == "next" and "dictionary" in message:
            message = "Write each next stage with its chance, such as “trial: 0.3”."
        return f"Row {row + 1}, {COLUMNS[column][0].lower()}: {message}"


def rows_of(arm: ArmDesign) -> list[Row]:
    return [
        {
            "key": stage.key,
            "reward": f"{stage.reward:.15g}",
            "effort": f"{stage.effort:.15g}",
            "next": ", ".join(f"{key}: {chance:.15g}" for key, chance in stage.next.items()),
        }
        for stage in arm.stages or ()
    ]


def _stage(row: Mapping[str, str]) -> dict[str, Any]:
    numbers = {name: _number(row[name]) for name in ("reward", "effort") if row[name]}
    return {"key": row["key"], "next": _moves(row["next"])} | numbers


def _moves(text: str) -> dict[str, float | str] | str:
    """What cannot be read stays text, for the design to refuse."""
    moves: dict[str, float | str] = {}
    at = 0
    while at < len(text):
        move = _MOVE.match(text, at)
        if move is None or move[1] in moves:
            return text
        moves[move[1]], at = _number(move[2] + "e-2" * bool(move[3])), move.end()
    return moves


def _number(text: str) -> float | str:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return text
