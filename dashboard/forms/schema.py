"""Form fields from a model's JSON schema, so that a new setting or policy needs no new form."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django import forms
from pydantic import BaseModel
from pydantic_core import from_json

from dashboard.forms.base import cards, lines_of, show_when
from trials.problems import invalid

Schema = dict[str, Any]
Conditions = dict[str, list[str]]


@dataclass(frozen=True)
class Setting:
    """One value in a model. Its name is its path, with the choices that lead to it."""

    name: str
    path: tuple[str, ...]
    schema: Schema
    when: Conditions = field(default_factory=dict)
    choices: list[tuple[str, str, str]] = field(default_factory=list)

    unchosen = "None"

    @property
    def types(self) -> set[str]:
        return {each.get("type", "any") for each in self.schema.get("anyOf", [self.schema])}

    @property
    def default(self) -> Any:
        return self.schema.get("default")

    @property
    def is_list_of_text(self) -> bool:
        return bool(self.schema.get("items", {}).get("type") == "string")

    def form_field(self) -> forms.Field:
        words = {"label": self.schema["title"], "help_text": self.schema.get("description", "")}
        made: forms.Field
        if any(note for _, _, note in self.choices) and self.default:
            made = cards(self.choices, required=False, **words)
        elif self.choices:
            choices = [("", self.unchosen)] * (not self.default) + [c[:2] for c in self.choices]
            made = forms.ChoiceField(choices=choices, required=False, **words)
        elif self.types == {"boolean"}:
            made = forms.BooleanField(required=False, **words)
        else:
            made = self._text_field(**words)
        if self.choices or self.types == {"boolean"}:
            made.initial = self.default
        return show_when(made, self.when)

    def read(self, typed: Any) -> Any:
        """What cannot be read stays text, for the model to refuse by name."""
        if self.choices or self.types <= {"string"} or self.types == {"boolean"}:
            return typed
        if self.is_list_of_text:
            return lines_of(typed)
        for reader in (from_json,) if "any" in self.types else (from_json, float):
            with suppress(ValueError):
                return reader(typed)
        if typed.startswith(("{", "[")):
            raise invalid(
                ".".join(self.path), "This is not valid JSON. Check its quotes and commas."
            )
        return typed

    def write(self, value: Any) -> Any:
        plain = isinstance(value, str) and "any" not in self.types
        if plain or self.choices or self.types == {"boolean"}:
            return value
        if self.is_list_of_text:
            return "\n".join(value)
        if isinstance(value, float) and "any" not in self.types:
            return repr(value).removesuffix(".0")
        return json.dumps(value, ensure_ascii=False)

    def _text_field(self, label: str, help_text: str) -> forms.CharField:
        attrs = {"placeholder": "" if self.default is None else self.write(self.default)}
        if self.types <= {"number", "integer"}:
            attrs["class"] = "short"
        elif "object" in self.types:
            help_text += ' As JSON, such as {"a": 2, "b": 1}.'
        widget: forms.Widget = forms.TextInput(attrs)
        if self.is_list_of_text:
            widget, help_text = forms.Textarea({"rows": 3}), f"{help_text} One on each line."
        return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


class Switch(Setting):
    """Turns on an optional part that needs no setting of its own, such as a stopping rule."""

    unchosen = "Off"

    def read(self, typed: Any) -> Any:
        return {}

    def write(self, value: Any) -> Any:
        return "on"


@cache
def settings_of(model: type[BaseModel], switches: bool = False) -> list[Setting]:
    schema = model.model_json_schema()
    return list(_Walk(schema.get("$defs", {}), switches).properties(schema, "", (), {}))


@dataclass
class _Walk:
    definitions: dict[str, Schema]
    switches: bool

    def properties(
        self, parent: Schema, prefix: str, path: tuple[str, ...], when: Conditions
    ) -> Iterator[Setting]:
        for key, given in parent["properties"].items():
            schema = self._resolved(given)
            title = schema.get("title", key.replace("_", " ").title())
            schema["title"] = title.capitalize() if title.istitle() else title
            name, below = prefix + key, (*path, key)
            if "discriminator" in schema:
                yield from self._union(schema, name, below, when)
            elif self.switches and _is_optional_part(schema):
                own = schema | {"title": given.get("title") or _spelt(key)}
                yield Switch(name, below, own, when, [("on", "On", "")])
                yield from self.properties(schema, f"{name}.", below, when | {name: ["on"]})
            elif "properties" in schema:
                yield from self.properties(schema, f"{name}.", below, when)
            elif "const" not in schema:
                choices = [(each, _spelt(each), "") for each in schema.get("enum", [])]
                yield Setting(name, below, schema, when, choices)

    def _union(
        self, schema: Schema, name: str, path: tuple[str, ...], when: Conditions
    ) -> Iterator[Setting]:
        tag = schema["discriminator"]["propertyName"]
        members = [self._resolved(each) for each in schema["oneOf"]]
        kinds = {each["properties"][tag]["const"]: each for each in members}
        choices = [
            (kind, _title_of(kind, each, tag), each.get("description", ""))
            for kind, each in kinds.items()
        ]
        own = schema | {"default": (schema.get("default") or {}).get(tag)}
        yield Setting(f"{name}.{tag}", (*path, tag), own, when, choices)
        for kind, each in kinds.items():
            chosen = when | {f"{name}.{tag}": [kind]}
            yield from self.properties(each, f"{name}.{kind}.", path, chosen)

    def _resolved(self, schema: Schema) -> Schema:
        """With its reference followed, and without the null that makes it optional."""
        own = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf")}
        if "$ref" in schema:
            return self.definitions[schema["$ref"].rpartition("/")[2]] | own
        members = [each for each in schema.get("anyOf", []) if each.get("type") != "null"]
        if len(members) == 1:
            return self._resolved(members[0]) | own
        return own | {"anyOf": members} if members else own


def _is_optional_part(schema: Schema) -> bool:
    return "properties" in schema and "required" not in schema and schema.get("default", 1) is None


def _title_of(kind: str, member: Schema, tag: str) -> str:
    title: str = member["properties"][tag]["title"]
    return _spelt(kind) if title == tag.title() else title


def _spelt(word: object) -> str:
    return str(word).replace("_", " ").capitalize()
