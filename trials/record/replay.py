"""Going through a record again, from its start or from a checkpoint."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from django.db.models import QuerySet

from allocation.engine import Engine
from trials.models import Allocation, Amendment, Checkpoint, Outcome, Trial
from trials.record import checkpoints, designs, fold
from trials.record.chain import Event
from trials.record.rows import columns_of, rows_of
from trials.record.state import new_engine

Row = TypeVar("Row", Allocation, Outcome, Amendment)

_PAGE = 5_000


class Mark(NamedTuple):
    """A place in the record: how many of each kind of event lie before it."""

    allocations: int
    outcomes: int
    version: int

    @classmethod
    def before(cls, event: Event) -> "Mark":
        if isinstance(event, Allocation):
            return cls(event.sequence - 1, event.outcomes_seen, event.design_version)
        if isinstance(event, Outcome):
            return cls(event.allocations_seen, event.number - 1, event.design_version)
        return cls(event.allocations_seen, event.outcomes_seen, event.version - 1)

    @classmethod
    def now(cls, trial: Trial) -> "Mark":
        return cls(trial.sequence, trial.outcomes, trial.version)

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> "Mark":
        return cls(checkpoint.allocations_seen, checkpoint.outcomes_seen, checkpoint.design_version)


START = Mark(0, 0, 1)


def runs(trial: Trial, start: Mark, end: Mark) -> Iterator[list[Event]]:
    """The events between two marks, in order, in runs that can be folded in one go.

    A run is one decision's allocations, some outcomes in a row, or one amendment.
    """
    events: Iterable[Event] = heapq.merge(
        rows(Allocation, trial, "sequence", start.allocations, end.allocations),
        rows(Outcome, trial, "number", start.outcomes, end.outcomes),
        rows(Amendment, trial, "version", start.version, end.version),
        key=lambda event: event.position,
    )
    return (list(run) for _, run in groupby(events, run_of))


def rows(model: type[Row], trial: Trial, counter: str, after: int, last: int) -> Iterator[Row]:
    found = model.objects.filter(trial=trial).values_list(*columns_of(model))
    return rows_of(model, paged(found, counter, after, last))


def paged(found: QuerySet[Any, Any], counter: str, after: int, last: int) -> Iterator[Any]:
    """Page by page, so that no transaction stays open and memory stays flat."""
    for start in range(after, last, _PAGE):
        page = {f"{counter}__gt": start, f"{counter}__lte": min(start + _PAGE, last)}
        yield from found.filter(**page).order_by(counter)


def apply(engine: Engine, run: list[Event], counted: Callable[[int], fold.Counted]) -> None:
    """`counted` gives what counted after so many rows of the outcome log."""
    first = run[0]
    if isinstance(first, Allocation):
        made = [each for each in run if isinstance(each, Allocation)]
        engine.enrol([each.arm for each in made], first.origin == "external", first.stratum or None)
        fold.fold_members(engine, made)
    elif isinstance(first, Amendment):
        if fold.fold_amendment(engine, designs.after(engine.design, first)):
            fold.relearn(engine, counted(first.outcomes_seen))
    else:
        outcomes = [each for each in run if isinstance(each, Outcome)]
        if fold.fold_outcomes(engine, outcomes):
            fold.relearn(engine, counted(outcomes[-1].number))


def engine_before(trial: Trial, allocation: Allocation) -> Engine:
    """The engine as it was when the decision that begins with this allocation was made."""
    earlier = Checkpoint.objects.filter(trial=trial, allocations_seen__lt=allocation.sequence)
    checkpoint = earlier.order_by("allocations_seen", "number").last()
    start = Mark.of(checkpoint) if checkpoint else START
    engine = new_engine(trial, designs.at_version(trial, start.version))
    if checkpoint:
        checkpoints.restore(engine, checkpoint)
    for run in runs(trial, start, Mark.before(allocation)):
        apply(engine, run, partial(fold.counted_outcomes, trial))
    return engine


def run_of(event: Event) -> tuple[object, ...]:
    if isinstance(event, Allocation):
        return "decision", event.batch
    if isinstance(event, Outcome):
        return "outcomes", event.kind == "correction", event.number // _PAGE
    return "amendment", event.version
