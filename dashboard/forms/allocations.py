"""Asking for arms, and looking at the next decision."""

from typing import Any

from django import forms
from django.http import QueryDict

from allocation.combinations.factors import level_text
from allocation.design import Design
from dashboard.forms.base import Form, Section, lines_of, reason_field
from dashboard.wording import name_of

_MOST_TICK_BOXES = 40


def open_arms(design: Design) -> list[tuple[str, str]]:
    return [(arm.key, name_of(arm)) for arm in design.arms if not arm.retired]


class _Lines(forms.CharField):
    def __init__(self, rows: int, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": rows}), **options)

    def clean(self, value: Any) -> list[str]:
        return lines_of(super().clean(value))


class Asking(Form):
    asked: tuple[str, ...] = ()
    finer: tuple[str, ...] = ("eligible", "stratum")

    stratum = forms.CharField(
        label="Stratum",
        help_text="A group, such as a site. It is kept in the record.",
        required=False,
    )

    def __init__(self, data: QueryDict | None, design: Design, listed: bool = True) -> None:
        """Only somebody who may read the trial has its arms `listed`."""
        super().__init__(data)
        arms, self.stratified = open_arms(design), bool(design.strata)
        if design.space:
            self.finer = ("stratum",)
        if design.strata:
            groups = [("", "Choose…"), *((name, name) for name in design.strata)]
            self.fields["stratum"] = forms.ChoiceField(
                label="Stratum",
                help_text="The group that has its own balanced blocks.",
                choices=groups,
                required=False,
            )
        if listed and len(arms) <= _MOST_TICK_BOXES:
            self.fields["eligible"] = forms.MultipleChoiceField(
                choices=arms,
                label="Eligible arms",
                help_text="Tick none, and any arm may be given.",
                required=False,
                widget=forms.CheckboxSelectMultiple({"class": "ticks"}),
            )
        else:
            help_text = "One key on each line. Left empty, any arm may be given."
            self.fields["eligible"] = _Lines(3, label="Eligible arms", help_text=help_text)

    def sections(self) -> list[Section]:
        needed = [name for name in self.finer if name == "stratum" and self.stratified]
        optional = [name for name in self.finer if name not in needed]
        return [
            self.section("", [*self.asked, *needed]),
            self.section("More options", optional, True),
        ]

    def body(self) -> dict[str, Any]:
        return self.given(*self.asked, *self.finer)


class OneForm(Asking):
    asked: tuple[str, ...] = ("subject",)

    subject = forms.CharField(
        label="Who or what is it for?",
        help_text="Optional. Your own id, such as a patient number. It is allocated only once.",
        required=False,
        widget=forms.TextInput({"autofocus": True}),
    )


class BatchForm(Asking):
    asked = ("count", "subjects")

    count = forms.IntegerField(label="How many?", required=False)
    subjects = _Lines(6, label="Or list the subjects", help_text="One id on each line.")

    def clean(self) -> None:
        if not self.errors and len(self.given("count", "subjects")) != 1:
            self.add_error("count", "Give either a number or a list of subjects.")


class ChosenForm(OneForm):
    asked: tuple[str, ...] = ("subject", "arm", "reason")
    finer = ("stratum",)

    reason = reason_field(required=True)

    def __init__(self, data: QueryDict | None, design: Design) -> None:
        super().__init__(data, design)
        self.factors: dict[str, str] = {}
        if design.space is None:
            choices = [("", "Choose…"), *open_arms(design)]
            self.fields["arm"] = forms.ChoiceField(label="Arm", choices=choices)
            return
        for at, (name, levels) in enumerate(design.space.factors.items()):
            texts = [level_text(levels[level]) for level in design.space.allowed[at]]
            choices = [("", "Choose…")] * (len(texts) > 1) + [(text, text) for text in texts]
            self.fields[f"factor-{at}"] = forms.ChoiceField(label=name, choices=choices)
            self.factors[f"factor-{at}"] = name
        self.asked = ("subject", *self.factors, "reason")

    def body(self) -> dict[str, Any]:
        body = super().body()
        levels = {name: body.pop(field) for field, name in self.factors.items()}
        return body | {"combination": levels} if levels else body


class PreviewForm(Asking):
    asked = ("count",)

    token = None  # type: ignore[assignment]
    count = forms.IntegerField(
        label="Batch size", required=False, widget=forms.NumberInput({"placeholder": "1"})
    )
