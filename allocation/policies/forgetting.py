"""The `forgetting` setting, for arms that drift. `allocation.recall` carries it out."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from allocation.fields import Count, Positive, PositiveCount, Probability, Strict
from allocation.policies.contract import Policy, Recall
from allocation.records import BLOCKS, CHANGES, EXPONENTIAL, WALK, WINDOW

if TYPE_CHECKING:
    from allocation.design import Design

RingSize = Annotated[int, Field(ge=1, le=1000)]
Weight = Annotated[float, Field(gt=0, le=1)]


class Window(Strict):
    """Use only each arm's latest outcomes."""

    mode: Literal["window"] = Field(description="Each arm's last outcomes.")
    size: RingSize = Field(default=50, description="How many outcomes each arm keeps.")

    def recall(self) -> Recall:
        return Recall(WINDOW, self.size, ring=self.size)


class Blocks(Strict):
    """Group each arm's outcomes into blocks, and let older blocks count for less."""

    mode: Literal["blocks"] = Field(description="Weighted block means.")
    size: PositiveCount = Field(default=10, description="Outcomes in a block.")
    weight: Weight = Field(default=0.7, description="A block's weight relative to the next one.")

    def recall(self) -> Recall:
        return Recall(BLOCKS, self.size, self.weight)


class Exponential(Strict):
    """Fade every arm's results with each outcome in the trial, so an idle arm grows uncertain."""

    mode: Literal["exponential"] = Field(description="Exponential weights on the trial's clock.")
    weight: Weight = Field(default=0.99, description="What is left of a weight after one outcome.")

    def recall(self) -> Recall:
        return Recall(EXPONENTIAL, recall_weight=self.weight)


class RandomWalk(Strict):
    """Suppose that every true mean wanders, so an idle arm grows uncertain, ever more slowly."""

    mode: Literal["random_walk"] = Field(description="Weights from a Kalman filter.")
    step: Weight = Field(
        default=0.02,
        description="How far a true mean typically moves for each outcome in the trial, "
        "as a share of the outcomes' standard deviation.",
    )

    def recall(self) -> Recall:
        return Recall(WALK, walk_variance=self.step**2)


class ChangeDetection(Strict):
    """Drop an arm's old results when it has shifted, and explore more for a while."""

    mode: Literal["change_detection"] = Field(description="Forget only when an arm has shifted.")
    threshold: Positive = Field(
        default=8, description="The log likelihood ratio that counts as a shift. Lower is jumpier."
    )
    size: Annotated[RingSize, Field(ge=3)] = Field(
        default=100, description="How many of an arm's outcomes back to look for the shift."
    )
    explore: Probability = Field(
        default=0.2, description="The share of allocations spread evenly after a shift."
    )
    explore_for: Count = Field(default=50, description="How many outcomes that lasts.")

    def recall(self) -> Recall:
        return Recall(CHANGES, 0, 1.0, self.size, self.threshold, self.explore_for, self.explore)


Forgetting = Annotated[
    Window | Blocks | Exponential | RandomWalk | ChangeDetection, Field(discriminator="mode")
]


class ForgetfulPolicy(Policy):
    """A policy that reads only the arms' evidence, and so can forget at no cost of its own."""

    forgetting: Forgetting | None = Field(
        default=None, description="How old outcomes lose weight, for arms that drift."
    )

    def recall(self, design: "Design") -> Recall:
        return self.forgetting.recall() if self.forgetting else Recall()
