"""Creating a trial, and changing its design."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import slugify

from allocation.design import Design
from allocation.presets import clinical_trial
from dashboard.forms.arms import ArmsForm
from dashboard.forms.base import Form, Section, cards, reason_field, show_when
from dashboard.forms.combinations import CombinationSettings, kind_of
from dashboard.forms.questions import design_settings
from dashboard.forms.settings import SettingsForm
from trials.models import Trial
from trials.problems import invalid
from trials.record.designs import settings_of

_DEFAULT_POLICY = "By the Gittins index, unless you choose otherwise"
_LIMITS = ("budget", "silence")
_PLACED = ("outcome", "horizon", "policy", "stopping", *_LIMITS)
_OF_ARMS = {"outcome.type": ["binary", "numeric"]}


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


class _Starting(Naming):
    draft = forms.BooleanField(label="Keep it as a draft, to start later", required=False)

    def start_section(self) -> Section:
        return self.section("Address and start", ["slug", "draft"], folded=True)

    def start(self) -> dict[str, str]:
        return self.names() | {"status": "draft" if self.cleaned_data["draft"] else "running"}


class NewTrialForm(_Starting, ArmsForm):
    control = forms.CharField(
        label="Is one of them a control?",
        help_text="Optional. The option that the others are compared with, such as a placebo.",
        required=False,
        widget=forms.TextInput({"list": "options", "autocomplete": "off"}),
    )
    clinical = forms.BooleanField(
        label="Set it up as a clinical trial",
        help_text="An even start in blocks of random size, a floor under every arm's chance, and "
        "a fixed share for the control. What you set under “Guard rails” comes first.",
        required=False,
    )

    def __init__(self, data: QueryDict | None) -> None:
        super().__init__(data)
        self.include(design_settings())
        for name in ("arms", "control", "clinical"):
            show_when(self.fields[name], _OF_ARMS)
        for name in ("projects", "sure"):
            show_when(self.fields[name], {"outcome.type": ["staged"]})

    def sections(self) -> list[Section]:
        plain = ["outcome.type", "outcome.goal"]
        finer = [name for name in self.names_under("outcome") if name not in plain]
        options = ["arms", "control", "projects", "sure"]
        return [
            self.section("", ["name", *plain, *options, "horizon", "clinical"]),
            self.section("How it decides", self.names_under("policy"), True, _DEFAULT_POLICY),
            self.section("Limits and waiting", finer + self.names_under(*_LIMITS), folded=True),
            *_guard_rails(self),
            self.start_section(),
        ]

    def body(self) -> dict[str, Any]:
        settings, staged = self.typed_settings(), self.cleaned_data["outcome.type"] == "staged"
        arms = self.typed_arms(staged)
        if not staged and (control := self.cleaned_data["control"]):
            named = [arm for arm in arms if control in (arm["key"], arm.get("label"))]
            if not named:
                raise invalid("control", "Write it as it is in the list of options.")
            named[0]["control"] = True
        if self.cleaned_data["clinical"] and not staged:
            settings = _preset(arms, settings.get("horizon")) | settings
        return settings | self.start() | {"arms": arms}


class NewCombinationsForm(_Starting, CombinationSettings):
    def __init__(self, data: QueryDict | None, kind: str) -> None:
        super().__init__(data)
        self.kind = kind
        self.include_combinations(kind)

    def sections(self) -> list[Section]:
        return [*self.own_sections(), self.start_section()]

    def clean(self) -> None:
        for name in self.names_under(self.kind):
            if not self.cleaned_data.get(name):
                self.add_error(name, "Give at least one.")

    def body(self) -> dict[str, Any]:
        return self.typed_settings() | self.start()


class _Amending(SettingsForm):
    version = forms.IntegerField(widget=forms.HiddenInput)
    name = forms.CharField(label="Name", required=False)
    reason = reason_field()

    def __init__(self, data: QueryDict | None, trial: Trial) -> None:
        super().__init__(data, initial={"version": trial.version, "name": trial.name})

    def change(self) -> dict[str, Any]:
        name = {"name": self.cleaned_data["name"]}
        return self.changed_settings() | name | self.given("version", "reason")


class CombinationDesignForm(_Amending, CombinationSettings):
    def __init__(self, data: QueryDict | None, trial: Trial, design: Design) -> None:
        super().__init__(data, trial)
        self.include_combinations(kind_of(design), settings_of(design))

    def sections(self) -> list[Section]:
        return [*self.own_sections(), self.section("", ["reason"])]


class DesignForm(_Amending):
    def __init__(self, data: QueryDict | None, trial: Trial, stopping: object = None) -> None:
        """`stopping` is filled in as a suggestion, and counts as a change once it is sent."""
        super().__init__(data, trial)
        self.suggests = bool(stopping) and data is None
        suggested = {"stopping": stopping} if self.suggests else {}
        self.include(design_settings(), trial.settings | suggested)

    def sections(self) -> list[Section]:
        return [
            self.section("", ["name", "horizon", *self.names_under(*_LIMITS)]),
            self.section("How it decides", self.names_under("policy"), folded=True),
            self.section("What it measures", self.names_under("outcome"), folded=True),
            *_guard_rails(self, self.suggests),
            self.section("", ["reason"]),
        ]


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


def _preset(arms: list[dict[str, Any]], horizon: object) -> dict[str, Any]:
    """A horizon that is no count is left for the design to refuse."""
    usable = horizon if isinstance(horizon, int) and horizon > 0 else None
    in_use = [arm for arm in arms if not arm.get("retired")] or arms
    control = any(arm.get("control") for arm in in_use)
    return clinical_trial(len(in_use), control=control, horizon=usable)


def _guard_rails(form: SettingsForm, show_stopping: bool = False) -> list[Section]:
    """With every setting that has no place of its own, a newly declared one too."""
    names = [each.name for each in form.settings if each.path[0] not in _PLACED]
    return [
        form.section("Guard rails", names, True, "Burn-in, strata, floor and cap"),
        form.section("When to stop", form.names_under("stopping"), not show_stopping),
    ]
