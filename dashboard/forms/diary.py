"""Scoring a plan in the diary."""

from typing import Any

from django import forms
from django.http import QueryDict

from allocation.design import Design
from dashboard.forms.base import Form, Section
from dashboard.forms.outcomes import YES_OR_NO, read_outcome
from trials.problems import invalid

_MARKS = [("", "–"), ("0", "0"), ("0.25", "¼"), ("0.5", "½"), ("0.75", "¾"), ("1", "1")]


class DiaryForm(Form):
    """One score for the whole or, in a schedule with numeric scores, one for each slot."""

    token = None  # type: ignore[assignment]

    def __init__(self, data: QueryDict | None, design: Design) -> None:
        super().__init__(data)
        assert design.space is not None
        self.design, numeric = design, design.outcome.type == "numeric"
        low, high = design.outcome.min, design.outcome.max
        fits = numeric and (low is None or low <= 0) and (high is None or high >= 1)
        self.slots = design.space.names if design.schedule and fits else []
        for at, name in enumerate(self.slots):
            self.fields[f"slot-{at}"] = forms.ChoiceField(
                label=name, choices=_MARKS, required=False
            )
        value: forms.Field = forms.ChoiceField(
            choices=YES_OR_NO, widget=forms.RadioSelect({"class": "ticks"})
        )
        if numeric:
            value = forms.CharField(widget=forms.NumberInput({"step": "any"}))
        value.label, value.required = "Or score it as a whole" if self.slots else "Score", False
        if self.slots:
            value.help_text = "Slots' scores average to 0 to 1, so use that scale if you mix them."
        self.fields["value"] = value

    def marks(self) -> list[forms.BoundField]:
        return [self[f"slot-{at}"] for at in range(len(self.slots))]

    def sections(self) -> list[Section]:
        return [self.section("", ["value"])]

    def outcome(self) -> dict[str, Any]:
        if "missing" in self.data:
            return {"status": "missing"}
        marks, whole = [self.cleaned_data[each.name] for each in self.marks()], self["value"].data
        if self.slots and any(marks) == bool(whole):
            raise invalid("value", "Score either the slots or the whole.")
        if any(marks):
            return {"value": [float(mark) if mark else None for mark in marks]}
        return {"value": read_outcome(self.design, self.cleaned_data["value"])}
