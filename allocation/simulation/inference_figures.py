"""Operating characteristics as tables of text, which the terminal and the report both show."""

from collections.abc import Callable

from allocation.simulation.figures import Table, compared, estimate, number, percent, shown_arms
from allocation.simulation.results import Characteristics, Coverage, Simulation


def _rule(design: Characteristics) -> str:
    if design.cut_off:
        return f"chance ≥ {design.cut_off:.12g}"
    return "confidence sequences" if design.type_i_error else ""


_MEASURES: dict[str, Callable[[Characteristics], str]] = {
    "An arm is called best by": _rule,
    "Type I error": lambda c: percent(c.type_i_error),
    "Power": lambda c: percent(c.power),
    "Finds equivalence": lambda c: percent(c.finds_equivalence),
    "Finds equivalence, arms alike": lambda c: percent(c.finds_equivalence_if_alike),
    "Drops the best arm": lambda c: percent(c.drops_best),
    "Sample size": lambda c: estimate(c.sample_size),
    "Sample size, arms alike": lambda c: estimate(c.sample_size_if_alike),
    "Total outcome": lambda c: estimate(c.total_outcome),
}


def tables(simulation: Simulation) -> list[Table]:
    """None, unless the scenario asked for inference."""
    errors = compared(
        "Operating characteristics",
        simulation.inference or [],
        _MEASURES,
        "Type I error: an arm is called best when all are alike. Power: the best arm is called so.",
    )
    return [table for table in (errors, _intervals(simulation)) if table.rows]


def _intervals(simulation: Simulation) -> Table:
    rows = []
    for design in simulation.inference or []:
        for arm in [design.arms[at] for at in shown_arms(simulation) if design.arms]:
            rows.append([design.name, arm.key, estimate(arm.bias), *_cells(arm.mean)])
            if arm.difference:
                rows.append([design.name, f"{arm.key} − control", "", *_cells(arm.difference)])
    return Table(
        "Bias and coverage",
        ["Design", "Mean of", "Bias", "Coverage", "Naive coverage", "Width over naive"],
        rows,
        "Of the sample mean, the 95% confidence sequence and mean ± 1.96 se, when a run ends.",
    )


def _cells(found: Coverage) -> list[str]:
    ratio = found.width_ratio and round(found.width_ratio, 2)
    return [percent(found.coverage), percent(found.naive_coverage), number(ratio)]
