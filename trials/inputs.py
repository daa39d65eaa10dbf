"""What callers send to the services. A trial's design is declared in `allocation.design`."""

from collections.abc import Iterable
from copy import copy
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    Field,
    JsonValue,
    create_model,
    model_validator,
)

from allocation.combinations.factors import Combination
from allocation.design import ArmDesign, Design, Key, Strict, Text, TrialDesign
from allocation.fields import refuse

MOST_IN_A_BATCH = 10_000


def _fits_a_batch(count: int) -> int:
    if count > MOST_IN_A_BATCH:
        raise refuse("", f"A batch holds {MOST_IN_A_BATCH:,} at most.", "limit")
    return count


def _written_out(given: object) -> object:
    # Pydantic would take 20270104 for seconds since 1970.
    if not (isinstance(given, datetime) or (isinstance(given, str) and given[4:5] == "-")):
        raise ValueError('Give a date, a time and its zone, such as "2027-01-31T14:00:00Z".')
    return given


def _in_utc(moment: datetime) -> datetime:
    """PostgreSQL takes fewer offsets than ISO 8601, and Python cannot shift the outermost years."""
    if not 1000 <= moment.year <= 2999:
        raise ValueError("The year must be from 1000 to 2999.")
    return moment.astimezone(UTC)


Subject = Annotated[Key, Field(description="Your own id for whoever or whatever gets the arm.")]
Reason = Annotated[Text, Field(description="Why. It is kept in the record.")]
Value = Annotated[
    JsonValue,
    Field(
        description='0 or 1 (or true or false); a number; the next stage\'s key, or "end"; '
        "or for a combination, a list or object with a score from 0 to 1 for each slot."
    ),
]
BatchSize = Annotated[
    int, Field(ge=1, json_schema_extra={"maximum": MOST_IN_A_BATCH}), AfterValidator(_fits_a_batch)
]
Moment = Annotated[
    AwareDatetime, Field(strict=False), BeforeValidator(_written_out), AfterValidator(_in_utc)
]


def _exactly_one(model: BaseModel, *names: str) -> None:
    if sum(getattr(model, name) is not None for name in names) != 1:
        raise refuse(names[0], f"Give exactly one of {' and '.join(names)}.")


def _optional(model: type[BaseModel], names: Iterable[str]) -> dict[str, Any]:
    """The model's fields for a PATCH, where leaving one out leaves it as it is."""
    fields = {name: copy(model.model_fields[name]) for name in names}
    for field in fields.values():
        field.default, field.default_factory, field.validate_default = None, None, False
    return {name: (field.annotation, field) for name, field in fields.items()}


class _Asking(Strict):
    eligible: Annotated[list[Key], Field(min_length=1, max_length=10_000)] | None = Field(
        None, description="The only arms that may be given. All, if left out."
    )
    stratum: Key | None = Field(
        None, description="A group, such as a site, with blocks of its own."
    )


class Ask(_Asking):
    """A request for one allocation."""

    subject: Subject | None = None
    arm: Key | None = Field(None, description="Admins only: record an allocation made by hand.")
    combination: Combination | None = Field(None, description="In place of `arm`, with factors.")
    reason: Reason = ""

    @model_validator(mode="after")
    def _by_hand_has_a_reason(self) -> Self:
        if self.is_by_hand != bool(self.reason.strip()):
            field = "reason" if self.is_by_hand else "arm"
            raise refuse(field, "An allocation made by hand takes both an arm and a reason.")
        if self.is_by_hand and self.eligible:
            raise refuse("eligible", "An allocation made by hand is not drawn. Leave this out.")
        return self

    @property
    def is_by_hand(self) -> bool:
        return self.arm is not None or self.combination is not None


class AskBatch(_Asking):
    """A request for many allocations, which are one decision."""

    subjects: Annotated[list[Key], Field(min_length=1, max_length=MOST_IN_A_BATCH)] | None = None
    count: BatchSize | None = None

    @model_validator(mode="after")
    def _sized_once(self) -> Self:
        _exactly_one(self, "subjects", "count")
        return self


class Report(Strict):
    """One outcome."""

    subject: Subject | None = None
    allocation: Key | None = Field(None, description="The allocation's id.")
    arm: Key | None = Field(None, description="Admins only: an outcome gathered elsewhere.")
    combination: Combination | None = Field(None, description="In place of `arm`, with factors.")
    value: Value = None
    status: Literal["missing"] | None = Field(None, description="In place of a value.")
    observed_at: Moment | None = Field(None, description="When it was seen, with its time zone.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.value is None) == (self.status is None):
            raise refuse("value", 'Give a value or, if there is no result, "status": "missing".')
        if not (self.subject or self.allocation or self.arm or self.combination):
            raise refuse("subject", "Say whose outcome it is, by subject, allocation or arm.")
        return self


class ReportBatch(Strict):
    """Many outcomes: all are recorded, or none."""

    outcomes: list[Report] = Field(min_length=1, max_length=MOST_IN_A_BATCH)


class Correction(Strict):
    """Another value or status for an allocation."""

    value: Value = None
    status: Literal["missing", "void"] | None = Field(None, description="In place of a value.")
    reason: Reason = Field(json_schema_extra={"pattern": r"\S"})
    whole_batch: bool = Field(False, description="Also every allocation that was made with it.")

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        _exactly_one(self, "value", "status")
        if not self.reason.strip():
            raise refuse("reason", "Say why the record is being corrected.")
        return self


class Erasure(Strict):
    """A subject whose id is to be forgotten."""

    subject: Subject


class Change(Strict):
    version: int | None = Field(None, description="The version that you changed. 409 if it is old.")
    reason: Reason = ""

    def changes(self) -> dict[str, Any]:
        given = self.model_fields_set - set(Change.model_fields)
        return {name: getattr(self, name) for name in given}


Status = Literal["draft", "running", "paused", "finished", "archived"]

TrialChange = create_model(
    "TrialChange",
    __base__=Change,
    __doc__="A new status, name or design. Each field is replaced whole; null removes a setting.",
    status=(Status, None),
    **_optional(TrialDesign, ["name", *(name for name in Design.model_fields if name != "arms")]),
)
ArmChange = create_model(
    "ArmChange",
    __base__=Change,
    __doc__="Changes to one arm. Null removes a setting.",
    **_optional(ArmDesign, (name for name in ArmDesign.model_fields if name != "key")),
)
TrialCopy = create_model(
    "TrialCopy",
    __base__=Strict,
    __doc__="A new trial with the same design. It is a draft unless you say otherwise.",
    **_optional(TrialDesign, ["slug", "name", "status"]),
)


class NewArms(Change):
    """Several more arms, in one amendment."""

    arms: list[ArmDesign] = Field(min_length=1, max_length=10_000)


class NewKey(Strict):
    """A key for a program."""

    name: Key
    role: Literal["admin", "analyst", "client"]
    trial: Key | None = Field(None, description="The slug of the only trial that it opens.")


class AllocationFilter(Strict):
    """Which allocations to list."""

    arm: Key | None = None
    subject: Key | None = None
    status: Literal["pending", "observed", "missing", "void"] | None = None
    batch: Key | None = Field(None, description="The id of any allocation in the batch.")
    generation: Annotated[int, Field(ge=0, lt=2**31, strict=False)] | None = None


class OutcomeFilter(Strict):
    """Which rows of the outcome log to list."""

    allocation: Key | None = Field(None, description="An allocation's id.")


class Preview(Strict):
    """The decision to look at."""

    count: int = Field(1, ge=1, le=MOST_IN_A_BATCH, strict=False, description="The batch's size.")
    eligible: list[Key] = Field([], description="Repeat it for each arm. All, if left out.")
    stratum: Key | None = Field(None, description="The group whose permuted block to look at.")


class Findings(Strict):
    """How much to show of what a trial of combinations has learned."""

    best: int = Field(10, ge=1, le=1_000, strict=False, description="How many combinations.")
    pairs: int = Field(20, ge=1, le=1_000, strict=False, description="How many pairs of levels.")


class SchemaPattern(Strict):
    """The levels of some factors, with the others left open."""

    pattern: Text = Field(
        min_length=1, description="Such as XAA***E*, or XPhos,*,DMF, or ligand=XPhos,solvent=DMF."
    )
