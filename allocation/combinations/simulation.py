"""Trials of combinations in a landscape, with the server's own population deciding."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from allocation.closed import Closed
from allocation.combinations.codes import members_of
from allocation.combinations.landscapes import Landscape
from allocation.combinations.population import Member, Population, Score
from allocation.combinations.space import Genes
from allocation.combinations.summit import summit
from allocation.design import Design
from allocation.progress import Progress, unwatched
from allocation.records import Floats

World = Callable[[Generator], Landscape]

TOP = 24  # `top_found` counts among this many of the best combinations


class Run(NamedTuple):
    members: list[Member]
    genes: Genes
    means: Floats  # what each is truly worth
    outcomes: Floats


class Timing(NamedTuple):
    steps: int
    batch: int  # outcomes arrive after this many allocations
    delay: int = 0  # and no sooner than this many allocations after their own
    lost: float = 0.0


def play(design: Design, landscape: Landscape, timing: Timing, random: Generator) -> Run:
    """One trial. It ends early if there are no repeats and every combination has been tried."""
    population = Population(design, random.bytes(32))
    members: list[Member] = []
    means: list[float] = []
    outcomes: list[float] = []
    reported = 0
    while len(members) < timing.steps:
        new = _up_to(population, min(timing.batch, timing.steps - len(members)))
        if not new:
            break
        population.enrol(new)
        genes = members_of([each.combination for each in new], len(population.space.names))
        members += new
        means += landscape.means(genes).tolist()
        outcomes += landscape.draw(genes, random).tolist()
        due = range(reported, len(members) - timing.delay)
        population.score(
            Score(at + 1, members[at], None if random.random() < timing.lost else outcomes[at])
            for at in due
        )
        reported += len(due)
    genes = members_of([each.combination for each in members], len(population.space.names))
    return Run(members, genes, np.array(means), np.array(outcomes))


def simulate(
    design: Design,
    world: World,
    timing: Timing,
    runs: int,
    seed: int = 0,
    progress: Progress = unwatched,
) -> dict[str, Any]:
    """Each figure as its mean and standard error over the runs.

    A seed gives every design the same landscapes. In a made-up one, regret is measured from the
    best that a search finds, and `top_found` is None.
    """
    rows, curves = [], []
    for number in range(runs):
        landscape = world(np.random.default_rng([seed, number, 0]))
        run = play(design, landscape, timing, np.random.default_rng([seed, number, 1]))
        rows.append(_figures(run, landscape, design))
        generations = np.array([member.generation - 1 for member in run.members])
        curves.append(np.bincount(generations, run.means) / np.bincount(generations))
        progress((number + 1) / runs)
    figures = {name: _estimate([row[name] for row in rows]) for name in rows[0]}
    by_generation = [_estimate(list(column)) for column in zip(*curves, strict=False)]
    return figures | {"by_generation": by_generation, "runs": runs, "steps": len(run.members)}


def _up_to(population: Population, count: int) -> list[Member]:
    try:
        return population.next_members(count)
    except Closed:
        return population.rest_of_generation()[:count]


def _figures(run: Run, landscape: Landscape, design: Design) -> dict[str, float | None]:
    assert design.space is not None
    sign = -1 if design.outcome.goal == "minimize" else 1
    worth = dict(zip((member.combination for member in run.members), sign * run.means, strict=True))
    figures: dict[str, float | None] = {
        "total_outcome": run.outcomes.sum(),
        "mean_outcome": run.outcomes.mean(),
        "best_found": sign * max(worth.values()),
        "distinct": len(worth),
    }
    if landscape.every_mean is None:
        best = summit(design.space, lambda genes: sign * landscape.means(genes), run.genes)
        figures["top_found"] = None
    else:
        top = np.sort(sign * landscape.every_mean)[-TOP:]
        best = top[-1]
        figures["top_found"] = min(sum(each >= top[0] for each in worth.values()), TOP)
    return figures | {
        "regret": (best - sign * run.means).sum(),
        "best_arm_share": (sign * run.means >= best).mean(),
    }


def _estimate(values: list[Any]) -> dict[str, float | None] | None:
    if values[0] is None:
        return None
    se = float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None
    return {"mean": float(np.mean(values)), "se": se}
