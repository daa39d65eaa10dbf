"""One option in a trial, and what is known of it beforehand."""

import json
import math
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from allocation.fields import (
    MOST_OUTCOMES,
    Count,
    Key,
    Number,
    Positive,
    Probability,
    Strict,
    Text,
    refuse,
)

END = "end"
ENDED = -1
MOST_STAGES = 2000
PAYLOAD_BYTES = 16 * 1024

Effort = Annotated[float, Field(ge=1e-9, le=1e15)]
PseudoCount = Annotated[float, Field(ge=1e-6, le=MOST_OUTCOMES)]


class Prior(Strict):
    """Belief about an arm's true mean: alpha and beta if binary, mean and sd if numeric."""

    alpha: PseudoCount | None = Field(default=None, description="Imagined outcomes of 1.")
    beta: PseudoCount | None = Field(default=None, description="Imagined outcomes of 0.")
    mean: Number | None = Field(default=None, description="The best guess at the true mean.")
    sd: Positive | None = Field(
        default=None, title="Standard deviation", description="How far off that guess may be."
    )


class History(Strict):
    """Earlier results: successes and failures if binary; count, mean and sd if numeric."""

    successes: Count | None = Field(default=None, description="Earlier outcomes of 1.")
    failures: Count | None = Field(default=None, description="Earlier outcomes of 0.")
    count: Count | None = Field(default=None, description="How many earlier numeric outcomes.")
    mean: Number | None = Field(default=None, description="Their mean.")
    sd: Annotated[Number, Field(ge=0)] | None = Field(
        default=None,
        title="Standard deviation",
        description="Their sample standard deviation. Needed when there are two or more.",
    )


class Stage(Strict):
    """One step of a project."""

    key: Key = Field(description="The stage's name, unique in its project.")
    reward: Number = Field(default=0, description="Paid when it starts. A cost is negative.")
    effort: Effort = Field(default=1, description="The time or money that it takes.")
    next: dict[Key, Probability] = Field(
        default_factory=dict,
        description="The probability of each next stage. What is left over ends the project.",
    )

    @cached_property
    def end_probability(self) -> float:
        # 0.7 + 0.2 + 0.1 is meant as 1.
        return round(1 - math.fsum(self.next.values()), 12) + 0.0


def _storable(payload: Any) -> Any:
    try:
        text = json.dumps(payload, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
        size = len(text.encode())
    except (TypeError, ValueError, RecursionError):
        raise refuse("", "A payload is JSON, with finite numbers and valid Unicode.") from None
    if size > PAYLOAD_BYTES:
        raise refuse("", f"A payload is limited to 16 KB; this has {size:,} bytes.", "limit")
    if "\\u0000" in text.replace("\\\\", ""):
        raise refuse("", "Remove the NUL character.")
    return payload


class ArmDesign(Strict):
    """One option: a compound, treatment, restaurant, variant or project."""

    key: Key = Field(description="The arm's name in requests and answers, unique in its trial.")
    label: Text = Field(default="", description="A name for people.")
    payload: Annotated[Any, AfterValidator(_storable)] = Field(
        default=None, description="Any JSON, up to 16 KB, handed back with each allocation."
    )
    prior: Prior | None = Field(default=None, description="Belief before any outcome.")
    history: History | None = Field(default=None, description="Results from before the trial.")
    effort: Effort = Field(default=1, description="What one allocation takes from the budget.")
    known_value: Number | None = Field(
        default=None, description="Makes this a sure thing, whose true mean is this value."
    )
    capacity: Count | None = Field(default=None, description="The most allocations it can take.")
    stages: Annotated[list[Stage], Field(min_length=1, max_length=MOST_STAGES)] | None = Field(
        default=None, description="A staged project's steps. It starts in the first."
    )
    control: bool = Field(default=False, description="The arm that the others are compared with.")
    retired: bool = Field(default=False, description="A retired arm gets no new allocations.")

    @cached_property
    def stage_numbers(self) -> dict[str, int]:
        return {END: ENDED} | {stage.key: n for n, stage in enumerate(self.stages or ())}

    def check_move(self, stage: int, following: int) -> None:
        """Raise ValueError unless the project can go from one numbered stage to the other."""
        if self.stages is None:
            return
        if stage == ENDED:
            raise ValueError(f'"{self.key}" has ended. Correct the outcome that ended it first.')
        present = self.stages[stage]
        chances = present.next | {END: present.end_probability}
        possible = [key for key, chance in chances.items() if chance > 0]
        if following not in [self.stage_numbers[key] for key in possible]:
            choices = ", ".join(f'"{key}"' for key in possible[:20])
            raise ValueError(f'"{self.key}" is at "{present.key}", which leads only to {choices}.')

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for name in ("prior", "history", "stages"):
            if self.known_value is not None and getattr(self, name) is not None:
                raise refuse(name, f"An arm with a known_value has no {name}. Remove one of them.")
        if self.stages and self.effort != 1:
            raise refuse("effort", "Give a project's effort stage by stage.")
        for number, stage in enumerate(self.stages or ()):
            self._check_stage(number, stage)
        return self

    def _check_stage(self, number: int, stage: Stage) -> None:
        field = f"stages[{number}]"
        if stage.key == END:
            raise refuse(f"{field}.key", '"end" means that a project is over. Use another key.')
        if self.stage_numbers[stage.key] != number:
            raise refuse(f"{field}.key", f'Two stages have the key "{stage.key}".')
        for key in stage.next:
            if key == END:
                raise refuse(f"{field}.next.end", "Leave it out: what is left over ends a project.")
            if key not in self.stage_numbers:
                raise refuse(f"{field}.next.{key}", f'This project has no stage "{key}".')
        if stage.end_probability < 0:
            total = f"{1 - stage.end_probability:.12g}"
            message = f'The probabilities after "{stage.key}" add up to {total}, which is over 1.'
            raise refuse(f"{field}.next", message)
