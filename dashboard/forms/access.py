"""Logins, roles and keys."""

from typing import Any

from django import forms
from django.http import QueryDict

from dashboard.forms.base import Form, cards
from trials.access import Actor, Right
from trials.models import Trial

_ROLES = [
    ("client", "Client", "Asks for arms and reports outcomes. Sees no results."),
    ("analyst", "Analyst", "Reads everything, and changes nothing."),
    ("admin", "Admin", "Does all of that, and makes changes."),
]


class RoleForm(Form):
    role = cards(_ROLES, label="Role", initial="client")

    def __init__(self, data: QueryDict | None, actor: Actor, **options: Any) -> None:
        super().__init__(data, **options)
        slugs = actor.trials_with(Right.CHANGE)
        trials = Trial.objects.all() if slugs is None else Trial.objects.filter(slug__in=slugs)
        choices = [("", "Every trial")] * (slugs is None) + [
            (slug, f"{name} ({slug})" if name else slug)
            for slug, name in trials.order_by("name", "slug").values_list("slug", "name")
        ]
        self.fields["trial"] = forms.ChoiceField(label="Where", choices=choices, required=False)


class PasswordForm(Form):
    password = forms.CharField(
        label="Password",
        help_text="At least 8 characters. They can change it once they have logged in.",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class PersonForm(RoleForm, PasswordForm):
    field_order = ["username", "password"]

    username = forms.CharField(label="Login name", widget=forms.TextInput({"autocomplete": "off"}))


class KeyForm(RoleForm):
    field_order = ["name"]

    name = forms.CharField(label="What is it for?", help_text="Such as “web shop”.")
