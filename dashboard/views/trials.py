"""The list of trials, and making a new one."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from dashboard import attention, generations, reasons
from dashboard.forms.base import posted
from dashboard.forms.combinations import KINDS
from dashboard.forms.trials import NewCombinationsForm, NewTrialForm
from dashboard.navigation import Link
from dashboard.paging import page_of, searched_for
from dashboard.views.arms import mention_ignored
from dashboard.visits import actor_of
from trials import queries
from trials.access import Actor, Right
from trials.models import Trial
from trials.problems import Problem
from trials.services.trials import create_trial

_PAGE = 20
_KINDS = {"": "A list of options", "factors": "Combinations", "schedule": "A schedule"}


def trial_list(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    trials = Trial.objects.all()
    if None not in actor.rights:
        trials = trials.filter(slug__in=list(actor.rights))
    search, archived = searched_for(request), "archived" in request.GET
    put_away = trials.filter(status="archived")
    if search:
        trials = trials.filter(Q(name__icontains=search) | Q(slug__icontains=search))
    else:
        trials = put_away if archived else trials.exclude(status="archived")
    page = page_of(request, trials, "-id", _PAGE)
    context = {
        "page": page,
        "entries": [{"trial": trial} | _summary(actor, trial) for trial in page.rows],
        "search": search,
        "archived": archived,
        "any_archived": put_away.exists(),
        "may_create": actor.may(Right.CHANGE, None),
    }
    return render(request, "dashboard/trials.html", context)


def new_trial(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    actor.require(Right.CHANGE, None)
    kind, data = request.GET.get("kind", ""), posted(request)
    kind = kind if kind in KINDS else ""
    form = NewCombinationsForm(data, kind) if kind else NewTrialForm(data)
    if form.is_valid():
        with form.refusals():
            body = form.body()
            slug = create_trial(actor, body, form.once(actor, body))
            messages.success(request, "Your trial is ready.")
            if isinstance(form, NewTrialForm):
                mention_ignored(request, form)
            return redirect("connect", slug)
    kinds = [Link(label, f"?kind={each}", each == kind) for each, label in _KINDS.items()]
    return render(request, "dashboard/new_trial.html", {"form": form, "kind": kind, "kinds": kinds})


def _summary(actor: Actor, trial: Trial) -> dict[str, Any]:
    """Nothing for somebody who may not read it, or if it has just been deleted."""
    with suppress(Problem), queries.read(actor, trial.slug) as state:
        standings = queries.present_standings(state)
        leader = reasons.leader(state.design, standings)
        return {
            "design": state.design,
            "generation": state.design.space and generations.present_generation(state),
            "leader_number": leader,
            "leader": None if leader is None else standings[leader],
            "pending": sum(standing.counts.pending for standing in standings),
            "notices": [*attention.standstill(state), *attention.notices(state, standings)],
        }
    return {}
