"""A simulation as one self-contained page of charts."""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

from allocation.simulation import figures, inference_figures
from allocation.simulation.results import Curve, Simulation

# Okabe and Ito's colours, which stay apart under the common colour blindnesses, without their
# yellow, which is faint on white. Lines differ by their dashes too.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
DASHES = [[], [8, 4], [2, 3], [10, 3, 2, 3]]


class Chart(NamedTuple):
    curve: str
    title: str
    caption: str
    scale: float = 1
    unit: str = ""


_REGRET = Chart("regret", "Regret so far", "Lower is better.")
_OUTCOME = Chart("total_outcome", "Total outcome so far", "Summed over the allocations.")
_SHARE = Chart("best_arm_share", "Share on the best arm", "Of the latest allocations.", 100, "%")
_MEANINGS = {
    "Regret": "The sum of the gaps between the best arm's true mean and each chosen arm's.",
    "Regret, against the first": "Compared run by run, which cancels the luck that designs share.",
    "Regret for the effort": "How much more the same effort would have earned on the best arm.",
    "Discounted outcome": "Each outcome, discounted by the effort that was spent before it.",
    "Total outcome": "The sum of a run's outcomes, or of its stages' rewards.",
    "Ends on the best arm": "How often a run's last allocation went to the best arm.",
    "Finds the best arm": "How often the arm with the best final estimate is truly the best.",
}


def html_report(simulation: Simulation) -> str:
    """The page, which loads nothing from anywhere."""
    script = _read("vendor/uPlot.iife.min.js") + _read("page/report.js")
    overview = figures.overview(simulation)
    explained = [measure for measure, *_ in overview.rows if measure in _MEANINGS]
    return Template(_read("page/report.html")).substitute(
        title=escape(" · ".join(design.name for design in simulation.designs)),
        world=escape(simulation.world),
        verdict=escape(figures.verdict(simulation)),
        overview=_table(overview, len(simulation.designs)),
        meanings="".join(f"<dt>{name}</dt><dd>{_MEANINGS[name]}</dd>" for name in explained),
        charts="".join(_figure(simulation, chart) for chart in _charts(simulation)),
        pulls=_pulls(simulation),
        inference="".join(
            f"<section><h2>{table.title}</h2>{_table(table)}</section>"
            for table in inference_figures.tables(simulation)
        ),
        settings=_table(_settings(simulation)),
        style=_read("vendor/uPlot.min.css") + _read("page/report.css"),
        licence=_read("vendor/LICENSE"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _read(name: str) -> str:
    return files("allocation.simulation").joinpath(name).read_text(encoding="utf-8")


def _colour(design: int) -> str:
    return COLOURS[design % len(COLOURS)]


def _charts(simulation: Simulation) -> list[Chart]:
    if simulation.designs[0].regret is None:
        return [_OUTCOME]
    unequal_efforts = any(design.effort_regret for design in simulation.designs)
    return [_OUTCOME if unequal_efforts else _REGRET, _SHARE]


def _figure(simulation: Simulation, chart: Chart) -> str:
    steps = simulation.designs[0].curves.steps
    names = [design.name for design in simulation.designs]
    curves = [getattr(design.curves, chart.curve) for design in simulation.designs]
    lines = [_line(at, names[at], curve, chart.scale) for at, curve in enumerate(curves)]
    plot = json.dumps({"steps": steps, "lines": lines, "unit": chart.unit})
    rows = [
        [
            f"{step:,}",
            *(figures.estimate(curve.at(at), chart.scale, chart.unit) for curve in curves),
        ]
        for at, step in enumerate(steps)
    ]
    table = _table(figures.Table(chart.title, ["Allocations", *names], rows), len(names))
    return (
        f"<section><h2>{chart.title}</h2><p>{chart.caption} Bands are 95% intervals."
        f'</p><div data-plot="{escape(plot)}"></div>'
        f"<details><summary>As a table</summary>{table}</details></section>"
    )


def _line(design: int, name: str, curve: Curve, scale: float) -> dict[str, Any]:
    return {
        "name": name,
        "colour": _colour(design),
        "dash": DASHES[design % len(DASHES)],
        "mean": [mean * scale for mean in curve.mean],
        "margin": [1.96 * se * scale for se in curve.se or [0] * len(curve.mean)],
    }


def _pulls(simulation: Simulation) -> str:
    designs = simulation.designs
    means = [[d.arms[arm].pulls.mean for d in designs] for arm in figures.shown_arms(simulation)]
    most = max(map(max, means)) or 1
    bars = [[mean / most for mean in row] for row in means]
    return _table(figures.pulls(simulation), len(designs), bars)


def _settings(simulation: Simulation) -> figures.Table:
    rows = [[design.name, json.dumps(design.policy)] for design in simulation.designs]
    rows.append(["Scenario", simulation.scenario.model_dump_json(exclude_none=True)])
    return figures.Table("Settings", ["Of", "As JSON"], rows)


def _table(table: figures.Table, designs: int = 0, bars: list[list[float]] | None = None) -> str:
    """The last `designs` columns carry the designs' colours, and the bars if there are any."""
    plain = len(table.head) - designs
    colours = [""] * plain + [f' style="--colour:{_colour(at)}"' for at in range(designs)]
    head = "".join(
        f'<th scope="col"{colour}>{escape(text)}</th>'
        for text, colour in zip(table.head, colours, strict=True)
    )
    body = ""
    for at, row in enumerate(table.rows):
        cells = [f"<td>{escape(text)}</td>" for text in row]
        cells[0] = f'<th scope="row">{escape(row[0])}</th>'
        for design, bar in enumerate(bars[at] if bars else []):
            style = f"--colour:{_colour(design)};--bar:{bar:.3f}"
            cells[plain + design] = f'<td style="{style}">{escape(row[plain + design])}</td>'
        body += f"<tr>{''.join(cells)}</tr>"
    return (
        f'<div class="table" role="group" tabindex="0" aria-label="{table.title}"><table>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    ) + (f'<p class="note">{table.note}</p>' if table.note else "")
