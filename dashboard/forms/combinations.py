"""The questions of a trial of combinations."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from allocation.design import Design
from dashboard.forms import factors
from dashboard.forms.base import Section
from dashboard.forms.questions import all_settings
from dashboard.forms.schema import Setting
from dashboard.forms.settings import SettingsForm

_GENETIC = "policy.genetic."
_MAIN = [_GENETIC + name for name in ("population", "repeats", "method")]
_SCORES = [
    ("numeric", "A number", "A yield, a rating, a score for the day."),
    ("binary", "Yes or no", "It worked, or it did not."),
]
_METHODS = [
    ("guided", "Guided", "Breeds many, and hands out the most promising. Needs fewer tries."),
    ("classic", "Classic", "Holland's algorithm: the better a score, the more children."),
]


def _typed(kind: type[Setting], name: str, title: str, description: str, example: str) -> Setting:
    path = tuple(name.replace(_GENETIC, "policy.").split("."))
    return kind(name, path, {"title": title, "description": description, "example": example})


def _rules(noun: str, fixed: str, forbidden: str, start: str) -> list[Setting]:
    never = "On each line, a choice that is never made, or two that never go together."
    first = f"Whole combinations to hand out first, one on each line, with every {noun}."
    return [
        _typed(
            factors.Fixed, "fixed", "Fixed", f"A {noun} that never varies, on each line.", fixed
        ),
        _typed(factors.Combinations, "forbidden", "Forbidden", never, forbidden),
        _typed(factors.Combinations, _GENETIC + "start", "Start with", first, start),
    ]


_OWN = {
    "factors": [
        _typed(
            factors.Factors,
            "factors",
            "What can you vary?",
            "A factor on each line, then a colon and its levels. Or paste a spreadsheet's columns, "
            'one for each factor. Put a level that has a comma in "quotes".',
            'ligand: XPhos, SPhos, PPh3\nsolvent: water, "1,4-dioxane"\nheat: 20, 60',
        ),
        *_rules(
            "factor",
            "heat = 60",
            "ligand = PPh3, solvent = water\nheat = 20",
            "ligand = XPhos, solvent = water, heat = 60",
        ),
    ],
    "schedule": [
        _typed(
            factors.Slots,
            "schedule.slots",
            "What are the slots?",
            "Times and their length in minutes, a number of slots, or a name on each line.",
            "07:00 to 23:00 every 30",
        ),
        _typed(
            factors.Names,
            "schedule.activities",
            "What can fill a slot?",
            "One activity on each line.",
            "Work\nExercise\nReading\nFriends",
        ),
        *_rules(
            "slot",
            "09:00 = Work",
            "07:00 = Friends\n21:00 = Exercise, 22:00 = Work",
            "07:00 = Exercise, 07:30 = Reading, …",
        ),
    ],
}
KINDS = tuple(_OWN)


def kind_of(design: Design) -> str:
    return "schedule" if design.schedule else "factors"


class CombinationSettings(SettingsForm):
    """What the form that makes such a trial shares with the one that amends it."""

    def include_combinations(self, kind: str, present: dict[str, Any] | None = None) -> None:
        self.include([*_shared(), *_OWN[kind]], present)

    def typed_settings(self) -> dict[str, Any]:
        settings = super().typed_settings()
        return settings | {"policy": {"name": "genetic"} | settings.get("policy", {})}

    def own_sections(self) -> list[Section]:
        score = ["outcome.type", "outcome.goal"]
        finer = [name for name in self.names_under("policy") if name not in _MAIN]
        limits = self.names_under("outcome", "budget", "silence")
        return [
            self.section("", ["name", *self.names_under(*KINDS), *score, *_MAIN, "horizon"]),
            self.section("Fixed and forbidden", ["fixed", "forbidden"], folded=True),
            self.section("How it breeds", finer, folded=True),
            self.section("Limits and waiting", [n for n in limits if n not in score], folded=True),
        ]


def _shared() -> Iterator[Setting]:
    for each in all_settings():
        if each.name == "outcome.type":
            yield replace(each, schema=each.schema | {"default": "numeric"}, choices=_SCORES)
        elif each.name == _GENETIC + "method":
            yield replace(each, schema=each.schema | {"description": ""}, when={}, choices=_METHODS)
        elif each.name.startswith(_GENETIC) and each.path[-1] != "start":
            yield replace(each, when={})
        elif each.path[0] in ("outcome", "horizon", "budget", "silence") and each.path[-1] != "sd":
            yield each
