"""A trial of combinations as its pages show it: members, fitness and effects."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from math import floor, log10, nan
from typing import NamedTuple

from allocation.combinations.policy import Genetic
from allocation.design import Design
from dashboard.charts.grid import Cell, Palette
from dashboard.charts.intervals import Whisker, whiskers
from dashboard.charts.lines import Chart, Line
from trials import combinations
from trials.combinations import Effect, Generation
from trials.record.state import TrialState

_RECENT = 2_000


class Drawn(NamedTuple):
    cells: list[Cell]
    found: Effect
    effect: float | None
    ends: tuple[float, float] | None
    whisker: Whisker


def policy_of(design: Design) -> Genetic:
    assert isinstance(design.policy, Genetic)
    return design.policy


def present_generation(state: TrialState) -> int:
    """The newest that has had a member handed out, or 0."""
    assert state.engine.population is not None
    memory = state.engine.population.memory
    return int(memory.generation if memory.handed_out else 0)


def recent_start(state: TrialState) -> int:
    """The overview reads only the allocations after this one, so that its cost has a bound."""
    return max(state.trial.sequence - max(_RECENT, 3 * policy_of(state.design).population), 0)


def recent(state: TrialState) -> list[Generation]:
    start = recent_start(state)
    found = combinations.generations(state).filter(sequence__gt=start, generation__gt=0)
    return list(found)[bool(start) :]  # the oldest may have been cut


def fitness(design: Design, generations: Iterable[Generation]) -> Chart | None:
    bred = [each for each in generations if each["generation"] and each["mean"] is not None]
    if not bred:
        return None
    binary = design.outcome.type == "binary"
    means = Line("Mean score", 0, [_or_nan(each["mean"]) for each in bred])
    best = Line("Best score", 1, [_or_nan(each["best"]) for each in bred])
    caption = "The scores that are in, for each generation."
    caption += " Lower is better." * (design.outcome.goal == "minimize")
    steps, lines = [each["generation"] for each in bred], [means] if binary else [means, best]
    return Chart(
        "fitness", "Fitness by generation", caption, steps, lines, binary, False, "Generation"
    )


def drawn(palette: Palette, effects: Sequence[Effect]) -> list[Drawn]:
    """With the middle 95% of the belief about each."""
    ends = [
        None if effect is None or sd is None else (effect - 1.96 * sd, effect + 1.96 * sd)
        for effect, sd in ((each["effect"], each["sd"]) for each in effects)
    ]
    marks = whiskers([(each["effect"], e) for each, e in zip(effects, ends, strict=True)], True)
    reach = max((abs(end) for span in ends for end in span or ()), default=0) or 1
    places = max(3, 1 - floor(log10(reach)))  # finer digits would say nothing beside the ranges
    return [
        Drawn(
            palette.of_levels(each["levels"]),
            each,
            each["effect"] and round(each["effect"], places) + 0.0,
            span and (round(span[0], places) + 0.0, round(span[1], places) + 0.0),
            mark,
        )
        for each, span, mark in zip(effects, ends, marks, strict=True)
    ]


def strongest(effects: Sequence[Effect], most: int) -> list[Effect]:
    """All of them if they are few, by factor; otherwise the largest effects, the largest first."""
    if len(effects) > most:
        return sorted(effects, key=lambda each: -abs(each["effect"] or 0))[:most]
    factors = groupby(effects, lambda each: list(each["levels"]))
    return [e for _, own in factors for e in sorted(own, key=lambda each: -(each["effect"] or 0))]


def _or_nan(value: float | None) -> float:
    return nan if value is None else value
