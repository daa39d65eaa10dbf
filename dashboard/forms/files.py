"""Choosing a file, and saying how to read it."""

from collections.abc import Sequence
from io import BytesIO
from typing import IO, Any

from django import forms
from django.http import QueryDict
from django.utils import timezone

from dashboard.forms.base import Form, Section

# No heading starts with a space, since the reader strips them.
_NO_COLUMN = " none"
_OUTCOME_COLUMNS = {
    "outcome": "Outcome",
    "subject": "Subject",
    "allocation": "Allocation's id",
    "arm": "Arm",
    "status": "Status",
    "date": "Date observed",
}


class UploadForm(Form):
    file = forms.FileField(
        label="File",
        help_text="CSV, TSV or an Excel workbook (.xlsx).",
        required=False,
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx"}),
    )
    pasted = forms.CharField(
        label="Or paste the cells, with their headings",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 5}),
    )

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["file"]) == bool(
            self.cleaned_data["pasted"].strip()
        ):
            self.add_error("file", "Either choose a file or paste cells.")

    def contents(self) -> IO[bytes]:
        file = self.cleaned_data["file"]
        return file.file if file else BytesIO(self.cleaned_data["pasted"].encode())


class ReadingForm(Form):
    token = None  # type: ignore[assignment]
    decimal = forms.ChoiceField(
        label="Decimal mark",
        choices=[("", "Work it out"), (".", "Point, as in 1.5"), (",", "Comma, as in 1,5")],
        required=False,
    )
    sheet = forms.CharField(label="Sheet of the workbook", required=False)

    def choices(self) -> dict[str, Any]:
        given = self.given(*self.fields)
        return {name: "" if value == _NO_COLUMN else value for name, value in given.items()}


class ArmReadingForm(ReadingForm):
    field_order = ["key_column"]

    key_column = forms.CharField(
        label="Heading of the arms' names", help_text="Left empty, it is matched.", required=False
    )


class OutcomeReadingForm(ReadingForm):
    date_order = forms.ChoiceField(
        label="Dates",
        choices=[("", "Work it out"), ("dmy", "Day first"), ("mdy", "Month first")],
        required=False,
    )
    timezone = forms.CharField(label="Time zone of the dates", required=False)

    def __init__(self, data: QueryDict, may_add_arms: bool, has_arms: bool) -> None:
        super().__init__({"timezone": timezone.get_current_timezone_name()} | data.dict())
        self.roles = [role for role in _OUTCOME_COLUMNS if has_arms or role != "arm"]
        for role in self.roles:
            self.fields[f"{role}_column"] = forms.CharField(
                label=_OUTCOME_COLUMNS[role], required=False, strip=False, widget=forms.Select
            )
        self.offer([], {})
        if may_add_arms and has_arms:
            label = "Make an arm of each new name"
            self.fields["add_arms"] = forms.BooleanField(label=label, required=False)

    def offer(self, headings: Sequence[str], matched: dict[str, str]) -> None:
        """The file's headings are known only once it has been read with the other choices."""
        for role in self.roles:
            name = f"{role}_column"
            found = f"{matched[role]} (matched)" if role in matched else "None matched"
            self.fields[name].widget.choices = [
                ("", "Match it for me" if self.data.get(name) else found),
                *((heading, heading) for heading in headings if heading),
                (_NO_COLUMN, "No such column"),
            ]

    def sections(self) -> list[Section]:
        columns = [f"{role}_column" for role in self.roles]
        finer = ["decimal", "date_order", "timezone", "sheet"]
        return [
            self.section("", columns + ["add_arms"] * ("add_arms" in self.fields)),
            self.section("Numbers, dates and sheets", finer, folded=True),
        ]
