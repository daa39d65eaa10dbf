"""Allocating from the dashboard, the sheet that results, and a look at the next decision."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from pydantic_core import from_json

from dashboard import paging, rows
from dashboard.charts.bars import bars
from dashboard.forms.allocations import Asking, BatchForm, ChosenForm, OneForm, PreviewForm
from dashboard.forms.base import posted
from dashboard.views import combinations
from dashboard.visits import Visit, trial_view
from trials import queries
from trials.access import Right
from trials.models import Allocation, Receipt
from trials.problems import Problem
from trials.record.group import Done
from trials.services.allocations import allocate, allocate_batch


@trial_view(Right.TAKE_PART)
def one(visit: Visit) -> HttpResponse:
    form = OneForm(posted(visit.request), visit.state.design, visit.may(Right.READ))
    return _ask(visit, form, allocate, title="Allocate one", submit="Allocate")


@trial_view(Right.TAKE_PART)
def batch(visit: Visit) -> HttpResponse:
    form = BatchForm(posted(visit.request), visit.state.design, visit.may(Right.READ))
    intro = "A plate, a clinic day or a round of funding. You get a sheet to print or download."
    return _ask(
        visit, form, allocate_batch, title="Allocate a batch", intro=intro, submit="Allocate"
    )


@trial_view(Right.CHANGE)
def chosen(visit: Visit) -> HttpResponse:
    form = ChosenForm(posted(visit.request), visit.state.design)
    title = "Record an allocation made by hand"
    intro = "For an outage or an override. The record marks it as not randomised."
    return _ask(visit, form, allocate, title=title, intro=intro, submit="Record")


@trial_view(Right.TAKE_PART)
def sheet(visit: Visit, digest: str) -> HttpResponse:
    """What one request allocated, found by its receipt, which only its sender knows."""
    trial = visit.state.trial
    receipt = Receipt.objects.filter(trial=trial, digest=digest).first()
    if receipt is None:
        raise Problem(404, "unknown_sheet", "There is no such sheet. One is kept for 30 days.")
    _, sequences = from_json(receipt.result)
    found = {
        each.sequence: each
        for each in Allocation.objects.filter(trial=trial, sequence__in=sequences)
    }
    return _sheet(visit, [found[sequence] for sequence in dict.fromkeys(sequences)])


@trial_view(Right.READ)
def batch_sheet(visit: Visit, id: str) -> HttpResponse:
    return _sheet(visit, list(queries.allocations(visit.state, {"batch": id}).order_by("sequence")))


@trial_view(Right.READ)
def preview(visit: Visit) -> HttpResponse:
    if visit.state.design.space:
        return combinations.preview(visit)
    form = PreviewForm(visit.request.GET, visit.state.design)
    context: dict[str, Any] = {}
    if form.is_valid():
        with form.refusals():
            possible = queries.preview(visit.state, form.body())
            by_number = {visit.state.numbers[each.design.key]: each for each in possible}
            shown = list(by_number)[: paging.SIZE]
            context = {"bars": bars(by_number, shown), "possible": len(possible)}
    return visit.page("preview", form=form, **context)


def _sheet(visit: Visit, found: list[Allocation]) -> HttpResponse:
    one_batch = len(found) > 1 and len({each.batch for each in found}) == 1
    return visit.page(
        "sheet", entries=rows.shown(visit.state, found), one_batch=one_batch, subtabs=[]
    )


def _ask(visit: Visit, form: Asking, service: Callable[..., Done], **words: str) -> HttpResponse:
    if form.is_valid():
        with form.refusals():
            once = form.once(visit.actor, [visit.request.path, form.body()])
            done = service(visit.actor, visit.slug, form.body(), once)
            known = "" if done.created else "Already allocated. It keeps what it was given."
            return visit.go("sheet", once.digest, saying=known)
    return visit.page("form", form=form, **words)
