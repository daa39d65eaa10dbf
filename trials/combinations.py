"""Reading a trial of combinations: its generations, and what it has learned."""

from collections.abc import Iterator
from math import fsum
from typing import Any

from django.db.models import Avg, Count, Max, Min, Q, QuerySet
from typing_extensions import TypedDict

from allocation.combinations.codes import genes_of
from allocation.combinations.effects import effects
from allocation.combinations.factors import Combination
from allocation.combinations.population import Population
from allocation.combinations.schemata import read_schema
from trials.inputs import Findings, SchemaPattern
from trials.models import Allocation, AllocationStatus, TrialStatus
from trials.problems import Problem, invalid, parse
from trials.record.state import TrialState


class Generation(TypedDict):
    """Generation 0 holds the combinations that were recorded or made by hand."""

    generation: int
    allocated: int
    pending: int
    observed: int
    missing: int
    void: int
    mean: float | None
    best: float | None


class Upcoming(TypedDict):
    """A correction, a late score or a change of design has them bred anew."""

    generation: int | None
    members: list[Combination]


class Scores(TypedDict):
    """The scores of the combinations that have these levels."""

    levels: Combination
    tries: int
    mean: float | None


class Effect(Scores):
    """`effect` is the model's estimate of what the levels add to an average combination."""

    effect: float | None
    sd: float | None


class Learned(TypedDict):
    """`best` is of the whole record, and the effects of the newest `modelled` scores."""

    best: list[Scores]
    modelled: int
    levels: list[Effect]
    pairs: list[Effect]


def generations(state: TrialState) -> QuerySet[Allocation, Any]:
    """A `Generation` for each that has begun."""
    counts = {name: Count("status", filter=Q(status=name)) for name in AllocationStatus.values}
    best = Min("value") if _minimizes(state) else Max("value")
    rows = _allocations(state).values("generation").order_by("generation")
    return rows.annotate(allocated=Count("status"), **counts, mean=Avg("value"), best=best)


def upcoming(state: TrialState) -> Upcoming:
    """The members that the next requests will get, up to the end of a generation."""
    population, horizon = _population(state), state.design.horizon
    over = state.trial.status in (TrialStatus.FINISHED, TrialStatus.ARCHIVED)
    members = [] if over else population.rest_of_generation()
    members = members[: None if horizon is None else horizon - state.engine.enrolled]
    return {
        "generation": members[0].generation if members else None,
        "members": [population.space.show(genes_of(each.combination)) for each in members],
    }


def learned(state: TrialState, data: object) -> Learned:
    wanted, population = parse(Findings, data), _population(state)
    space = population.space
    best = _tallies(state).order_by(
        "mean" if _minimizes(state) else "-mean", "-tries", "combination"
    )
    evidence = population.memory.evidence(len(space.names), minimize=False)
    levels, pairs = effects(space, evidence.members, evidence.scores, wanted.pairs)
    return {
        "best": [
            {"levels": space.show(genes_of(code)), "tries": tries, "mean": mean}
            for code, tries, mean in best[: wanted.best]
        ],
        "modelled": len(evidence.scores),
        "levels": [Effect(**each._asdict()) for each in levels],  # type: ignore[typeddict-item]
        "pairs": [Effect(**each._asdict()) for each in pairs],  # type: ignore[typeddict-item]
    }


def schema(state: TrialState, data: object) -> Scores:
    """The count and mean of all scores whose combination fits the pattern."""
    space = _population(state).space
    try:
        pattern = read_schema(space, parse(SchemaPattern, data).pattern)
    except ValueError as error:
        raise invalid("pattern", str(error)) from None

    def fitting() -> Iterator[tuple[int, float]]:
        for code, tries, mean in _tallies(state).iterator():
            genes = genes_of(code)
            if all(genes[factor] == level for factor, level in pattern):
                yield tries, mean

    found = list(fitting())
    count = sum(tries for tries, _ in found)
    return {
        "levels": {space.names[f]: space.levels[f][level] for f, level in pattern},
        "tries": count,
        "mean": fsum(tries * mean for tries, mean in found) / count if count else None,
    }


def not_for_arms() -> Problem:
    return Problem(409, "not_for_arms", "This is for trials with factors or a schedule.")


def _population(state: TrialState) -> Population:
    if state.engine.population is None:
        raise not_for_arms()
    return state.engine.population


def _minimizes(state: TrialState) -> bool:
    return state.design.outcome.goal == "minimize"


def _allocations(state: TrialState) -> QuerySet[Allocation]:
    _population(state)
    # No further than the state, whose design may lack a level that was added a moment ago.
    return Allocation.objects.filter(trial=state.trial, sequence__lte=state.trial.sequence)


def _tallies(state: TrialState) -> QuerySet[Allocation, Any]:
    scored = _allocations(state).filter(status="observed").values("combination")
    tallies = scored.annotate(tries=Count("value"), mean=Avg("value"))
    return tallies.values_list("combination", "tries", "mean")
