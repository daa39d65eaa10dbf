"""Listing, adding, editing and retiring arms."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from allocation.design import ArmDesign
from dashboard import paging, reasons
from dashboard.forms.arms import ArmForm, ArmsForm, MoreArmsForm
from dashboard.forms.base import posted
from dashboard.visits import Visit, trial_view
from dashboard.wording import count_of, name_of
from trials import queries
from trials.access import Right
from trials.files.problems import listing
from trials.problems import Problem
from trials.services.amendments import add_arms, amend_arm
from trials.services.members import require_arms


@trial_view(Right.READ)
def arm_list(visit: Visit) -> HttpResponse:
    require_arms(visit.state.design, "This page")
    standings = queries.present_standings(visit.state)
    search = paging.searched_for(visit.request)
    found = [
        (number, standings[number])
        for number in reasons.ranked(visit.state.design, standings)
        if _matches(standings[number].design, search.casefold())
    ]
    page = paging.numbered_page(visit.request, found)
    return visit.page("arms", page=page, search=search)


@trial_view(Right.CHANGE)
def add(visit: Visit) -> HttpResponse:
    require_arms(visit.state.design, "This page")
    form = MoreArmsForm(posted(visit.request), visit.state.design)
    if form.is_valid():
        with form.refusals():
            body = {"arms": form.typed_arms(form.staged)} | form.given("reason")
            keys = add_arms(visit.actor, visit.slug, body, form.once(visit.actor, body))
            mention_ignored(visit.request, form)
            return visit.go("arms", saying=f"Added {count_of(len(keys), 'arm')}.")
    intro = "The arms that are already here keep what they have learned."
    return visit.page("form", form=form, title="Add arms", intro=intro, submit="Add")


@trial_view(Right.CHANGE)
def edit(visit: Visit, number: int) -> HttpResponse:
    arm, state = _arm(visit, number), visit.state
    form = ArmForm(posted(visit.request), state.design, number, state.trial.version)
    if form.is_valid():
        with form.refusals():
            amend_arm(visit.actor, visit.slug, arm.key, form.change())
            return visit.go("arms", saying="Saved.")
    intro = f"Requests and answers call it “{arm.key}”."
    return visit.page("form", form=form, title=name_of(arm), intro=intro, submit="Save")


@require_POST
@trial_view(Right.CHANGE)
def retire(visit: Visit, number: int) -> HttpResponse:
    arm, retired = _arm(visit, number), "restore" not in visit.request.POST
    amend_arm(visit.actor, visit.slug, arm.key, {"retired": retired})
    return visit.go("arms", saying=f"{name_of(arm)} is {'retired' if retired else 'back'}.")


def mention_ignored(request: HttpRequest, form: ArmsForm) -> None:
    if form.ignored:
        messages.warning(request, f"These pasted columns were not used: {listing(form.ignored)}.")


def _matches(arm: ArmDesign, search: str) -> bool:
    return search in arm.key.casefold() or search in arm.label.casefold()


def _arm(visit: Visit, number: int) -> ArmDesign:
    require_arms(visit.state.design, "This page")
    if number >= len(visit.state.design.arms):
        raise Problem(404, "unknown_arm", "This trial has no such arm.")
    return visit.state.design.arms[number]
