"""What a simulation supposes about the world, and how long it runs."""

import math
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from allocation.fields import Number, Probability, Strict, refuse

MAX_BATCH = 10_000
MAX_DELAY = 1_000_000


class ScenarioError(ValueError):
    """A scenario that does not fit its designs."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(f"{field}: {message}")
        self.field, self.message = field, message


def _rising(ends: list[float]) -> list[float]:
    if ends[0] > ends[1]:
        raise refuse("", "Give the lower end first.")
    return ends


Spread = Annotated[Number, Field(ge=0)]
Range = Annotated[list[Number], Field(min_length=2, max_length=2), AfterValidator(_rising)]


class Drift(Strict):
    """How the arms change during a run."""

    rate: Probability = Field(description="Each arm's chance of changing at each step.")
    mean: Range = Field(description="A change moves the mean by a uniform amount in this range.")
    sd: Range = Field(
        default=[0.0, 0.0], description="It moves the sd by a uniform amount in this range."
    )
    min_sd: Spread = Field(default=0.1, description="A change never lowers the sd below this.")


class Scenario(Strict):
    """The world that designs are tried in."""

    means: list[Number] | Literal["random"] | None = Field(
        default=None, description='Each arm\'s true mean, or "random" for new ones in each run.'
    )
    mean_range: Range | None = Field(
        default=None, description="Draw random means evenly from this range."
    )
    sd: list[Spread] | Spread | None = Field(
        default=None, description="The true sd of numeric outcomes, for all arms or for each."
    )
    noise: Literal["normal", "skewed", "heavy_tailed"] = Field(
        default="normal", description="The shape of numeric outcomes around their mean."
    )
    drift: Drift | None = Field(default=None, description="How the arms change during a run.")
    steps: int | None = Field(
        default=None,
        ge=1,
        description="Allocations in a run. The default is the horizon.",
    )
    batch: int = Field(
        default=1, ge=1, le=MAX_BATCH, description="Outcomes arrive after each batch of this size."
    )
    delay: int = Field(
        default=0,
        ge=0,
        le=MAX_DELAY,
        description="Further allocations made before an outcome is ready.",
    )
    lost: Probability = Field(default=0.0, description="The chance that an outcome never comes.")
    runs: int = Field(default=1000, ge=1, description="How many times the trial is run.")
    seed: int = Field(default=0, ge=0, lt=2**64, description="The same seed gives the same result.")
    inference: bool = Field(
        default=False, description="Also find type I error, power, bias, coverage and sample size."
    )
    calibrate: Annotated[float, Field(gt=0, lt=0.5)] | None = Field(
        default=None, description="Also find the best-arm cut-off that has this type I error."
    )

    @property
    def passes(self) -> int:
        """How many times over each design's runs are made."""
        return 4 if self.calibrate else 3 if self.inference else 1

    @model_validator(mode="after")
    def _enough_runs_to_calibrate(self) -> Self:
        if self.calibrate and self.calibrate * self.runs < 10:
            raise refuse(
                "runs", f"To calibrate this, make {math.ceil(10 / self.calibrate):,} or more."
            )
        return self

    @model_validator(mode="after")
    def _one_source_of_means(self) -> Self:
        if self.mean_range is not None and isinstance(self.means, list):
            raise refuse("mean_range", "This is for random means. Leave out either it or them.")
        return self
