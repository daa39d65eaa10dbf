"""Entering an outcome, and correcting one."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from allocation.design import ArmDesign, Design
from dashboard.forms.base import Form, Section, cards, reason_field, show_when
from trials.models import Allocation
from trials.problems import invalid

YES_OR_NO = [("1", "Yes"), ("0", "No")]
_MISSING = ("missing", "Missing", "There is no result, as when a test fails. It is not a no or 0.")


def choices_for(design: Design, arm: ArmDesign, stage: str | None = None) -> list[tuple[str, str]]:
    """The outcomes that it can have (from that stage, if known); none if any number will do."""
    if design.outcome.type != "staged":
        return YES_OR_NO if design.outcome.type == "binary" else []
    keys, may_end = [each.key for each in arm.stages or ()], True
    for each in arm.stages or ():
        if each.key == stage:
            keys, may_end = [key for key, p in each.next.items() if p], each.end_probability > 0
    return [(key, f"On to {key}") for key in keys] + [("end", "It ended")] * may_end


def read_outcome(design: Design, typed: str) -> float | str:
    if design.outcome.type == "staged" and typed:
        return typed
    try:
        return float(typed)
    except ValueError:
        wanted = "Enter a number, such as 12.5." if design.outcome.type == "numeric" else ""
        raise invalid("value", wanted or "Give the outcome.") from None


class _OutcomeForm(Form):
    order: Sequence[str] = ()

    def __init__(
        self,
        data: QueryDict | None,
        design: Design,
        choices: Sequence[tuple[str, str]],
        *statuses: tuple[str, str, str],
    ) -> None:
        super().__init__(data)
        self.design = design
        kinds = [
            ("observed", "A result", "It counts in what the trial learns."),
            _MISSING,
            *statuses,
        ]
        self.fields["status"] = cards(kinds, label="What came of it?", initial="observed")
        value: forms.Field = forms.CharField(widget=forms.TextInput({"class": "short"}))
        if choices:
            value = forms.ChoiceField(choices=choices, widget=forms.RadioSelect({"class": "ticks"}))
        value.label, value.required = "Outcome", False
        self.fields["value"] = show_when(value, {"status": ["observed"]})

    def sections(self) -> list[Section]:
        return [self.section("", [name for name in self.order if name in self.fields])]

    def outcome(self) -> dict[str, Any]:
        if self.cleaned_data["status"] != "observed":
            return self.given("status")
        return {"value": read_outcome(self.design, self.cleaned_data["value"])}


class ReportForm(_OutcomeForm):
    order = ("subject", "status", "value")

    subject = forms.CharField(
        label="Subject",
        help_text="Or the allocation's id, from its sheet.",
        widget=forms.TextInput({"autofocus": True}),
    )

    def __init__(self, data: QueryDict | None, design: Design) -> None:
        super().__init__(data, design, YES_OR_NO if design.outcome.type == "binary" else [])
        if design.outcome.type == "staged":
            self.fields["value"].help_text = "The stage that it moves on to, or “end”."


class CorrectionForm(_OutcomeForm):
    order = ("status", "value", "whole_batch", "reason")

    reason = reason_field(required=True)

    def __init__(self, data: QueryDict | None, design: Design, allocation: Allocation) -> None:
        void = ("void", "Void", "It never took place. This frees its place, and cannot be undone.")
        super().__init__(data, design, choices_for(design, design.arms[allocation.arm]), void)
        self.fields["status"].label = "What should it be?"
        if allocation.batch_size > 1:
            label = f"Do this to all {allocation.batch_size:,} allocations in its batch"
            self.fields["whole_batch"] = forms.BooleanField(label=label, required=False)
