"""Which policies to try beside a trial's own, and in what kind of world."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django import forms
from django.http import QueryDict

from allocation.design import Design
from allocation.policies.registry import POLICIES, policy_name
from allocation.simulation import Scenario
from dashboard import breeding_simulations
from dashboard.forms.base import Section, cards, show_when
from dashboard.forms.questions import design_settings
from dashboard.forms.schema import settings_of
from dashboard.forms.settings import SettingsForm
from dashboard.generations import policy_of
from dashboard.simulations import with_policy
from dashboard.wording import policy_title
from trials.problems import Problem, invalid
from trials.queries import Standing

_USUAL_RIVALS = ["gittins", "thompson", "epsilon_greedy", "fixed"]
_WORLDS = [
    ("random", "Unknown", "New true means are drawn for every run."),
    ("present", "As they look now", "Each arm's present estimate is taken as the truth."),
    ("typed", "As I say", "Give each arm's true mean."),
]
_SIZES = ("steps", "runs")
_ERRORS = {
    "inference": "Find its operating characteristics",
    "calibrate": "Calibrate a cut-off to this type I error",
}


class SimulationForm(SettingsForm):
    world = cards(_WORLDS, label="How good are the arms really?", initial="random", required=False)
    means = forms.CharField(
        label="True means",
        help_text="In the order in which the arms were added, such as 0.3, 0.5.",
        required=False,
    )

    def __init__(self, data: QueryDict | None, design: Design) -> None:
        super().__init__(data)
        self.staged = design.outcome.type == "staged"
        show_when(self.fields["means"], {"world": ["typed"]})
        self.fields["rivals"] = _compared_with(_rivals(design), _USUAL_RIVALS)
        numeric = ("sd", "noise") if design.outcome.type == "numeric" else ()
        self.finer = ("batch", "delay", "lost", *numeric, "seed")
        sizes = {"steps": min(design.horizon or 1000, 10_000), "runs": 200}
        _include_scenario(self, [*self.finer, *([] if self.staged else _ERRORS)], sizes)
        for name in self.names_under(*_ERRORS):
            self.fields[name].label = _ERRORS[name]
        if not self.staged:
            self.fields["calibrate"].help_text = "Optional, such as 0.05. More runs make it surer."
        self.include(
            replace(each, schema=each.schema | {"default": None, "description": ""})
            if each.name == "policy.name"
            else each
            for each in design_settings()
            if each.path[0] == "policy"
        )

    def sections(self) -> list[Section]:
        compared = ["rivals"] * bool(self["rivals"].subwidgets)
        return [
            self.section("", [*compared, *["world", "means"] * (not self.staged), *_SIZES]),
            self.section("Error rates and power", self.names_under(*_ERRORS), True),
            self.section("A policy with other settings", self.names_under("policy"), True),
            self.section("Batches, delays and losses", self.finer, True),
        ]

    def body(self, standings: Sequence[Standing]) -> dict[str, Any]:
        scenario = self.typed_settings()
        policies = [{"name": name} for name in self.cleaned_data["rivals"]]
        if "policy" in scenario:
            policies.append(scenario.pop("policy"))
        if not self.staged:
            scenario["means"] = self._means(standings)
        return {"scenario": scenario, "policies": policies}

    def mark(self, path: str, message: str) -> None:
        hidden = path.startswith("means") and self.data.get("world") != "typed"
        super().mark("world" if hidden else path, message)

    def _means(self, standings: Sequence[Standing]) -> object:
        if self.cleaned_data["world"] == "present":
            return [standing.view.estimate for standing in standings]
        if self.cleaned_data["world"] != "typed":
            return "random"
        try:
            return [float(each) for each in self.cleaned_data["means"].replace(",", " ").split()]
        except ValueError:
            raise invalid("means", "Give numbers with commas between, such as 0.3, 0.5.") from None


class BreedingForm(SettingsForm):
    """For a trial of combinations."""

    def __init__(self, data: QueryDict | None, design: Design) -> None:
        super().__init__(data)
        rivals = [(key, name) for key, (name, _) in breeding_simulations.rivals(design).items()]
        self.fields["rivals"] = _compared_with(rivals, ["method"])
        size = policy_of(design).population
        self.noise = ["sd"] * (design.outcome.type == "numeric")
        self.finer = ["batch", "delay", "lost", "seed"]
        steps = breeding_simulations.usual_steps(design)
        usual = {"steps": steps, "runs": 20, "sd": 0.5, "batch": size}
        _include_scenario(self, self.noise + self.finer, usual)
        self.fields["batch"].widget.attrs["placeholder"] = size
        for name in self.noise:
            self.fields[name].label = "Noise in a score"
            self.fields[name].help_text = "Its sd, where that of the true scores is 1."
            self.fields[name].widget.attrs["class"] = "short"

    def sections(self) -> list[Section]:
        return [
            self.section("", ["rivals", *_SIZES, *self.noise]),
            self.section("Batches, delays and losses", self.finer, True),
        ]

    def body(self, standings: Sequence[Standing]) -> dict[str, Any]:
        return {"scenario": self.typed_settings(), "rivals": self.cleaned_data["rivals"]}


def _compared_with(rivals: list[tuple[str, str]], usual: list[str]) -> forms.Field:
    return forms.MultipleChoiceField(
        label="Compare it with",
        choices=rivals,
        initial=usual,
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "ticks"}),
    )


def _include_scenario(form: SettingsForm, names: Sequence[str], usual: dict[str, Any]) -> None:
    form.include((each for each in settings_of(Scenario) if each.name in (*_SIZES, *names)), usual)
    form.fields["steps"].label = "Allocations in each run"
    form.fields["steps"].help_text = ""


def _rivals(design: Design) -> list[tuple[str, str]]:
    """The policies that could run this trial with no settings of their own."""
    found = []
    for policy in POLICIES:
        name = policy_name(policy)
        try:
            if with_policy(design, {"name": name}).policy != design.policy:
                found.append((name, policy_title(policy)))
        except Problem:
            continue
    return found
