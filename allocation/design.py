"""A trial's design: validated once here, for the API, the forms and the simulator."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from allocation.arm_design import END, ENDED, ArmDesign, History, Prior, Stage
from allocation.combinations import declaration
from allocation.combinations.codes import genes_of
from allocation.combinations.factors import Combination, Factors, Forbidden, Schedule
from allocation.combinations.space import Space
from allocation.fields import (
    Count,
    Fault,
    Key,
    Positive,
    PositiveCount,
    Probability,
    Strict,
    Text,
    faults,
    refuse,
)
from allocation.guard_design import MOST_STRATA, check_guard_rails
from allocation.inference.stopping_design import Stopping
from allocation.outcome_design import OutcomeDesign, Silence
from allocation.policies.registry import AnyPolicy

__all__ = [
    "ArmDesign",
    "Design",
    "Fault",
    "History",
    "Key",
    "OutcomeDesign",
    "Prior",
    "Silence",
    "Stage",
    "Strict",
    "Text",
    "TrialDesign",
    "faults",
]

MOST_ARMS = MOST_IN_A_BLOCK = 10_000

_FIELDS = {
    ("binary", "prior"): ("alpha", "beta"),
    ("binary", "history"): ("successes", "failures"),
    ("numeric", "prior"): ("mean", "sd"),
    ("numeric", "history"): ("count", "mean", "sd"),
}


class Design(Strict):
    """Everything that decides how a trial allocates."""

    outcome: OutcomeDesign = Field(default=OutcomeDesign(), description="What is measured.")
    policy: AnyPolicy = Field(
        default={"name": "gittins"}, validate_default=True, description="The rule that decides."
    )
    horizon: PositiveCount | None = Field(
        default=None, description="The number of allocations at which enrolment closes."
    )
    budget: Positive | None = Field(
        default=None, description="The total effort that allocations may use."
    )
    burn_in: Count | None = Field(
        default=None,
        title="Burn-in",
        description="How many allocations are shared evenly, in permuted blocks, before the "
        "policy takes over.",
    )
    random_block_sizes: bool = Field(
        default=False,
        description="Vary the length of permuted blocks, so that their ends cannot be foreseen.",
    )
    block_size: Annotated[int, Field(ge=1, le=MOST_IN_A_BLOCK)] | None = Field(
        default=None, description="The probabilities are updated once in this many allocations."
    )
    control_share: Annotated[float, Field(gt=0, lt=1)] | None = Field(
        default=None, description="The control's fixed probability. The other arms share the rest."
    )
    min_probability: Probability | None = Field(
        default=None,
        title="Least probability",
        description="A floor under each eligible arm's probability, after the burn-in.",
    )
    max_probability: Annotated[float, Field(gt=0, le=1)] | None = Field(
        default=None,
        title="Greatest probability",
        description="A cap on each arm's probability, after the burn-in.",
    )
    strata: Annotated[list[Key], Field(min_length=1, max_length=MOST_STRATA)] | None = Field(
        default=None,
        description="Groups, such as sites, that each have permuted blocks of their own. "
        "Every request must then name one as its stratum.",
    )
    stopping: Stopping | None = Field(
        default=None, description="Rules for stopping early and for dropping arms."
    )
    silence: Silence | None = Field(default=None, description="When no outcome is reported.")
    factors: Factors | None = Field(
        default=None, description="In place of arms: each factor's levels, to be combined."
    )
    schedule: Schedule | None = Field(
        default=None, description="In place of arms: slots, each to be given to one activity."
    )
    fixed: Combination | None = Field(
        default=None, description="Factors or slots that always have the level given here."
    )
    forbidden: Forbidden | None = Field(
        default=None, description="Levels, or pairs of levels, that no combination may have."
    )
    arms: list[ArmDesign] = Field(
        default=[],
        validate_default=True,
        min_length=1,
        max_length=MOST_ARMS,
        description="The options to choose among, unless there are factors or a schedule.",
    )

    @cached_property
    def space(self) -> Space | None:
        """The combinations that are allowed, in a trial of combinations."""
        return declaration.space_of(self)

    def read_value(self, arm: int | None, value: object) -> float:
        """An outcome as posted, turned into the number that is stored; or a ValueError."""
        if self.space:
            value = declaration.whole_score(self.space, value)
        if self.outcome.type != "staged":
            return self.outcome.read(value)
        if arm is None:
            raise ValueError("A staged outcome belongs to one project. Say which.")
        project = self.arms[arm]
        if project.stages is None and value != END:
            raise ValueError(f'"{project.key}" has no stages, so its outcome is "end".')
        if not isinstance(value, str) or value not in project.stage_numbers:
            raise ValueError(f'The outcome is the key of a stage of "{project.key}", or "end".')
        return float(project.stage_numbers[value])

    def payload(self, arm: int, combination: str | None = None) -> Any:
        """What an allocation hands over: its arm's payload, or its levels by factor."""
        if combination and self.space:
            return self.space.show(genes_of(combination))
        return self.arms[arm].payload

    def show_value(self, arm: int, value: float) -> int | float | str:
        """The inverse of `read_value`."""
        if self.outcome.type == "staged":
            stages = self.arms[arm].stages
            return stages[int(value)].key if stages and value != ENDED else END
        return int(value) if self.outcome.type == "binary" else float(value)

    @model_validator(mode="before")
    @classmethod
    def _suit_combinations(cls, data: Any) -> Any:
        return declaration.with_defaults(data)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        declaration.check_combinations(self)
        keys = set()
        for number, arm in enumerate(self.arms):
            if arm.key in keys:
                raise refuse(f"arms[{number}].key", f'Two arms have the key "{arm.key}".')
            keys.add(arm.key)
            _check_arm(f"arms[{number}]", arm, self.outcome)
        if self.silence and self.silence.means != "missing":
            _check_silence(self.silence, self.outcome)
        if self.outcome.type == "staged" and self.policy.name != "gittins":
            raise refuse("policy.name", 'Staged projects are decided by "gittins" only.')
        self.policy.check(self)
        check_guard_rails(self)
        if self.stopping:
            self.stopping.check(self)
        return self


class TrialDesign(Design):
    """The body that creates a trial."""

    slug: Annotated[str, Field(max_length=64, pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")] | None = (
        Field(default=None, description="The trial's name in addresses: letters, digits, - and _.")
    )
    name: Text = Field(default="", description="A name for people.")
    status: Literal["running", "draft"] = Field(
        default="running", description="A draft allocates nothing until it is started."
    )


def _check_silence(silence: Silence, outcome: OutcomeDesign) -> None:
    if outcome.type == "staged":
        raise refuse("silence.means", 'For staged projects, silence can only mean "missing".')
    try:
        outcome.read(silence.means)
    except ValueError as error:
        raise refuse("silence.means", str(error)) from None


def _check_arm(field: str, arm: ArmDesign, outcome: OutcomeDesign) -> None:
    if outcome.type != "staged" and arm.stages:
        raise refuse(f"{field}.stages", 'An arm has stages only if outcome.type is "staged".')
    if outcome.type == "staged" and not arm.stages and arm.known_value is None:
        raise refuse(f"{field}.stages", "In a staged trial an arm needs stages or a known_value.")
    for name, part in (("prior", arm.prior), ("history", arm.history)):
        if part is not None:
            _check_fields(field, name, part, outcome.type)
    low, high = (0, 1) if outcome.type == "binary" else (outcome.min, outcome.max)
    means = {
        "known_value": arm.known_value,
        "prior.mean": arm.prior.mean if arm.prior else None,
        "history.mean": arm.history.mean if arm.history else None,
    }
    for name, mean in means.items():
        if mean is not None and low is not None and mean < low:
            raise refuse(f"{field}.{name}", f"No outcome is below {low:.15g}, so this cannot be.")
        if mean is not None and high is not None and mean > high:
            raise refuse(f"{field}.{name}", f"No outcome is above {high:.15g}, so this cannot be.")


def _check_fields(field: str, name: str, part: Prior | History, kind: str) -> None:
    wanted = _FIELDS.get((kind, name))
    if wanted is None:
        raise refuse(f"{field}.{name}", f"A staged project has no {name}. Remove it.")
    given = [key for key, value in part if value is not None]
    needed = wanted
    if isinstance(part, History) and (kind == "binary" or part.count in (0, 1)):
        needed = ("count", "mean") if part.count == 1 else ()
    wrong = [key for key in given if key not in wanted] + [k for k in needed if k not in given]
    if wrong:
        message = f"The {name} of a {kind} outcome is given by: {', '.join(wanted)}."
        raise refuse(f"{field}.{name}.{wrong[0]}", message)
