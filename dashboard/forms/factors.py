"""Factors, slots and rules as people type them. A name with a separator in it takes "quotes"."""

import json
import re
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from django import forms
from pydantic_core import from_json

from allocation.combinations.factors import level_text
from dashboard.forms.base import lines_of
from dashboard.forms.schema import Setting
from trials.problems import Problem, invalid

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LEVEL = re.compile(rf"\s*({_QUOTED}|[^,\t]+?) *(?:[,\t]+|$)")
_PAIR = re.compile(rf"\s*({_QUOTED}|[^=,]+?)\s*=\s*({_QUOTED}|[^,]+?)\s*(?:,|$)")
_FACTOR = re.compile(rf"({_QUOTED}|[^:]+?)\s*:(.*)")
_TIMES = re.compile(r"(\d\d?):(\d\d) *(?:to|-|–) *(\d\d?):(\d\d),? *every (\d{1,4})(?: *min\w*)?")
_DAY = 24 * 60


class _Lines(Setting):
    def form_field(self) -> forms.Field:
        example = self.schema["example"]
        attrs = {"rows": example.count("\n") + 3, "placeholder": example, "spellcheck": "false"}
        return forms.CharField(
            label=self.schema["title"],
            help_text=self.schema["description"],
            required=False,
            widget=forms.Textarea(attrs),
        )

    def _refusal(self, message: str) -> Problem:
        return invalid(".".join(self.path), message)

    def _all(self, pattern: re.Pattern[str], line: str) -> list[re.Match[str]]:
        found = list(pattern.finditer(line))
        if "".join(each[0] for each in found) != line:
            raise self._unreadable(line)
        return found

    def _unreadable(self, line: str) -> Problem:
        like = self.schema["example"].splitlines()[0]
        return self._refusal(f"“{line[:80]}” cannot be read. Write it like “{like}”.")

    def _named(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        named: dict[str, Any] = {}
        for name, value in pairs:
            if name in named:
                raise self._refusal(f"“{name}” is named twice.")
            named[name] = value
        return named

    def _pairs(self, line: str) -> list[tuple[str, Any]]:
        return [(_name(each[1]), _level(each[2])) for each in self._all(_PAIR, line)]


class Factors(_Lines):
    """A line for each factor, or a spreadsheet's column for each."""

    def read(self, typed: Any) -> Any:
        head, *rows = (line.split("\t") for line in typed.splitlines())
        if len(head) > 1 and ":" not in head[0]:
            columns = [[c.strip() for c in each] for each in zip_longest(head, *rows, fillvalue="")]
            found = [(name, [_level(cell) for cell in cells if cell]) for name, *cells in columns]
            return self._named([each for each in found if any(each)])
        return self._named([self._factor(line) for line in lines_of(typed)])

    def write(self, value: Any) -> Any:
        return "\n".join(
            f"{_written(name, ':')}: {', '.join(map(_written_level, levels))}"
            for name, levels in value.items()
        )

    def _factor(self, line: str) -> tuple[str, Any]:
        parts = _FACTOR.fullmatch(line)
        if parts is None:
            raise self._unreadable(line)
        return _name(parts[1]), [_level(each[1]) for each in self._all(_LEVEL, parts[2])]


class Names(_Lines):
    def read(self, typed: Any) -> Any:
        return lines_of(typed)

    def write(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else str(value)


class Slots(Names):
    def read(self, typed: Any) -> Any:
        if re.fullmatch(r"-?[0-9]{1,9}", typed):
            return int(typed)
        times = _TIMES.fullmatch(typed.lower())
        if times is None:
            if "every" in typed.lower() and "\n" not in typed:
                raise self._unreadable(typed)
            return lines_of(typed)
        hour, minute, last_hour, last_minute, step = map(int, times.groups())
        if max(hour, last_hour) > 24 or max(minute, last_minute) > 59 or not step:
            raise self._unreadable(typed)
        start = 60 * hour + minute
        length = (60 * last_hour + last_minute - start) % _DAY or _DAY
        return [f"{at // 60 % 24:02}:{at % 60:02}" for at in range(start, start + length, step)]


class Fixed(_Lines):
    def read(self, typed: Any) -> Any:
        return self._named([pair for line in lines_of(typed) for pair in self._pairs(line)])

    def write(self, value: Any) -> Any:
        return written(value, "\n")


class Combinations(_Lines):
    """Whole or partial ones, a line for each."""

    def read(self, typed: Any) -> Any:
        return [self._named(self._pairs(line)) for line in lines_of(typed)]

    def write(self, value: Any) -> Any:
        return "\n".join(written(each, ", ") for each in value)


def written(combination: dict[str, Any], between: str) -> str:
    pairs = (f"{_written(name, '=,')} = {_written_level(v)}" for name, v in combination.items())
    return between.join(pairs)


def _name(typed: str) -> str:
    if re.fullmatch(_QUOTED, typed):
        with suppress(ValueError):
            return str(from_json(typed))
    return typed


def _level(typed: str) -> str | float:
    """A number if it is written as one would be shown, so that “007” and “1.50” stay as typed."""
    if re.fullmatch(r"-?[0-9][0-9.e+-]{0,24}", typed):
        with suppress(ValueError):
            number: float = from_json(typed)
            if level_text(number) == typed and abs(number) <= 2**53:
                return number
    return _name(typed)


def _written(name: str, separators: str) -> str:
    plain = name == name.strip() and name.isprintable() and not set(name) & {*separators, '"'}
    return name if plain else json.dumps(name, ensure_ascii=False)


def _written_level(level: object) -> str:
    if not isinstance(level, str):
        return level_text(level)
    return _written(level, ",") if _level(level) == level else json.dumps(level)
