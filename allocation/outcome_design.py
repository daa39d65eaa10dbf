"""What a trial measures."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from allocation.fields import LARGEST, Number, Positive, Strict, refuse

TEN_YEARS = 10 * 366 * 86_400
OUT_OF_RANGE = "An outcome is a finite number within ±1e100."


class OutcomeDesign(Strict):
    """The kind of outcome, and which direction is better."""

    type: Literal["binary", "numeric", "staged"] = Field(
        default="binary", description="Yes or no, any number, or a project's next stage."
    )
    goal: Literal["maximize", "minimize"] = Field(
        default="maximize", description="Whether higher or lower outcomes are better."
    )
    sd: Positive | None = Field(
        default=None,
        title="Known standard deviation",
        description="How much one arm's numeric outcomes vary. Left out, it is learned.",
    )
    min: Number | None = Field(default=None, description="The lowest possible numeric outcome.")
    max: Number | None = Field(default=None, description="The highest possible numeric outcome.")

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        for name in ("sd", "min", "max"):
            if self.type != "numeric" and getattr(self, name) is not None:
                raise refuse(name, f'Only numeric outcomes have "{name}". Set type to "numeric".')
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise refuse("max", "max must be above min.")
        if self.type == "staged" and self.goal == "minimize":
            raise refuse("goal", "Projects maximize reward. Give costs as negative rewards.")
        return self

    def read(self, value: object) -> float:
        """A binary or numeric outcome as it is stored, or a ValueError for people."""
        if self.type == "binary":
            if isinstance(value, int | float) and value in (0, 1):
                return float(value == 1)
            raise ValueError("A binary outcome is 0, 1, true or false.")
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise ValueError("A numeric outcome is a number, without quotes.")
        if not abs(value) <= LARGEST:
            raise ValueError(OUT_OF_RANGE)
        if self.min is not None and value < self.min:
            raise ValueError(f"{value} is below this trial's min of {self.min:.15g}.")
        if self.max is not None and value > self.max:
            raise ValueError(f"{value} is above this trial's max of {self.max:.15g}.")
        return value + 0.0


class Silence(Strict):
    """What becomes of an allocation whose outcome is never reported."""

    window: Annotated[float, Field(gt=0, le=TEN_YEARS)] = Field(
        description="Seconds to wait for an outcome."
    )
    means: Literal["missing"] | bool | Number = Field(
        default="missing", description='"missing", or the outcome that silence stands for.'
    )
