"""What every form shares: its layout, its token, and how a service's refusal is shown."""

import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from django import forms
from django.http import HttpRequest, QueryDict
from django.utils.html import format_html
from pydantic_core import to_json

from trials.access import Actor
from trials.problems import Problem
from trials.record.receipts import Once


class Section(NamedTuple):
    title: str
    fields: Sequence[forms.BoundField]
    folded: bool = False
    note: str = ""

    @property
    def is_open(self) -> bool:
        return any(field.errors for field in self.fields)


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def cards(choices: Iterable[tuple[str, str, str]], **options: Any) -> forms.ChoiceField:
    """Radio buttons, each with a value, a title and a line of explanation."""
    labelled = [
        (value, format_html("<span><b>{}</b> <small>{}</small></span>", title, note))
        for value, title, note in choices
    ]
    widget = forms.RadioSelect(attrs={"class": "cards"})
    return forms.ChoiceField(choices=labelled, widget=widget, **options)


def show_when(field: forms.Field, conditions: dict[str, list[str]]) -> forms.Field:
    """The field is hidden unless each of the named ones has one of its values."""
    if conditions:
        field.widget.attrs["data-when"] = to_json(conditions).decode()
    return field


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def reason_field(required: bool = False) -> forms.CharField:
    return forms.CharField(label="Reason", help_text="Kept in the record.", required=required)


class Form(forms.Form):
    """The service checks the rules. A form only reads what was typed, and marks what was wrong."""

    token = forms.CharField(widget=forms.HiddenInput, initial=secrets.token_hex, required=False)

    outdated = False  # somebody else has changed the design since the form was opened

    def sections(self) -> list[Section]:
        return [Section("", self.visible_fields())]

    def section(
        self, title: str, names: Iterable[str], folded: bool = False, note: str = ""
    ) -> Section:
        return Section(title, [self[name] for name in names], folded, note)

    def given(self, *names: str) -> dict[str, Any]:
        """Those of the fields that were filled in."""
        values = {name: self.cleaned_data.get(name) for name in names}
        return {name: value for name, value in values.items() if value not in (None, "", [])}

    def once(self, actor: Actor, request: object, token: str = "") -> Once:
        """A double click or a reload sends the same token and data, and so does nothing again."""
        token = token or self.cleaned_data["token"] or secrets.token_hex()
        return Once.of(actor, to_json([token, request]).decode(), request)

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """A Problem ends the block, and becomes the form's errors."""
        try:
            yield
        except Problem as problem:
            if problem.status == 403:
                raise
            for fault in problem.errors or [{"field": problem.field, "detail": problem.detail}]:
                self.mark(fault.get("field") or "", fault["detail"])

    def mark(self, path: str, message: str) -> None:
        """`path` is the place in the service's data, such as `subjects[2]`."""
        name = re.split(r"[.\[]", path)[0]
        visible = name in self.fields and not self[name].is_hidden
        if line := re.match(r"\w+\[(\d+)\]", path):
            message = f"Entry {int(line[1]) + 1}: {message}"
        self.outdated |= name == "version"
        self.add_error(name if visible else None, message)
