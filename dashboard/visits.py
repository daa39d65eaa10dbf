"""What a view is handed: who is asking and, on a trial's pages, the trial as it stands."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Concatenate, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from django.http.response import HttpResponse
from django.shortcuts import redirect
from django.template import Engine, RequestContext

from dashboard import navigation
from dashboard.charts.grid import Palette
from trials.access import Actor, Right, actor_for_user
from trials.combinations import not_for_arms
from trials.record.state import TrialState, reading


def actor_of(request: HttpRequest) -> Actor:
    if "actor" not in vars(request):
        vars(request)["actor"] = actor_for_user(cast(User, request.user))
    return cast(Actor, vars(request)["actor"])


def site(request: HttpRequest) -> dict[str, Any]:
    """The context of every template."""
    if not (hasattr(request, "user") and request.user.is_authenticated):
        return {}
    return {"site_links": navigation.site_links(request, actor_of(request))}


@dataclass
class Visit:
    request: HttpRequest
    actor: Actor
    state: TrialState

    @property
    def slug(self) -> str:
        return self.state.trial.slug

    @cached_property
    def palette(self) -> Palette | None:
        space = self.state.design.space
        return Palette(space) if space else None

    def require_palette(self) -> Palette:
        if self.palette is None:
            raise not_for_arms()
        return self.palette

    def may(self, right: Right) -> bool:
        return self.actor.may(right, self.slug)

    def page(self, template: str, **context: Any) -> HttpResponse:
        shared = {
            "trial": self.state.trial,
            "design": self.state.design,
            "palette": self.palette,
            "may": {right.name.lower(): self.may(right) for right in Right},
            "layout": "dashboard/trial.html",
            **navigation.trial_links(self.request, self.actor, self.slug, self.state.design),
        }
        page = Engine.get_default().get_template(f"dashboard/{template}.html")
        # Django's `render` leaves its context in a reference cycle, so every arm's figures would
        # stay in memory until a full collection. Here they are taken out again.
        stack = RequestContext(self.request)
        with stack.push(shared | context):
            return HttpResponse(page.render(stack))

    def go(self, name: str, *arguments: object, saying: str = "") -> HttpResponse:
        """On to another of this trial's pages."""
        if saying:
            messages.success(self.request, saying)
        return redirect(name, self.slug, *arguments)


TrialView = Callable[Concatenate[Visit, ...], HttpResponseBase]


def trial_view(*rights: Right) -> Callable[[TrialView], Callable[..., HttpResponseBase]]:
    """For a page that anybody with one of these rights in the trial may open."""

    def decorate(view: TrialView) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def opened(request: HttpRequest, slug: str, **parts: Any) -> HttpResponseBase:
            actor = actor_of(request)
            if not any(actor.may(right, slug) for right in rights):
                actor.require(rights[0], slug)
            with reading(slug) as state:
                return view(Visit(request, actor, state), **parts)

        return opened

    return decorate
