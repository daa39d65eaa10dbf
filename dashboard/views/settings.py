"""A trial's design and life: amending, pausing, finishing, copying, erasing and deleting."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from dashboard.forms.base import posted
from dashboard.forms.trials import (
    CombinationDesignForm,
    DeletionForm,
    DesignForm,
    ErasureForm,
    Naming,
    StatusForm,
)
from dashboard.views.simulations import calibrated_rules
from dashboard.visits import Visit, trial_view
from trials.access import Right
from trials.problems import invalid
from trials.services.amendments import amend_trial
from trials.services.corrections import erase_subject
from trials.services.design_rules import NEXT_STATUSES
from trials.services.trials import copy_trial, delete_trial

_MOVES = {
    "running": ("Run", "Allocate to new subjects."),
    "paused": ("Pause", "Stop allocating for now. Outcomes are still accepted."),
    "finished": ("Finish", "Stop allocating for good. Late outcomes are still accepted."),
    "archived": ("Archive", "Stop for good, and put it away. It can be read but not changed."),
}


@trial_view(Right.CHANGE)
def design(visit: Visit) -> HttpResponse:
    state, data, job = visit.state, posted(visit.request), visit.request.GET.get("simulation")
    form: CombinationDesignForm | DesignForm
    if state.design.space:
        form = CombinationDesignForm(data, state.trial, state.design)
    else:
        form = DesignForm(data, state.trial, job and calibrated_rules(visit, job))
    if form.is_valid():
        with form.refusals():
            amend_trial(visit.actor, visit.slug, form.change())
            return visit.go("design", saying="Saved.")
    intro = f"Version {visit.state.trial.version}. A change applies from the next allocation on."
    if job:
        intro += " The simulation's stopping rules are filled in below, and not yet saved."
    return visit.page("form", form=form, title="Design", intro=intro, submit="Save")


@trial_view(Right.CHANGE)
def status(visit: Visit) -> HttpResponse:
    moves = [(each, *_MOVES[each]) for each in NEXT_STATUSES[visit.state.trial.status]]
    form = StatusForm(posted(visit.request), moves)
    form.initial["status"] = visit.request.GET.get("status")
    if form.is_valid():
        with form.refusals():
            amend_trial(visit.actor, visit.slug, form.given("status", "reason"))
            return visit.go("trial", saying=f"The trial is {form.cleaned_data['status']}.")
    intro = f"The trial's status is {visit.state.trial.status}."
    return visit.page("form", form=form, title="Status", intro=intro, submit="Change the status")


@trial_view(Right.CHANGE)
def copy(visit: Visit) -> HttpResponse:
    visit.actor.require(Right.CHANGE, None)
    name = f"Copy of {visit.state.trial.name or visit.slug}"
    form = Naming(posted(visit.request), initial={"name": name})
    if form.is_valid():
        with form.refusals():
            once = form.once(visit.actor, [visit.slug, form.names()])
            slug = copy_trial(visit.actor, visit.slug, form.names(), once)
            messages.success(visit.request, "Here is the copy, as a draft.")
            return redirect("trial", slug)
    intro = "A new draft with this design, and none of the record."
    return visit.page("form", form=form, title="Copy the design", intro=intro, submit="Copy")


@trial_view(Right.CHANGE)
def erase(visit: Visit) -> HttpResponse:
    form = ErasureForm(posted(visit.request))
    if form.is_valid():
        with form.refusals():
            body = form.given("subject")
            erase_subject(visit.actor, visit.slug, body, form.once(visit.actor, body))
            return visit.go("erase", saying="The subject's id has been erased.")
    intro = (
        "Forgets a subject's id, and any reasons given about it, for good. "
        "Its allocation and outcome still count."
    )
    return visit.page(
        "form", form=form, danger=True, title="Erase a subject", intro=intro, submit="Erase"
    )


@trial_view(Right.CHANGE)
def delete(visit: Visit) -> HttpResponse:
    form = DeletionForm(posted(visit.request))
    if form.is_valid():
        with form.refusals():
            if form.cleaned_data["slug"] != visit.slug:
                raise invalid("slug", f"Type “{visit.slug}”.")
            delete_trial(visit.actor, visit.slug)
            messages.success(visit.request, "The trial has been deleted.")
            return redirect("trials")
    intro = (
        f"Removes “{visit.slug}” with its whole record and its keys, for good. "
        "Only a draft or an archived trial can be deleted."
    )
    return visit.page(
        "form", form=form, danger=True, title="Delete this trial", intro=intro, submit="Delete"
    )
