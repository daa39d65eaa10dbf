"""How well and how fast the genetic planner breeds: `python -m benchmarks.combinations`.

`--grid FILE` adds the Doyle lab's aryl-scope-ligand.csv, which is not part of the project.
"""

import csv
import time
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from allocation.combinations.landscapes import from_rows, made_up
from allocation.combinations.population import Population, Score
from allocation.combinations.simulation import Timing, simulate
from allocation.design import Design

_COLUMNS = ("ligand_name", "electrophile_id", "nucleophile_id")
_RANDOM = {"method": "classic", "population": 192}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--grid", type=Path)
    parser.add_argument("--seeds", type=int, default=200)
    options = parser.parse_args()
    if options.grid:
        _grid(options.grid, options.seeds)
    _schedules(options.seeds)
    _speed()


def _design(policy: dict[str, Any], **space: Any) -> Design:
    return Design.model_validate(space | {"policy": {"name": "genetic"} | policy})


def _say(figure: dict[str, float]) -> str:
    return f"{figure['mean']:.2f} ± {figure['se']:.2f}"


def _grid(path: Path, seeds: int) -> None:
    with path.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    factors = {name: list(dict.fromkeys(row[name] for row in rows)) for name in _COLUMNS}
    members = np.array([[factors[f].index(row[f]) for f in _COLUMNS] for row in rows], np.int16)
    yields = np.array([float(row["yield"]) for row in rows])
    print(f"The grid, 8 generations of 24, {seeds} seeds: mean yield, and the best 24 found")
    for policy in (_RANDOM, {"method": "classic"}, {}, {"repeats": False}):
        design = _design(policy, factors=factors)
        assert design.space
        landscape = from_rows(design.space, members, yields)
        timing = Timing(192, 192 if policy is _RANDOM else 24)
        found = simulate(design, lambda _, same=landscape: same, timing, seeds)  # type: ignore[misc]
        name = "random" if policy is _RANDOM else str(policy or "default")
        print(f"  {name:24} {_say(found['mean_outcome'])}   {_say(found['top_found'])}")


def _schedules(seeds: int) -> None:
    print(f"32 slots × 8 activities, noise 0.5, {seeds} seeds: each generation's true mean")
    for method, generations in (("classic", 12), ("guided", 6)):
        schedule = {"slots": 32, "activities": list("ABCDEFGH")}
        design = _design({"method": method, "population": 30}, schedule=schedule)
        assert design.space
        world = partial(made_up, design.space, 0.5)
        curve = simulate(design, world, Timing(30 * generations, 30), seeds)["by_generation"]
        means = " ".join(f"{each['mean']:.2f}" for each in curve[:-1])
        print(f"  {method:8} {means} {_say(curve[-1])}")


def _speed() -> None:
    print("Breeding 1,000 members of 100 factors with 8 levels, after 3 scored generations")
    seconds = {method: _seconds_to_breed(method) for method in ("classic", "guided")}
    for method, taken in seconds.items():
        print(f"  {method:8} {taken:.3f} s, {taken / seconds['classic']:.1f} × classic")


def _seconds_to_breed(method: str) -> float:
    factors = {f"factor {number}": list(range(8)) for number in range(100)}
    population = Population(_design({"method": method, "population": 1000}, factors=factors), b"")
    for _ in range(4):
        start = time.perf_counter()
        members = population.next_members(1000)
        taken, first = time.perf_counter() - start, population.sequence + 1
        population.enrol(members)
        population.score(
            Score(at, each, each.combination.count("7")) for at, each in enumerate(members, first)
        )
    return taken


if __name__ == "__main__":
    main()
