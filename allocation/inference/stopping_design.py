"""The `stopping` setting of a design. `allocation.inference.stopping` carries it out."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from allocation.fields import Positive, PositiveCount, Strict, refuse

if TYPE_CHECKING:
    from allocation.design import Design

MOST_EQUIVALENT_ARMS = 100  # every pair is compared at each look

Chance = Annotated[float, Field(gt=0, lt=1)]
Confidence = Annotated[float, Field(ge=0.5, le=0.999999)]


class BestRule(Strict):
    """Stop when one arm is the best."""

    probability: Chance | None = Field(
        default=None,
        title="Cut-off",
        description="The chance of being best that an arm must reach; calibrate it by simulation. "
        "Left out, the confidence sequences must show the arm to be ahead of every other.",
    )


class EquivalenceRule(Strict):
    """Stop when the confidence sequences show that no two arms differ by more than a margin."""

    margin: Positive = Field(description="The largest difference in means that does not matter.")


class DropRule(Strict):
    """Retire an arm that is losing. The control is never dropped."""

    probability: Annotated[float, Field(gt=0, lt=0.5)] | None = Field(
        default=None,
        title="Cut-off",
        description="An arm is dropped when its chance of being best is below this. "
        "Left out, the confidence sequences must show it to be behind the leader.",
    )


class Stopping(Strict):
    """When a trial has seen enough."""

    best: BestRule | None = Field(default=None, description="Stop when one arm is the best.")
    equivalent: EquivalenceRule | None = Field(
        default=None, description="Stop when the arms are equivalent."
    )
    drop: DropRule | None = Field(default=None, description="Retire arms that are losing.")
    act: bool = Field(
        default=False, description="Finish the trial and retire arms, instead of advising it."
    )
    after: PositiveCount = Field(default=20, description="Outcomes before the first look.")
    every: PositiveCount = Field(default=10, description="Outcomes between looks.")
    confidence: Confidence = Field(
        default=0.95, description="Of the rules that go by the confidence sequences."
    )

    def looks(self, outcomes: int) -> int:
        """How many looks have fallen due by that many counted outcomes."""
        return max((outcomes - self.after) // self.every + 1, 0)

    def check(self, design: "Design") -> None:
        if reason := why_no_means(design):
            raise refuse("stopping", f"{reason} Remove this.")
        if not (self.best or self.equivalent or self.drop):
            raise refuse("stopping", 'Give "best", "equivalent" or "drop", or remove this.')
        if self.equivalent and len(design.arms) > MOST_EQUIVALENT_ARMS:
            message = f"This rule takes {MOST_EQUIVALENT_ARMS} arms at most."
            raise refuse("stopping.equivalent", message, "limit")
        for name in ("best", "equivalent", "drop"):
            rule = getattr(self, name)
            by_sequences = rule and getattr(rule, "probability", None) is None
            if by_sequences and (reason := why_no_sequences(design)):
                raise refuse(f"stopping.{name}", reason)


def why_no_means(design: "Design") -> str | None:
    if design.outcome.type == "staged":
        return "Staged projects move by known probabilities, so there are no means to compare."
    if design.space:
        return "Combinations are bred, not randomised over arms, so there are no arms to compare."
    return None


def why_no_sequences(design: "Design") -> str | None:
    outcome = design.outcome
    unbounded = outcome.type == "numeric" and None in (outcome.min, outcome.max)
    if unbounded and not (outcome.sd or design.space):
        return (
            "No confidence sequence is valid for numeric outcomes of unknown range and spread: a "
            "rare extreme one could move the mean anywhere. Give the outcome a min and a max, or "
            "its known sd."
        )
    return why_no_means(design)
