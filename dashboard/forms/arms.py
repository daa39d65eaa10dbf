"""Typing or pasting new arms, and editing one."""

import re
from typing import Any

from django import forms
from django.http import QueryDict

from allocation.design import ArmDesign, Design
from dashboard.forms.base import Section, reason_field
from dashboard.forms.schema import settings_of
from dashboard.forms.settings import SettingsForm
from dashboard.forms.stages import StagesField, rows_of
from trials.files.arms import read_arms
from trials.files.problems import FileError
from trials.problems import Problem, invalid
from trials.record.designs import arm_as_data

_BELIEFS = {
    "binary": ("prior.alpha", "prior.beta", "history.successes", "history.failures"),
    "numeric": ("prior.mean", "prior.sd", "history.count", "history.mean", "history.sd"),
    "staged": (),
}


class ArmsForm(SettingsForm):
    """New arms: a list or a table from a spreadsheet, or staged projects."""

    arms = forms.CharField(
        label="What are the options?",
        help_text="One on each line. Or paste a table from a spreadsheet, with headings such as "
        "name, label, successes, failures, effort, capacity and known value.",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 6, "placeholder": "Old favourite\nNew place\nThe pub"}),
    )
    sure = forms.FloatField(
        label="A sure alternative",
        help_text="Optional. What a unit of effort earns elsewhere. A project must beat it.",
        required=False,
        widget=forms.TextInput({"class": "short"}),
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["projects"] = self.table = StagesField(label="What are the projects?")
        self.ignored: list[str] = []
        self._rows: list[int] | None = None

    def typed_arms(self, staged: bool) -> list[dict[str, Any]]:
        if staged:
            sure = self.cleaned_data.get("sure")
            offer = [] if sure is None else [{"key": "Sure alternative", "known_value": sure}]
            arms = self.table.projects(self.cleaned_data["projects"] or []) + offer
        else:
            arms = self._pasted(self.cleaned_data["arms"])
        if not arms:
            raise invalid("arms", "Give at least one.")
        return arms

    def mark(self, path: str, message: str) -> None:
        place = re.fullmatch(r"arms(?:\[(\d+)\]\.?(.*))?", path)
        if place is None:
            super().mark(path, message)
        elif self._rows is None:
            located = self.table.locate(int(place[1]), place[2], message) if place[1] else message
            self.add_error("projects", located)
        else:
            line = f"Line {self._rows[int(place[1])]}: " if place[1] else ""
            self.add_error("arms", line + message)

    def _pasted(self, text: str) -> list[dict[str, Any]]:
        self._rows = []
        if not text.strip():
            return []
        try:
            found = read_arms(text)
        except FileError as error:
            errors = [{"field": "arms", "detail": line} for line in str(error).splitlines()]
            raise Problem(422, error.code, str(error), "arms", errors) from None
        self._rows, self.ignored = found.rows, found.ignored
        return found.arms


class MoreArmsForm(ArmsForm):
    reason = reason_field()

    def __init__(self, data: QueryDict | None, design: Design) -> None:
        super().__init__(data)
        self.staged = design.outcome.type == "staged"

    def sections(self) -> list[Section]:
        return [self.section("", [*(["projects", "sure"] if self.staged else ["arms"]), "reason"])]


class ArmForm(SettingsForm):
    version = forms.IntegerField(widget=forms.HiddenInput)
    reason = reason_field()

    def __init__(self, data: QueryDict | None, design: Design, number: int, version: int) -> None:
        super().__init__(data, initial={"version": version})
        arm = design.arms[number]
        left_out = {"key", "stages", *(["effort", "known_value"] if arm.stages else [])}
        self.include(
            (
                each
                for each in settings_of(ArmDesign)
                if each.name in _BELIEFS[design.outcome.type]
                or each.path[0] not in {"prior", "history", *left_out}
            ),
            arm_as_data(arm),
        )
        self.table = StagesField(arm.key, label="Stages", initial=rows_of(arm))
        if arm.stages:
            self.fields["stages"] = self.table

    def sections(self) -> list[Section]:
        own = [each.name for each in self.settings if len(each.path) == 1]
        return [
            self.section("", own + ["stages"] * ("stages" in self.fields)),
            self.section("Results from before the trial", self.names_under("history"), True),
            self.section("Belief before any outcome", self.names_under("prior"), True),
            self.section("", ["reason"]),
        ]

    def change(self) -> dict[str, Any]:
        change = self.changed_settings() | self.given("version", "reason")
        if "stages" in self.changed_data:
            projects = self.table.projects(self.cleaned_data["stages"] or [])
            change["stages"] = projects[0]["stages"] if projects else []
        return change

    def mark(self, path: str, message: str) -> None:
        if path.startswith("stages["):
            self.add_error("stages", self.table.locate(0, path, message))
        else:
            super().mark(path, message)
