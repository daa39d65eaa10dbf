"""Keys for programs."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from dashboard.forms.access import KeyForm
from dashboard.forms.base import posted
from dashboard.paging import page_of
from dashboard.visits import actor_of
from trials.access import Right
from trials.services import keys


def key_list(request: HttpRequest) -> HttpResponse:
    page = page_of(request, keys.keys_managed_by(actor_of(request)), "-id")
    return render(request, "dashboard/keys.html", {"page": page})


def new_key(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    actor.require_somewhere(Right.CHANGE)
    form = KeyForm(posted(request), actor, initial={"trial": request.GET.get("trial")})
    if form.is_valid():
        with form.refusals():
            body = form.given("name", "role", "trial")
            key, secret = keys.create_key(actor, body, form.once(actor, body))
            # No redirect: the secret would have to wait in a session or a cookie.
            return render(request, "dashboard/key.html", {"key": key, "secret": secret})
    context = {"form": form, "title": "New key", "submit": "Create"}
    return render(request, "dashboard/form.html", context)


@require_POST
def revoke(request: HttpRequest, id: int) -> HttpResponse:
    keys.revoke_key(actor_of(request), id)
    messages.success(request, "The key no longer works.")
    return redirect("keys")
