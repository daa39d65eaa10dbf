"""Reading results, under the same roles for the API, the dashboard and the commands."""

from contextlib import AbstractContextManager
from typing import NamedTuple

from django.db.models import QuerySet

from allocation.design import ArmDesign
from allocation.engine import ArmView, BadStratum, Closed, Counts, Engine
from trials.access import Actor, Right
from trials.inputs import AllocationFilter, OutcomeFilter, Preview
from trials.models import Allocation, Origin, Outcome, Trial, TrialStatus
from trials.problems import Problem, parse
from trials.record import replay
from trials.record.group import refusal
from trials.record.state import TrialState, reading
from trials.services.members import require_arms
from trials.services.outcomes import unknown_allocation


class Standing(NamedTuple):
    """One arm at one moment."""

    design: ArmDesign
    counts: Counts
    view: ArmView


def visible_trials(actor: Actor) -> QuerySet[Trial]:
    actor.require_somewhere(Right.READ)
    slugs = actor.trials_with(Right.READ)
    return Trial.objects.all() if slugs is None else Trial.objects.filter(slug__in=slugs)


def read(actor: Actor, slug: str) -> AbstractContextManager[TrialState]:
    """The trial as last committed, for the length of a `with` block."""
    actor.require(Right.READ, slug)
    return reading(slug)


def standings(
    engine: Engine, count: int = 1, eligible: list[int] | None = None, stratum: str | None = None
) -> list[Standing]:
    """Each arm, with its probability in a decision of that size among those arms."""
    views = engine.describe()
    if count > 1 or eligible or stratum:
        shares = engine.shares(count, eligible, stratum).tolist()
        views = [view._replace(probability=p) for view, p in zip(views, shares, strict=True)]
    return list(map(Standing, engine.design.arms, engine.all_counts(), views))


def present_standings(state: TrialState) -> list[Standing]:
    """Each arm now, with its chance of being next: none, unless the trial is running."""
    found = standings(state.engine)
    if state.trial.status == TrialStatus.RUNNING:
        return found
    return [each._replace(view=each.view._replace(probability=0.0)) for each in found]


def preview(state: TrialState, data: object) -> list[Standing]:
    """The arms that may be next, likeliest first. The draw stays secret, so nobody can steer it."""
    require_arms(state.design, "A preview")
    wanted = parse(Preview, data)
    eligible = [state.arm_number(key, "eligible") for key in wanted.eligible] or None
    try:
        state.engine.shares(wanted.count, eligible, wanted.stratum)
    except (Closed, BadStratum) as error:
        raise refusal(error) from None
    found = standings(state.engine, wanted.count, eligible, wanted.stratum)
    possible = [each for each in found if each.view.probability]
    return sorted(possible, key=lambda each: -each.view.probability)


def allocations(state: TrialState, data: object) -> QuerySet[Allocation]:
    wanted = parse(AllocationFilter, data).model_dump(exclude_none=True)
    if "arm" in wanted:
        wanted["arm"] = state.arm_number(wanted["arm"], "arm")
    # No further than the state, whose design may lack an arm that was added a moment ago.
    found = Allocation.objects.filter(trial=state.trial, sequence__lte=state.trial.sequence)
    if "batch" in wanted:
        member = allocation(state, wanted.pop("batch"))
        found = found.filter(sequence__range=(member.batch, member.batch + member.batch_size - 1))
    return found.filter(**wanted)


def allocation(state: TrialState, allocation_id: str) -> Allocation:
    (sequence,) = state.ids.decode([allocation_id])
    if not 0 < sequence <= state.trial.sequence:
        raise unknown_allocation()
    return Allocation.objects.get(trial=state.trial, sequence=sequence)


def outcome_log(state: TrialState, data: object) -> QuerySet[Outcome]:
    wanted = parse(OutcomeFilter, data)
    log = Outcome.objects.filter(trial=state.trial, number__lte=state.trial.outcomes)
    if not wanted.allocation:
        return log
    # Asked for in the log's order, the database would read the whole log to spare itself a sort.
    sequence = allocation(state, wanted.allocation).sequence
    its = Outcome.objects.filter(trial=state.trial, sequence=sequence)
    numbers = [n for n in its.values_list("number", flat=True) if n <= state.trial.outcomes]
    return Outcome.objects.filter(trial=state.trial, number__in=numbers)


def explain(state: TrialState, allocation: Allocation) -> list[Standing]:
    """Every arm as the policy saw it when this allocation was decided."""
    require_arms(state.design, "An explanation")
    first = Allocation.objects.get(trial=state.trial, sequence=allocation.batch)
    if first.origin == Origin.EXTERNAL:
        detail = "This outcome was gathered elsewhere, so no decision stands behind it."
        raise Problem(409, "not_decided_here", detail)
    engine = replay.engine_before(state.trial, first)
    try:
        return standings(engine, first.batch_size, first.eligible_arms, first.stratum or None)
    except Closed:
        return standings(engine)  # Made by hand, where the policy would have given nothing.
