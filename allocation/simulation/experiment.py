"""Designs, a scenario and their world, checked against each other before anything runs."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from allocation.design import ArmDesign, Design
from allocation.simulation.building import Data, build_world
from allocation.simulation.examiner import Examiner
from allocation.simulation.player import Player
from allocation.simulation.scenario import Scenario, ScenarioError

Designs = Design | Sequence[Design] | Mapping[str, Design]

MAX_DESIGNS = 50
MAX_STEPS = 100_000_000
MAX_WORK = 200_000_000_000


class Experiment:
    """Making one raises `ScenarioError` if the parts do not fit, and is quick."""

    def __init__(
        self, designs: Designs, scenario: Scenario, data: Data | None = None, limit: int = MAX_WORK
    ) -> None:
        self.designs = _named(designs)
        self.first = next(iter(self.designs.values()))
        if any(design.space for design in self.designs.values()):
            raise ScenarioError("designs", "Combinations are simulated by `nextarm simulate`.")
        _check_comparable(self.designs)
        self.world = build_world(self.first, scenario, data)
        self.steps = scenario.steps or max(map(_natural_length, self.designs.values()))
        self.scenario = scenario.model_copy(update={"steps": self.steps})
        self.allocations = self.steps * scenario.runs * len(self.designs)
        self._check_size(limit)
        if scenario.passes > 1 and self.first.outcome.type == "staged":
            raise ScenarioError("inference", "Staged projects have no means. Leave this out.")

    def player(self, design: Design, keep_all: bool = False) -> Player:
        kind = Examiner if design.stopping and design.stopping.act else Player
        return kind(design, self.scenario, self.world, self.steps, keep_all)

    def _check_size(self, limit: int) -> None:
        if self.steps > MAX_STEPS:
            message = (
                f"A run of {self.steps:,} steps is past the limit of {MAX_STEPS:,}. Set fewer."
            )
            raise ScenarioError("steps", message)
        arms = len(self.first.arms)
        # A decision looks at every arm, and starting a run costs about as much as ten steps.
        most = limit // max(arms, 10) * min(self.steps, 10) // 10
        if self.scenario.passes > 1:
            most //= 2 * self.scenario.passes  # twice, for the even design beside it
        if self.allocations > most:
            raise ScenarioError(
                "runs",
                f"{self.scenario.runs:,} runs × {self.steps:,} steps × {len(self.designs)} "
                f"design{'s' * (len(self.designs) > 1)} is {self.allocations:,} allocations, too "
                f"large to finish. With {arms:,} arms the limit is {most:,}. Lower runs or steps.",
            )


def _named(designs: Designs) -> dict[str, Design]:
    """A design goes by its own name if it has one, or else by its policy's."""
    if isinstance(designs, Design):
        designs = [designs]
    if not 1 <= len(designs) <= MAX_DESIGNS:
        raise ScenarioError("designs", f"Give from 1 to {MAX_DESIGNS} designs.")
    if isinstance(designs, Mapping):
        return dict(designs)
    names = [getattr(design, "name", "") or design.policy.name for design in designs]
    uses = Counter(names)
    named = {}
    for place, (name, design) in enumerate(zip(names, designs, strict=True), 1):
        while uses[name] > 1 or name in named:
            name = f"{name} ({place})"
        named[name] = design
    return named


def _check_comparable(designs: dict[str, Design]) -> None:
    (first_name, first), *others = ((name, _facts(design)) for name, design in designs.items())
    for name, facts in others:
        for field, fact in facts.items():
            if fact != first[field]:
                message = f'"{name}" and "{first_name}" differ here, so they cannot share a world.'
                raise ScenarioError(field, f"{message} Make them agree, or simulate them apart.")


def _facts(design: Design) -> dict[str, Any]:
    """The parts of a design that describe the world rather than the way of deciding."""
    facts = {f"outcome.{name}": value for name, value in design.outcome if name != "sd"}
    facts["arms"] = len(design.arms)
    for number, arm in enumerate(design.arms):
        for name in ("key", "effort", "stages", "retired"):
            facts[f"arms[{number}].{name}"] = getattr(arm, name)
    return facts


def _natural_length(design: Design) -> int:
    """The most allocations that the design's own limits allow."""
    efforts = [stage.effort for arm in design.arms for stage in arm.stages or ()]
    efforts += [arm.effort for arm in design.arms if not arm.stages]
    affordable = design.budget / min(efforts) * (1 + 1e-12) if design.budget else math.inf
    length = min(design.horizon or math.inf, affordable, sum(map(_most_pulls, design.arms)))
    if length == math.inf:
        raise ScenarioError("steps", "Say how many, since the design has no horizon or budget.")
    return max(int(length), 1)


def _most_pulls(arm: ArmDesign) -> float:
    stages = arm.stages or []
    onward = all(arm.stage_numbers[key] > at for at, s in enumerate(stages) for key in s.next)
    most = len(stages) if stages and onward else math.inf
    return most if arm.capacity is None else min(most, arm.capacity)
