"""What a simulation found. These models round-trip through JSON, so a result can be stored."""

from typing import Any

from pydantic import BaseModel

from allocation.simulation.scenario import Scenario


class Estimate(BaseModel):
    """A mean over the runs and its standard error, which a single run does not give."""

    mean: float
    se: float | None


class Curve(BaseModel):
    """An estimate after each of the numbers of allocations in `Curves.steps`."""

    mean: list[float]
    se: list[float] | None

    def at(self, place: int) -> Estimate:
        return Estimate(mean=self.mean[place], se=self.se[place] if self.se else None)


class Curves(BaseModel):
    """Regret and outcome are totals so far; the share is that since the previous point."""

    steps: list[int]
    regret: Curve | None
    total_outcome: Curve
    best_arm_share: Curve | None


class ArmResult(BaseModel):
    key: str
    true_mean: float | None
    pulls: Estimate


class Difference(BaseModel):
    """This design less the first, run by run, which cancels the luck that they share."""

    regret: Estimate | None
    total_outcome: Estimate


class Result(BaseModel):
    """One design's figures. Staged projects have no best arm, so those that need one are None."""

    name: str
    policy: dict[str, Any]
    regret: Estimate | None
    total_outcome: Estimate
    best_arm_share: Estimate | None
    ends_on_best: Estimate | None
    finds_best: Estimate | None
    allocations: Estimate
    effort: Estimate
    effort_regret: Estimate | None
    discounted_outcome: Estimate | None
    regret_percentiles: dict[str, float] | None
    regret_bound: float | None
    difference: Difference | None
    arms: list[ArmResult]
    curves: Curves


class Coverage(BaseModel):
    """How often the 95% intervals hold the truth when a run ends, and their mean widths' ratio."""

    coverage: Estimate | None
    naive_coverage: Estimate
    width_ratio: float | None


class ArmCharacteristics(BaseModel):
    """The bias is the sample mean's, and the difference is from the control."""

    key: str
    bias: Estimate | None
    mean: Coverage
    difference: Coverage | None


class Characteristics(BaseModel):
    """How one design's answers fare, in the scenario and where all arms are alike."""

    name: str
    stopping: dict[str, Any]
    cut_off: float | None
    type_i_error: Estimate | None
    power: Estimate | None
    finds_equivalence: Estimate | None
    finds_equivalence_if_alike: Estimate | None
    drops_best: Estimate | None
    sample_size: Estimate
    sample_size_if_alike: Estimate
    total_outcome: Estimate
    arms: list[ArmCharacteristics]


class Simulation(BaseModel):
    """Designs side by side in one scenario, whose `steps` is filled in."""

    scenario: Scenario
    world: str
    goal: str
    designs: list[Result]
    inference: list[Characteristics] | None = None

    def summary(self) -> dict[str, Any]:
        """What `--json` prints: a lone design's figures stand at the top level."""
        whole = self.model_dump(mode="json")
        return whole.pop("designs")[0] | whole if len(self.designs) == 1 else whole
