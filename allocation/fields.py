"""The building blocks of every validated model, and errors in the words that users typed."""

import re
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails, PydanticCustomError

LARGEST = 1e100  # the squares of outcomes, summed, must stay finite
MOST_OUTCOMES = 10**12

Kind = Literal["unknown_field", "limit", "invalid"]


class Strict(BaseModel):
    """Refuses unknown fields, NaN and silent coercion; cannot be changed once made."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


def refuse(field: str, message: str, kind: Kind = "invalid") -> PydanticCustomError:
    """The error for a validator to raise about `field`, a path below the thing it validates."""
    return PydanticCustomError("refused", "{why}", {"field": field, "kind": kind, "why": message})


def _without(characters: str, message: str) -> AfterValidator:
    pattern = re.compile(f"[{characters}\ud800-\udfff]")

    def check(text: str) -> str:
        if pattern.search(text):
            raise refuse("", message)
        return text

    return AfterValidator(check)


def _within_range(number: float) -> float:
    if abs(number) > LARGEST:
        raise refuse("", "Numbers are limited to ±1e100. Use a larger unit.", "limit")
    return number


Key = Annotated[
    str,
    Field(min_length=1, max_length=200),
    _without("\x00-\x1f\x7f-\x9f", "Remove the control characters, such as tabs and line breaks."),
]
Text = Annotated[str, Field(max_length=2000), _without("\x00", "Remove the NUL character.")]
Number = Annotated[float, AfterValidator(_within_range)]
Positive = Annotated[float, Field(gt=0), AfterValidator(_within_range)]
Probability = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, le=MOST_OUTCOMES)]
PositiveCount = Annotated[int, Field(ge=1, le=MOST_OUTCOMES)]


class Fault(NamedTuple):
    field: str
    message: str
    kind: Kind


_KINDS: dict[str, Kind] = {
    "extra_forbidden": "unknown_field",
    "string_too_long": "limit",
    "too_long": "limit",
}
_TAGGED_UNIONS = {"policy", "forgetting"}
_UNION_MEMBER = re.compile(r"bool|int|float|str|constrained-\w+|[\w-]*\[.*\]")


def faults(error: ValidationError) -> list[Fault]:
    """One fault for each field that was refused, named like `arms[2].prior.alpha`."""
    found: dict[str, Fault] = {}
    for details in error.errors(include_url=False, include_input=False):
        fault = _fault(details)
        found.setdefault(fault.field, fault)
    return list(found.values())


def _fault(details: ErrorDetails) -> Fault:
    context, path, problem = details.get("ctx", {}), _path(details), details["type"]
    if problem == "refused":
        return Fault(f"{path}.{context['field']}".strip("."), context["why"], context["kind"])
    if problem in ("union_tag_invalid", "union_tag_not_found"):
        tag, choices = context["discriminator"].strip("'"), context.get("expected_tags")
        message = f"Choose one of {choices}." if choices else "Field required"
        return Fault(f"{path}.{tag}".strip("."), message, "invalid")
    message = {
        "extra_forbidden": "There is no such field here. Check its spelling, or remove it.",
        "model_type": "Input should be a JSON object",
        "model_attributes_type": "Input should be a JSON object",
    }.get(problem, details["msg"].removeprefix("Value error, "))
    return Fault(path, message, _KINDS.get(problem, "invalid"))


def _path(details: ErrorDetails) -> str:
    """Pydantic's location, less the steps that only say which member of a union it tried."""
    path, location = "", details["loc"]
    for place, step in enumerate(location):
        typed_by_user = details["type"] == "extra_forbidden" and place == len(location) - 1
        is_tag = place > 0 and location[place - 1] in _TAGGED_UNIONS
        if isinstance(step, int):
            path += f"[{step}]"
        elif typed_by_user or not (is_tag or _UNION_MEMBER.fullmatch(step)):
            path += f".{step}"
    return path.removeprefix(".")
