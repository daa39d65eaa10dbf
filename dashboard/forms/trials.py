"""Creating a trial, and changing its design."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import slugify

from dashboard.forms.arms import ArmsForm
from dashboard.forms.base import Form, Section, cards, reason_field, show_when
from dashboard.forms.questions import design_settings
from dashboard.forms.settings import SettingsForm
from trials.models import Trial
from trials.problems import invalid

_DEFAULT_POLICY = "By the Gittins index, unless you choose otherwise"
_LIMITS = ("budget", "silence")
_PLACED = ("outcome", "horizon", "policy", *_LIMITS)


class Naming(Form):
    name = forms.CharField(label="What is the trial called?")
    slug = forms.CharField(
        label="Short name for addresses",
        help_text="Letters, digits, - and _. Left empty, it is made from the name.",
        required=False,
    )

    def names(self) -> dict[str, str]:
        name = self.cleaned_data["name"]
        return {"name": name, "slug": self.cleaned_data["slug"] or slugify(name)[:64] or "trial"}

    def mark(self, path: str, message: str) -> None:
        if path == "slug" and "pattern" in message:
            message = "Use only letters, digits, - and _, and start with a letter or digit."
        super().mark(path, message.replace("this slug", "this short name. Choose another"))


class NewTrialForm(Naming, ArmsForm):
    draft = forms.BooleanField(label="Keep it as a draft, to start later", required=False)
    control = forms.CharField(
        label="Control", help_text="The option that the others are compared with.", required=False
    )

    def __init__(self, data: QueryDict | None) -> None:
        super().__init__(data)
        self.include(design_settings())
        show_when(self.fields["arms"], {"outcome.type": ["binary", "numeric"]})
        for name in ("projects", "sure"):
            show_when(self.fields[name], {"outcome.type": ["staged"]})

    def sections(self) -> list[Section]:
        plain = ["outcome.type", "outcome.goal"]
        finer = [name for name in self.names_under("outcome") if name not in plain]
        return [
            self.section("", ["name", *plain, "arms", "projects", "sure", "horizon"]),
            self.section("How it decides", self.names_under("policy"), True, _DEFAULT_POLICY),
            self.section("Limits and waiting", finer + self.names_under(*_LIMITS), folded=True),
            _guard_rails(self),
            self.section("Address and start", ["slug", "draft"], folded=True),
        ]

    def body(self) -> dict[str, Any]:
        settings = self.typed_settings()
        arms = self.typed_arms(staged=self.cleaned_data["outcome.type"] == "staged")
        if control := self.cleaned_data["control"]:
            named = [arm for arm in arms if control in (arm["key"], arm.get("label"))]
            if not named:
                raise invalid("control", "Write it as it is in the list of options.")
            named[0]["control"] = True
        status = "draft" if self.cleaned_data["draft"] else "running"
        return settings | self.names() | {"arms": arms, "status": status}


class DesignForm(SettingsForm):
    version = forms.IntegerField(widget=forms.HiddenInput)
    name = forms.CharField(label="Name", required=False)
    reason = reason_field()

    def __init__(self, data: QueryDict | None, trial: Trial) -> None:
        super().__init__(data, initial={"version": trial.version, "name": trial.name})
        self.include(design_settings(), trial.settings)

    def sections(self) -> list[Section]:
        return [
            self.section("", ["name", "horizon", *self.names_under(*_LIMITS)]),
            self.section("How it decides", self.names_under("policy"), folded=True),
            self.section("What it measures", self.names_under("outcome"), folded=True),
            _guard_rails(self),
            self.section("", ["reason"]),
        ]

    def change(self) -> dict[str, Any]:
        name = {"name": self.cleaned_data["name"]}
        return self.changed_settings() | name | self.given("version", "reason")


class StatusForm(Form):
    reason = reason_field()

    def __init__(self, data: QueryDict | None, moves: list[tuple[str, str, str]]) -> None:
        super().__init__(data)
        # Which of them it can take is the service's rule, and a double click asks for its own.
        self.fields["status"] = status = cards(moves, label="What should happen?")
        status.valid_value = lambda value: True  # type: ignore[method-assign]
        self.order_fields(["status"])


class ErasureForm(Form):
    subject = forms.CharField(label="Subject")


class DeletionForm(Form):
    slug = forms.CharField(label="Type its short name to confirm")


def _guard_rails(form: SettingsForm) -> Section:
    """Every setting that has no place of its own, a newly declared one too."""
    names = [each.name for each in form.settings if each.path[0] not in _PLACED]
    return form.section(
        "Guard rails and more", ["control"] * ("control" in form.fields) + names, True
    )
