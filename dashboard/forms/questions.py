"""A design's settings as plain questions. One that is not reworded here keeps its own words."""

import re
from dataclasses import replace
from typing import Any

from allocation.design import Design
from dashboard import wording
from dashboard.forms.schema import Setting, settings_of

# What is chosen among has fields of its own.
_OPTIONS = ("arms", "factors", "schedule", "fixed", "forbidden")
_NUMERIC = {"outcome.type": ["numeric"]}
_WHEN = {
    "outcome.goal": {"outcome.type": ["binary", "numeric"]},
    "outcome.sd": _NUMERIC,
    "outcome.min": _NUMERIC,
    "outcome.max": _NUMERIC,
}
_WORDS = {
    "outcome.type": ("What do you measure?", ""),
    "outcome.goal": ("Is more better?", ""),
    "outcome.min": ("Lowest possible", "Optional. Anything lower is refused as a slip."),
    "outcome.max": ("Highest possible", "Optional. Anything higher is refused as a slip."),
    "policy.name": ("Policy", "The rule that picks the next arm. Gittins suits most trials."),
    "horizon": (
        "How many can you try?",
        "The trial stops allocating there. Leave it empty if there is no end.",
    ),
    "budget": ("Budget", "The total effort (days, money, wells) that allocations may use."),
    "policy.genetic.population": (
        "How many in a generation?",
        "As many as you can try and score in one go. The next are bred from their scores.",
    ),
    "policy.genetic.repeats": (
        "A combination may come twice",
        "Tick it to live good days again. Untick it if every try should be new.",
    ),
    "stopping": ("Stopping rules", "They advise, or act if you say so. Turn on at least one."),
    "stopping.best": ("Stop when one arm is the best", ""),
    "stopping.equivalent.margin": (
        "Stop when the arms are within this margin",
        "Optional. The largest difference in means that does not matter, such as 0.05.",
    ),
    "stopping.drop": ("Drop arms that are losing", "The control is never dropped."),
    "stopping.act": ("Let the rules act", "They finish the trial and retire arms by themselves."),
    "stopping.after": ("Outcomes before the first look", ""),
    "stopping.every": ("Outcomes between looks", ""),
    "silence.window": ("Wait for an outcome for", "Such as 30 minutes or 2 days. Empty: for ever."),
    "silence.means": (
        "After that, silence means",
        "“missing”, or the outcome that it stands for, such as 0 for “did not buy”.",
    ),
}
_CHOICES = {
    "outcome.type": [
        ("binary", "Yes or no", "It worked, they bought, the patient recovered."),
        ("numeric", "A number", "A yield, a rating, a time, a sum of money."),
        ("staged", "Progress in stages", "Projects that cost now and may pay later."),
    ],
    "outcome.goal": [
        ("maximize", "More is better", "Aim for yes, or for high numbers."),
        ("minimize", "Less is better", "Aim for no, or for low numbers."),
    ],
}


class Duration(Setting):
    """Seconds, typed in any unit."""

    @property
    def types(self) -> set[str]:
        return {"string"}

    def read(self, typed: Any) -> Any:
        # "ms" is not the plural of "m".
        parts = re.fullmatch(r"(\d+\.?\d*)\s*(?!ms$)([a-z]*?)s?", typed.lower())
        sizes = [s for unit, s in wording.UNITS.items() if parts and unit.startswith(parts[2])]
        return float(parts[1]) * sizes[-1] if parts and sizes else typed

    def write(self, value: Any) -> Any:
        return wording.duration(value)


def design_settings() -> list[Setting]:
    """Those of a trial of arms."""
    return [
        replace(each, choices=[choice for choice in each.choices if choice[0] != "genetic"])
        for each in all_settings()
        if not each.name.startswith("policy.genetic.")
    ]


def all_settings() -> list[Setting]:
    return [
        _reworded(each)
        for each in settings_of(Design, switches=True)
        if each.path[0] not in _OPTIONS
    ]


def _reworded(setting: Setting) -> Setting:
    name = setting.name
    if name in _WORDS:
        title, description = _WORDS[name]
        setting = replace(
            setting, schema=setting.schema | {"title": title, "description": description}
        )
    if name == "silence.window":
        return Duration(name, setting.path, setting.schema)
    return replace(
        setting, when=_WHEN.get(name, setting.when), choices=_CHOICES.get(name, setting.choices)
    )
