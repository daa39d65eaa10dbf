"""`nextarm simulate` for designs with factors or a schedule."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from django.core.management.base import CommandError
from rich.console import Group
from rich.text import Text

from allocation.combinations.declaration import has_factors
from allocation.combinations.landscapes import from_rows, made_up
from allocation.combinations.policy import Genetic
from allocation.combinations.simulation import TOP, Timing, World, simulate
from allocation.combinations.space import Space
from allocation.design import TrialDesign
from allocation.progress import Progress, part_of
from allocation.simulation import Scenario, figures
from allocation.simulation.terminal import printable, titled
from trials.files.combinations import CombinationFile, Factors
from trials.files.options import Options
from trials.files.outcomes import Expected, OutcomeRow
from trials.management.inputs import Json, validate

_RUNS, _GENERATIONS, _NOISE = 100, 8, 0.5
_MOST_STEPS = 1_000_000
_APPLYING = {"means", "sd", "steps", "batch", "delay", "lost", "runs", "seed"}
_FIGURES = {
    "mean_outcome": "mean outcome",
    "best_found": "best found",
    "top_found": f"of the best {TOP}",
    "distinct": "distinct",
    "regret": "regret",
}


def run(
    bodies: list[tuple[Path, Json]],
    scenario: Scenario,
    options: Json,
    progress: Progress,
) -> list[Json]:
    """Each design's figures, under its name."""
    _check(scenario, options)
    runs = scenario.runs if "runs" in scenario.model_fields_set else _RUNS
    results = []
    for at, (path, body) in enumerate(bodies):
        if not has_factors(body):
            raise CommandError(f"{path}: arms cannot be compared with combinations.")
        design, world = _world(path, body, scenario, options)
        shown = part_of(progress, at, len(bodies))
        try:
            found = simulate(design, world, _timing(design, scenario), runs, scenario.seed, shown)
        except ValueError as error:
            raise CommandError(printable(f"{path}: {error}")) from None
        results.append({"name": design.name or path.stem} | found)
    return results


def summary(results: list[Json]) -> Json:
    return results[0] if len(results) == 1 else {"designs": results}


def tables(results: list[Json]) -> Group:
    names = [each["name"] for each in results]
    rows = [[title, *(_say(each[name]) for each in results)] for name, title in _FIGURES.items()]
    curves = zip(*(each["by_generation"] for each in results), strict=False)
    steps = [[str(number), *map(_say, means)] for number, means in enumerate(curves, 1)]
    return Group(
        Text(f"{results[0]['runs']:,} runs. Each figure is a mean ± its standard error."),
        *titled(figures.Table("Results", ["", *names], rows)),
        *titled(figures.Table("True mean by generation", ["generation", *names], steps)),
    )


def _say(figure: Json | None) -> str:
    if figure is None:
        return "–"
    return " ± ".join(figures.number(each) for each in figure.values() if each is not None)


def _check(scenario: Scenario, options: Json) -> None:
    given = [name for name in scenario.model_dump(exclude_defaults=True) if name not in _APPLYING]
    given += [name for name in ("arm_column", "report") if options[name]]
    if given:
        raise CommandError(f"--{given[0].replace('_', '-')} does not apply to combinations.")
    if isinstance(scenario.means, list) or isinstance(scenario.sd, list):
        raise CommandError("For combinations, give --means random with one --sd, or --data.")
    if options["data"] and (scenario.means or scenario.sd is not None):
        raise CommandError("--data gives the outcomes, so leave out --means and --sd.")
    if not options["data"] and any(
        options[name] for name in ("outcome_column", "decimal", "sheet")
    ):
        raise CommandError("--outcome-column, --decimal and --sheet need --data FILE.")


def _timing(design: TrialDesign, scenario: Scenario) -> Timing:
    assert isinstance(design.policy, Genetic)
    size = design.policy.population
    steps = scenario.steps or design.horizon or _GENERATIONS * size
    steps = min(steps, design.horizon or steps, int(design.budget or steps))
    if not 1 <= steps <= _MOST_STEPS:
        raise CommandError(f"--steps: a run of combinations has 1 to {_MOST_STEPS:,} allocations.")
    batch = scenario.batch if "batch" in scenario.model_fields_set else size
    return Timing(steps, batch, scenario.delay, scenario.lost)


def _world(path: Path, body: Json, scenario: Scenario, options: Json) -> tuple[TrialDesign, World]:
    if options["data"]:
        body = _with_levels_of_data(body, options)
    design = validate(TrialDesign, body, f"{path}: ")
    space, is_binary = design.space, design.outcome.type == "binary"
    assert space is not None
    if options["data"]:
        landscape = from_rows(space, *_scores(space, _rows(space.factors, is_binary, options)))
        return design, lambda _: landscape
    noise = scenario.sd if isinstance(scenario.sd, int | float) else _NOISE
    return design, partial(made_up, space, None if is_binary else noise)


def _with_levels_of_data(body: Json, options: Json) -> Json:
    """A factor with an empty list takes its levels from its column."""
    factors = body.get("factors")
    empty = [name for name in factors if factors[name] == []] if isinstance(factors, dict) else []
    if not empty:
        return body
    is_binary = isinstance(body.get("outcome"), dict) and body["outcome"].get("type") == "binary"
    found = [row.combination or {} for row in _rows(dict.fromkeys(empty, ()), is_binary, options)]
    levels = {name: list(dict.fromkeys(each[name] for each in found)) for name in empty}
    return body | {"factors": body["factors"] | levels}


def _rows(factors: Factors, is_binary: bool, options: Json) -> list[OutcomeRow]:
    columns = dict.fromkeys(("allocation", "subject", "date"), "")
    columns["outcome"] = options["outcome_column"]
    expected = Expected("binary" if is_binary else "numeric", new_arms=True)
    reading = Options(decimal=options["decimal"], sheet=options["sheet"])
    with options["data"].open("rb") as file:
        rows = CombinationFile(file, factors, expected, columns, reading)
        return [row for row in rows if row.status == "observed"]


def _scores(space: Space, rows: list[OutcomeRow]) -> tuple[Any, Any]:
    members, scores = [], []
    for row in rows:
        with suppress(ValueError):  # it has a level that the design leaves out
            members.append(space.read(row.combination or {}))
            scores.append(row.value)
    if not members:
        raise CommandError("--data: no row has an outcome and only levels that the design lists.")
    return np.array(members, np.int16), np.array(scores, float)
