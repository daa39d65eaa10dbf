"""What an amendment changed, in words."""

from typing import Any

from pydantic_core import from_json

from allocation.design import ArmDesign
from dashboard.wording import count_of, duration
from trials.models import Amendment

_MOST_ARMS = 10
_USUAL_ARM = {name: field.default for name, field in ArmDesign.model_fields.items()}


def in_words(amendment: Amendment) -> list[tuple[str, str]]:
    """Each setting's name and new value. The first version lists only those that were set."""
    changes = from_json(amendment.changes)
    arms = changes.pop("arms", [])
    if silence := changes.get("silence"):
        silence["window"] = duration(silence["window"])
    found = [
        (_spelt(name), _text(value))
        for name, value in changes.items()
        if value or amendment.version > 1
    ]
    found += [(f"Arm “{arm['key']}”", _arm(arm)) for arm in arms[:_MOST_ARMS]]
    more = len(arms) - _MOST_ARMS
    return found + [("And", count_of(more, "more arm"))] * (more > 0)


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
