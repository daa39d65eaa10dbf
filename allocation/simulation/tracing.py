"""One run in full, so that it can be studied, or repeated against a server."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from allocation.design import Design
from allocation.simulation.building import Data
from allocation.simulation.experiment import Experiment
from allocation.simulation.player import trial_seed
from allocation.simulation.scenario import Scenario, ScenarioError

MAX_TRACED_STEPS = 1_000_000


class Allocation(NamedTuple):
    sequence: int
    arm: int
    value: float  # as `Design.read_value` gives it
    lost: bool  # its outcome never came, and the design's `silence` applied instead
    decided_after: int  # so many allocations; the same for all of one decision
    reported_after: int
    stratum: int  # its place in `design.strata`, if there are any


class Round(NamedTuple):
    """One decision, and the outcomes that arrived between it and the next, in their order."""

    asked: list[Allocation]
    reported: list[Allocation]


class Trace(NamedTuple):
    seed: bytes  # an engine or a trial with this seed makes these allocations
    allocations: list[Allocation]

    def rounds(self) -> Iterator[Round]:
        by_time = groupby(self.allocations, lambda allocation: allocation.reported_after)
        reports = {made: list(group) for made, group in by_time}
        for _, group in groupby(self.allocations, lambda allocation: allocation.decided_after):
            asked = list(group)
            yield Round(asked, reports.get(asked[-1].sequence, []))


def trace(design: Design, scenario: Scenario, run: int = 0, *, data: Data | None = None) -> Trace:
    """The very allocations that `simulate` makes in this run, counting runs from 0."""
    experiment = Experiment(design, scenario.model_copy(update={"runs": 1}), data)
    if experiment.steps > MAX_TRACED_STEPS:
        raise ScenarioError("steps", f"A trace is limited to {MAX_TRACED_STEPS:,} steps.")
    player = experiment.player(design, keep_all=True)
    player.play(range(run, run + 1), lambda steps: None)
    flights = player.book.flights[: player.book.scores[0]["made"]].tolist()
    allocations = [Allocation(at, *flight) for at, flight in enumerate(flights, 1)]
    return Trace(trial_seed(scenario.seed, run), allocations)
