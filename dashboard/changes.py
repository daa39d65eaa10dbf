"""What an amendment changed, in words."""

from typing import Any

from pydantic_core import from_json

from allocation.design import ArmDesign, Design
from dashboard.forms.factors import written
from dashboard.wording import count_of, duration
from trials.models import Amendment
from trials.record.designs import difference

_MOST_ARMS = 10
_USUAL_ARM = {name: field.default for name, field in ArmDesign.model_fields.items()}


def in_words(amendment: Amendment) -> list[tuple[str, str]]:
    """Each setting's name and new value. The first version lists only those that were set."""
    return _in_words(from_json(amendment.changes), amendment.version > 1)


def design_in_words(design: Design) -> list[tuple[str, str]]:
    """Of the arms, only those that have settings of their own."""
    whole = difference(None, design)
    whole["arms"] = [arm for arm in whole["arms"] if _arm(arm)]
    return _in_words(whole, False)


def _in_words(changes: dict[str, Any], amended: bool) -> list[tuple[str, str]]:
    arms = changes.pop("arms", [])
    if "factors" in changes or "schedule" in changes:
        arms = []  # the one that holds a trial of combinations' totals
    if silence := changes.get("silence"):
        silence["window"] = duration(silence["window"])
    found = [
        (_spelt(name), _setting(name, value)) for name, value in changes.items() if value or amended
    ]
    found += [(f"Arm “{arm['key']}”", _arm(arm)) for arm in arms[:_MOST_ARMS]]
    more = len(arms) - _MOST_ARMS
    return found + [("And", count_of(more, "more arm"))] * (more > 0)


def _setting(name: str, value: Any) -> str:
    """Factors and levels are the user's own words, and so are not respelt."""
    if value and name == "factors":
        return "; ".join(f"{factor}: {_text(levels)}" for factor, levels in value.items())
    if value and name in ("fixed", "forbidden"):
        return "; ".join(written(each, ", ") for each in ([value] if name == "fixed" else value))
    return _text(value)


def _arm(arm: dict[str, Any]) -> str:
    own = {name: value for name, value in arm.items() if value != _USUAL_ARM[name]}
    if "stages" in own:
        own["stages"] = [stage["key"] for stage in own["stages"]]
    return _text({name: value for name, value in own.items() if name != "key"})


def _text(value: object) -> str:
    match value:
        case None:
            return "removed"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.15g}"
        case list():
            return ", ".join(map(_text, value))
        case dict():
            return "; ".join(_part(name, each) for name, each in value.items())
    return str(value)


def _part(name: str, value: object) -> str:
    text = f"({_text(value) or 'on'})" if isinstance(value, dict) else _text(value)
    return f"{_spelt(name)}: {text}"


def _spelt(name: str) -> str:
    return name.replace("_", " ")
