"""A simulation's figures as tables of text, which the terminal and the report both show."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from allocation.simulation.results import Characteristics, Estimate, Result, Simulation

Found = TypeVar("Found", bound=Result | Characteristics)

MOST_ARMS = 20


class Table(NamedTuple):
    title: str
    head: list[str]
    rows: list[list[str]]
    note: str = ""


def number(value: float | None) -> str:
    """About four significant digits, with no exponent at everyday sizes."""
    if value is None:
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def estimate(figure: Estimate | None, scale: float = 1, unit: str = "") -> str:
    """Mean ± standard error, to the error's second digit, but to no more than five in all."""
    if figure is None:
        return ""
    mean, se = figure.mean * scale, (figure.se or 0) * scale
    if se <= 1e-9 * abs(mean):
        return number(mean) + unit
    if not 1e-6 < se < 1e12:
        return f"{mean:.4g}{unit} ± {se:.2g}"
    places = max(0, 1 - math.floor(math.log10(max(se, 1e-3 * abs(mean)))))
    return f"{mean:,.{places}f}{unit} ± {se:,.{places}f}"


def percent(figure: Estimate | None) -> str:
    return estimate(figure, 100, "%")


def _percentile(result: Result, which: str) -> str:
    return number((result.regret_percentiles or {}).get(which))


_REGRETS: dict[str, Callable[[Result], str]] = {
    "Regret": lambda r: estimate(r.regret),
    "Regret, against the first": lambda r: estimate(r.difference.regret if r.difference else None),
    "Regret, median": lambda r: _percentile(r, "50"),
    "Regret, 99th percentile": lambda r: _percentile(r, "99"),
    "Bound on mean regret": lambda r: number(r.regret_bound),
}
_MEASURES: dict[str, Callable[[Result], str]] = {
    "Total outcome": lambda r: estimate(r.total_outcome),
    "Discounted outcome": lambda r: estimate(r.discounted_outcome),
    "Share on the best arm": lambda r: percent(r.best_arm_share),
    "Ends on the best arm": lambda r: percent(r.ends_on_best),
    "Finds the best arm": lambda r: percent(r.finds_best),
    "Allocations": lambda r: estimate(r.allocations),
    "Effort": lambda r: "" if r.effort == r.allocations else estimate(r.effort),
}


def compared(
    title: str, designs: Sequence[Found], measures: dict[str, Callable[[Found], str]], note: str
) -> Table:
    """One column a design, without the measures that say nothing here."""
    rows = [[name, *map(cell, designs)] for name, cell in measures.items()]
    head = ["Measure", *(design.name for design in designs)]
    return Table(title, head, [row for row in rows if any(row[1:])], note)


def overview(simulation: Simulation) -> Table:
    designs = simulation.designs
    measures = _REGRETS | _MEASURES
    if designs[0].effort_regret:  # plain regret would favour the dear arms
        measures = {"Regret for the effort": lambda r: estimate(r.effort_regret)} | _MEASURES
    if all(design.allocations.mean == simulation.scenario.steps for design in designs):
        del measures["Allocations"]
    return compared("Results", designs, measures, "Means over the runs ± one standard error.")


def verdict(simulation: Simulation) -> str:
    """Which design did best, if the runs can tell the two best apart by two standard errors."""
    designs = simulation.designs
    if len(designs) < 2 or simulation.scenario.runs < 2:
        return ""
    efforts = [design.effort.mean for design in designs]
    if min(efforts) < 0.98 * max(efforts):
        return "The designs used different amounts of effort, so compare their totals with care."
    by_regret = designs[0].regret and not designs[0].effort_regret
    measure = "regret" if by_regret else "total_outcome"
    sign = 1 if by_regret or simulation.goal == "minimize" else -1
    best, second, *_ = sorted(designs, key=lambda design: sign * getattr(design, measure).mean)
    one, other = getattr(best, measure), getattr(second, measure)
    paired = [design.difference for design in (best, second) if design.difference]
    se = getattr(paired[0], measure).se if len(paired) == 1 else math.hypot(one.se, other.se)
    words = f"{measure.replace('_', ' ')} {number(one.mean)} against {number(other.mean)}"
    if abs(one.mean - other.mean) <= 2 * se:
        return f"“{best.name}” and “{second.name}” are too close to call: {words}."
    return f"“{best.name}” did best, ahead of “{second.name}”: {words}."


def shown_arms(simulation: Simulation) -> list[int]:
    """Every arm, or the most used ones where there are many."""
    pulls = [[arm.pulls.mean for arm in design.arms] for design in simulation.designs]
    totals = [sum(column) for column in zip(*pulls, strict=True)]
    arms = list(range(len(totals)))
    return arms if len(arms) <= MOST_ARMS else sorted(arms, key=lambda a: -totals[a])[:MOST_ARMS]


def pulls(simulation: Simulation) -> Table:
    designs, shown = simulation.designs, shown_arms(simulation)
    arms = designs[0].arms
    known = any(arm.true_mean is not None for arm in arms)

    def cells(arm: int) -> Iterator[str]:
        yield arms[arm].key
        if known:
            yield number(arms[arm].true_mean)
        yield from (estimate(design.arms[arm].pulls) for design in designs)

    return Table(
        "Pulls per arm",
        ["Arm", *["True mean"] * known, *(design.name for design in designs)],
        [list(cells(arm)) for arm in shown],
        f"The {len(shown)} most used of {len(arms):,} arms." if len(shown) < len(arms) else "",
    )
