"""The record: allocations, outcomes and changes of design, and why each arm was given."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from dashboard import reasons, rows
from dashboard.changes import in_words
from dashboard.charts.bars import bars
from dashboard.forms.base import posted
from dashboard.forms.log import LogFilter, OutcomeLogFilter
from dashboard.forms.outcomes import CorrectionForm
from dashboard.paging import page_of
from dashboard.visits import Visit, actor_of, trial_view
from dashboard.wording import count_of
from trials import queries
from trials.access import Right
from trials.models import Allocation
from trials.problems import Problem
from trials.record import designs
from trials.services import audit
from trials.services.corrections import correct

_MOST_ARMS = 20


@trial_view(Right.READ)
def allocations(visit: Visit) -> HttpResponse:
    form = LogFilter(visit.request.GET, visit.state.design)
    found = Allocation.objects.none()
    if form.is_valid():
        with form.refusals():
            found = queries.allocations(visit.state, form.given(*form.fields))
    page = page_of(visit.request, found, "-sequence")
    return visit.page("log", form=form, page=page, entries=rows.shown(visit.state, page.rows))


@trial_view(Right.READ)
def outcomes(visit: Visit) -> HttpResponse:
    form = OutcomeLogFilter(visit.request.GET)
    log = queries.outcome_log(visit.state, {})
    page = page_of(
        visit.request, log.filter(**form.given("kind")) if form.is_valid() else log, "-number"
    )
    entries = rows.shown(visit.state, page.rows)
    return visit.page("outcome_log", form=form, page=page, entries=entries)


@trial_view(Right.READ)
def versions(visit: Visit) -> HttpResponse:
    page = page_of(visit.request, visit.state.trial.amendments.all(), "-version")
    return visit.page("versions", page=page, entries=[(row, in_words(row)) for row in page.rows])


@trial_view(Right.READ)
def trial_audit(visit: Visit) -> HttpResponse:
    entries = audit.entries(visit.actor, visit.slug)
    return visit.page("audit", page=page_of(visit.request, entries, "-id"))


def server_audit(request: HttpRequest) -> HttpResponse:
    page = page_of(request, audit.entries(actor_of(request), None), "-id")
    return render(request, "dashboard/audit.html", {"page": page})


@trial_view(Right.READ)
def allocation(visit: Visit, id: str) -> HttpResponse:
    state = visit.state
    row = queries.allocation(state, id)
    form = CorrectionForm(posted(visit.request), state.design, row)
    if form.is_bound:
        visit.actor.require(Right.CHANGE, visit.slug)
    if form.is_valid():
        with form.refusals():
            body = form.outcome() | form.given("reason", "whole_batch")
            done = correct(visit.actor, visit.slug, id, body, form.once(visit.actor, [id, body]))
            corrected = f"Corrected {count_of(len(done.allocations), 'allocation')}."
            return visit.go("allocation", id, saying=corrected if done.created else "No change.")
    steps = list(queries.outcome_log(state, {"allocation": id}).order_by("number"))
    return visit.page(
        "allocation",
        entry=rows.shown(state, [row])[0],
        entries=rows.shown(state, steps),
        eligible=[state.design.arms[arm] for arm in row.eligible_arms or ()],
        form=form,
        **_explanation(visit, row),
    )


def _explanation(visit: Visit, row: Allocation) -> dict[str, Any]:
    if visit.state.design.space:
        return {}
    try:
        standings = queries.explain(visit.state, row)
    except Problem as problem:
        return {"unexplained": problem.detail}
    design = designs.at_version(visit.state.trial, row.design_version)
    shown = reasons.top_with(reasons.ranked(design, standings), _MOST_ARMS, row.arm)
    why = reasons.reason(design, standings, row.arm, past=True)
    return {"bars": bars(standings, shown), "why": why, "arms_then": len(standings)}
