"""What each kind of event does to the engine. The server and every replay go through here."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, cast

from allocation.combinations.population import Member, Score
from allocation.design import Design
from allocation.engine import Engine
from trials.models import Allocation, Outcome, Trial

# By sequence number, each allocation's arm and the value that counts, in the order of counting.
Counted = dict[int, tuple[int, float]]


def member_of(row: Allocation | Outcome) -> Member:
    return Member(row.combination or "", row.generation or 0)


def fold_members(engine: Engine, allocations: Sequence[Allocation]) -> None:
    """Beside `engine.enrol`, for one decision's allocations."""
    if engine.population:
        engine.population.enrol([member_of(row) for row in allocations])


def fold_outcomes(engine: Engine, outcomes: Sequence[Outcome]) -> bool:
    """Apply the rows in order. Returns whether the engine must now `relearn`."""
    if engine.population:
        engine.population.score(map(_score, outcomes))
    rewrote_history = False
    for plain, run in groupby(outcomes, _is_first_value):
        rows = list(run)
        if plain:
            engine.observe([row.arm for row in rows], cast(Any, [row.value for row in rows]))
            continue
        for row in rows:
            _revise(engine, row)
            rewrote_history |= row.kind == "correction"
    return rewrote_history and engine.order_matters


def fold_amendment(engine: Engine, design: Design) -> bool:
    """Returns whether the engine must now `relearn`."""
    recall = engine.state.recall
    engine.amend(design)
    return engine.order_matters and engine.state.recall != recall


def relearn(engine: Engine, counted: Counted) -> None:
    engine.relearn(*arms_and_values(counted))


def counted_outcomes(trial: Trial, outcomes_seen: int) -> Counted:
    log = Outcome.objects.filter(trial=trial, number__lte=outcomes_seen).order_by("number")
    counted: Counted = {}
    for sequence, arm, value in log.values_list("sequence", "arm", "value").iterator(10_000):
        count(counted, sequence, arm, value)
    return counted


def count(counted: Counted, sequence: int, arm: int, value: float | None) -> None:
    """A corrected value takes the place, in the order, of the one that it replaces."""
    if value is None:
        counted.pop(sequence, None)
    else:
        counted[sequence] = arm, value


def arms_and_values(counted: Counted) -> tuple[list[int], list[float]]:
    return [arm for arm, _ in counted.values()], [value for _, value in counted.values()]


def _score(row: Outcome) -> Score:
    pending, corrected = row.status == "pending", row.kind == "correction"
    return Score(row.sequence, member_of(row), row.value, pending, corrected)


def _is_first_value(row: Outcome) -> bool:
    return row.status_before == "pending" and row.status == "observed" and row.kind != "correction"


def _revise(engine: Engine, row: Outcome) -> None:
    if (row.status_before, row.value_before) == (row.status, row.value):
        return
    if row.status_before != "pending":
        engine.reopen(row.arm, cast(Any, row.status_before), row.value_before)
    if row.value is None:
        engine.close(row.arm, cast(Any, row.status), row.external)
    else:
        engine.observe([row.arm], [row.value], corrected=row.kind == "correction")
