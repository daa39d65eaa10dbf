"""What a person can say about a file to be read or written."""

from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from allocation.design import Key, Strict, Text
from trials.files.options import Options


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError('There is no such time zone. Give one like "Europe/Paris".') from None
    return name


def _heading_of(what: str) -> Any:
    return Field(None, description=f"The heading of {what}. Matched if left out; none if empty.")


class _Reading(Strict):
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, if the file leaves a doubt."
    )
    sheet: Key | None = Field(None, description="The sheet, if a workbook has several tables.")

    def columns(self) -> dict[str, str | None]:
        return {name.removesuffix("_column"): to for name, to in self if name.endswith("_column")}

    def options(self) -> Options:
        return Options(decimal=self.decimal, sheet=self.sheet)


class ArmChoices(_Reading):
    """How to read a file of arms."""

    key_column: Text | None = _heading_of("the arms' keys")


class OutcomeChoices(_Reading):
    """How to read a file of outcomes."""

    allocation_column: Text | None = _heading_of("the allocations' ids")
    subject_column: Text | None = _heading_of("the subjects")
    arm_column: Text | None = _heading_of("the arms")
    outcome_column: Text | None = _heading_of("the outcomes")
    status_column: Text | None = _heading_of("the statuses")
    date_column: Text | None = _heading_of("the dates of observation")
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="Day or month first, if the file leaves a doubt."
    )
    timezone: Annotated[Key, AfterValidator(_known_zone)] = Field(
        "UTC", description="The time zone of dates that name none, such as Europe/Paris."
    )
    add_arms: bool = Field(
        False, strict=False, description="Admins only: make an arm of each name that is not one."
    )

    def options(self) -> Options:
        return Options(self.decimal, self.date_order, self.sheet, ZoneInfo(self.timezone))


class ExportChoices(Strict):
    """Which export to write."""

    format: Literal["csv", "jsonl"] = Field("csv", description="CSV, or JSON Lines.")


class SheetChoices(Strict):
    """Which bench sheet to write."""

    format: Literal["csv", "xlsx"] = Field("csv", description="CSV, or a workbook.")
    batch: Key | None = Field(
        None, description="The id of any allocation in the batch. Every batch, if left out."
    )
