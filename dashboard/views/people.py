"""Logins and their roles."""

from typing import Any

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.views import PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils import timezone

from dashboard.forms.access import PasswordForm, PersonForm, RoleForm
from dashboard.forms.base import posted
from dashboard.visits import actor_of
from trials.access import Actor, Right
from trials.problems import Problem
from trials.services import people


class ChangePassword(SuccessMessageMixin, PasswordChangeView):  # type: ignore[type-arg]
    template_name = "dashboard/form.html"
    title = "Change password"
    extra_context = {"submit": "Change password"}
    success_url = reverse_lazy("trials")
    success_message = "Your password has been changed."


def person_list(request: HttpRequest) -> HttpResponse:
    context = {"people": people.people(actor_of(request)), "locked": _locked_out()}
    return render(request, "dashboard/people.html", context)


def new_person(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    actor.require(Right.CHANGE, None)
    form = PersonForm(posted(request), actor)
    if form.is_valid():
        with form.refusals():
            made = people.create_person(actor, form.given("username", "password", "role", "trial"))
            messages.success(request, f"{made.username} can now log in.")
            return redirect("people")
    return render(
        request, "dashboard/form.html", {"form": form, "title": "New login", "submit": "Create"}
    )


def person(request: HttpRequest, id: int) -> HttpResponse:
    actor, action = actor_of(request), request.POST.get("action")
    found = people.find_person(actor, id)
    role = RoleForm(request.POST if action == "role" else None, actor)
    password = PasswordForm(request.POST if action == "password" else None, auto_id="new_%s")
    if role.is_valid():
        with role.refusals():
            people.give_role(actor, id, role.given("role", "trial"))
            return _saved(request)
    elif password.is_valid():
        with password.refusals():
            changed = people.reset_password(actor, id, password.given("password"))
            update_session_auth_hash(request, changed)
            return _saved(request)
    elif action in ("take", "on", "off", "unlock"):
        return _press(request, actor, id, action)
    context: dict[str, Any] = {"person": found, "role": role, "password": password}
    return render(request, "dashboard/person.html", context | {"locked": _locked_out()})


def _press(request: HttpRequest, actor: Actor, id: int, button: str) -> HttpResponse:
    try:
        if button == "take":
            people.take_role(actor, id, request.POST.get("trial") or None)
        elif button == "unlock":
            people.unlock(actor, id)
        else:
            people.set_active(actor, id, button == "on")
    except Problem as problem:
        messages.error(request, problem.detail)
        return redirect(request.path)
    return _saved(request)


def _saved(request: HttpRequest) -> HttpResponse:
    messages.success(request, "Saved.")
    return redirect(request.path)


def _locked_out() -> set[str]:
    since = timezone.now() - settings.AXES_COOLOFF_TIME
    recent = AccessAttempt.objects.filter(attempt_time__gte=since).values("username")
    failures = recent.annotate(failures=Sum("failures_since_start"))
    locked = failures.filter(failures__gte=settings.AXES_FAILURE_LIMIT)
    return set(locked.values_list("username", flat=True))
