"""Filters for the log."""

from django import forms
from django.http import QueryDict

from allocation.design import Design
from dashboard.forms.base import Form
from dashboard.wording import name_of
from trials.models import AllocationStatus, OutcomeKind

_MOST_LISTED = 200


class LogFilter(Form):
    token = None  # type: ignore[assignment]
    subject = forms.CharField(label="Subject", required=False)
    arm: forms.Field = forms.CharField(label="Arm's key", required=False)
    status = forms.ChoiceField(
        label="Status", choices=[("", "Any"), *AllocationStatus.choices], required=False
    )
    batch = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: QueryDict, design: Design) -> None:
        super().__init__(data)
        if design.space:
            del self.fields["arm"]
            self.fields["generation"] = forms.IntegerField(label="Generation", required=False)
        elif len(design.arms) <= _MOST_LISTED:
            arms = [("", "Any"), *((arm.key, name_of(arm)) for arm in design.arms)]
            self.fields["arm"] = forms.ChoiceField(label="Arm", choices=arms, required=False)


class OutcomeLogFilter(Form):
    token = None  # type: ignore[assignment]
    kind = forms.ChoiceField(
        label="What happened", choices=[("", "Anything"), *OutcomeKind.choices], required=False
    )
