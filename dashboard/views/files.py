"""Importing outcomes and arms, with a preview first, and downloading the record."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from dashboard.forms.base import posted
from dashboard.forms.files import ArmReadingForm, OutcomeReadingForm, UploadForm
from dashboard.views.jobs import waiting_page
from dashboard.visits import Visit, trial_view
from dashboard.wording import count_of
from trials.access import Right
from trials.models import JobStatus
from trials.problems import Problem
from trials.record.receipts import at_most_once
from trials.services.members import require_arms
from trials.transfer import exports, imports, previews, sheets, uploads
from trials.transfer.arms import import_arms


@trial_view(Right.TAKE_PART)
def upload_outcomes(visit: Visit) -> HttpResponse:
    given = "each factor or slot" if visit.state.design.space else "the arm"
    intro = (
        f"A filled-in sheet, or earlier results with a column for {given} and one for the outcome. "
        "You see how it was read before anything counts."
    )
    return _upload(visit, "check-outcomes", title="Import outcomes", intro=intro)


@trial_view(Right.CHANGE)
def upload_arms(visit: Visit) -> HttpResponse:
    require_arms(visit.state.design, "This page")
    intro = "A row for each arm. Those that the trial already has stay as they are."
    return _upload(visit, "check-arms", title="Import arms", intro=intro)


@trial_view(Right.TAKE_PART)
def check_outcomes(visit: Visit, id: UUID) -> HttpResponse:
    """The choices are in the address, so what is confirmed is what was shown."""
    actor, slug = visit.actor, visit.slug
    form = OutcomeReadingForm(visit.request.GET, visit.may(Right.CHANGE), not visit.palette)
    context: dict[str, Any] = {}
    if form.is_valid() and visit.request.method == "POST":
        with form.refusals():
            once = form.once(actor, [str(id), form.choices()], token=str(id))
            job = at_most_once(once, lambda: str(imports.start(actor, slug, id, form.choices()).pk))
            return visit.go("import", job)
    with uploads.opened(actor, slug, id) as file:
        try:
            preview = previews.preview(actor, slug, file, form.choices())
            form.offer(preview["headings"], preview["columns"])
            context = {"preview": preview, "problems": preview["problems"]}
        except Problem as problem:
            context = {"problems": _listed(problem)}
    return visit.page("check_outcomes", form=form, **context)


@trial_view(Right.CHANGE)
def check_arms(visit: Visit, id: UUID) -> HttpResponse:
    form, confirmed = ArmReadingForm(visit.request.GET), visit.request.method == "POST"
    form.full_clean()
    with uploads.opened(visit.actor, visit.slug, id) as file:
        try:
            done = import_arms(visit.actor, visit.slug, file, form.choices(), preview=not confirmed)
        except Problem as problem:
            return visit.page("check_arms", form=form, problems=_listed(problem))
    if confirmed:
        return visit.go("arms", saying=f"Added {count_of(len(done['added']), 'arm')}.")
    return visit.page("check_arms", form=form, preview=done)


@trial_view(Right.TAKE_PART, Right.READ)
def import_job(visit: Visit, id: UUID) -> HttpResponse:
    if visit.request.method == "POST":
        imports.cancel(visit.actor, visit.slug, id)
        return redirect(visit.request.path)
    job = imports.job(visit.actor, visit.slug, id)
    if job.status == JobStatus.DONE:
        return visit.page("imported", tally=job.result)
    return waiting_page(visit, job, "Import", "import-outcomes")


@trial_view(Right.READ, Right.TAKE_PART)
def downloads(visit: Visit) -> HttpResponse:
    return visit.page("downloads")


@trial_view(Right.READ)
def export(visit: Visit) -> HttpResponseBase:
    return exports.export(visit.actor, visit.slug, visit.request.GET.dict()).response()


@trial_view(Right.READ, Right.TAKE_PART)
def bench_sheet(visit: Visit) -> HttpResponseBase:
    return sheets.bench_sheet(visit.actor, visit.slug, visit.request.GET.dict()).response()


def _upload(visit: Visit, then: str, **words: str) -> HttpResponse:
    form = UploadForm(posted(visit.request), visit.request.FILES or None)
    if form.is_valid():
        try:
            return visit.go(then, uploads.store(visit.actor, visit.slug, form.contents()).pk)
        except Problem as problem:
            form.add_error("file", problem.detail)
    return visit.page("form", form=form, submit="Preview", **words)


def _listed(problem: Problem) -> list[dict[str, Any]]:
    return problem.errors or [{"detail": problem.detail}]
