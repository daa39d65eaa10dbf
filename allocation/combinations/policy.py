"""The `genetic` policy's settings. `allocation.combinations.breeding` does its work."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from allocation.combinations.factors import Combination
from allocation.compiled import kernel
from allocation.fields import Probability, refuse
from allocation.indices.tiles import Tiles
from allocation.limits import OK
from allocation.policies.contract import Policy, Rule
from allocation.records import Arms, Floats, Trial

if TYPE_CHECKING:
    from allocation.design import Design

MOST_MEMBERS = 2_000


@kernel
def _all_to_the_one_arm(trial: Trial, arms: Arms, constants: Floats, tiles: Tiles, n: int) -> int:
    arms[0].places += n
    return OK


class Genetic(Policy):
    """Breeds each generation of combinations from the scores of the earlier ones."""

    name: Literal["genetic"] = Field(default="genetic", description="For trials of combinations.")
    population: int = Field(
        default=24, ge=2, le=MOST_MEMBERS, description="The members of a generation."
    )
    repeats: bool = Field(
        default=True, description="Whether a combination may be handed out more than once."
    )
    method: Literal["guided", "classic"] = Field(
        default="guided",
        description="Guided breeds many candidates and hands out those that a model rates most "
        "promising. Classic hands out children of parents drawn in proportion to their scores.",
    )
    crossover: Probability = Field(
        default=0.7, description="The chance that a child has two parents."
    )
    crossing: Literal["uniform", "one_point"] = Field(
        default="uniform",
        description="Whether a child takes each gene from either parent, or is cut in one place.",
    )
    mutation: Probability | None = Field(
        default=None,
        description="The chance that a gene changes. Left out, it is 0.05 for the classic method, "
        "and about one gene in a candidate for the guided one.",
    )
    start: list[Combination] | None = Field(
        default=None,
        max_length=MOST_MEMBERS,
        description="Combinations to hand out first, in the first generation.",
    )

    def plan(self, design: "Design") -> Rule:
        return _all_to_the_one_arm

    def check(self, design: "Design") -> None:
        if design.space is None:
            raise refuse("policy.name", '"genetic" needs factors or a schedule in place of arms.')
        if len(self.start or ()) > self.population:
            raise refuse("policy.start", f"A generation has only {self.population} members.")
        for at, combination in enumerate(self.start or ()):
            try:
                design.space.read_allowed(combination)
            except ValueError as error:
                raise refuse(f"policy.start[{at}]", str(error)) from None
