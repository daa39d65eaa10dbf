"""What a trial has shown about its arms: at once from its totals, or by replaying its record."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.http import HttpResponse

from allocation.inference.stopping_design import why_no_means
from allocation.inference.weighting import WeightedEstimates
from dashboard import paging, results
from dashboard.forms.analysis import LevelForm, ReplaysForm, WeightingForm
from dashboard.forms.base import Form, posted
from dashboard.views.jobs import waiting_page
from dashboard.visits import Visit, trial_view
from trials.access import Right
from trials.analysis import replays, totals
from trials.background.jobs import JobFunction
from trials.models import Job, JobStatus
from trials.services.members import require_arms


class Method(NamedTuple):
    title: str
    intro: str
    form: type[Form]
    start: Callable[..., Job]
    run: JobFunction


METHODS = {
    "weighting": Method(
        "Weighted estimates",
        "Estimates that undo the bias of adaptive allocation. Their intervals are narrower than "
        "the confidence sequences, but approximate, and good for one look only. The design must "
        "have had a floor under every arm's probability.",
        WeightingForm,
        replays.start_weighting,
        replays.run_weighting,
    ),
    "rerandomisation": Method(
        "Re-randomisation test",
        "Tests that no arm changes any subject's outcome, by replaying the trial with other "
        "random draws. It needs a randomised design, holds under drift, and is for one look only.",
        ReplaysForm,
        replays.start_test,
        replays.run_test,
    ),
}


@trial_view(Right.READ)
def analysis(visit: Visit) -> HttpResponse:
    design = visit.state.design
    form = LevelForm({"confidence": visit.request.GET.get("confidence", "0.95")})
    found = totals.analysis(visit.state, form.cleaned_data if form.is_valid() else None)
    if reason := why_no_means(design):
        return visit.page("analysis/results", reason=reason)
    page = paging.numbered_page(visit.request, results.ranked(design, found))
    return visit.page(
        "analysis/results",
        form=form,
        page=page,
        analysis=found,
        headline=results.headline(design, found),
        tables=results.of_sequences(design, found, page),
    )


@trial_view(Right.READ)
def start(visit: Visit, method: str) -> HttpResponse:
    require_arms(visit.state.design, "This analysis")
    way = METHODS[method]
    form = way.form(posted(visit.request))
    if form.is_valid():
        with form.refusals():
            body = form.given("confidence", "replays")
            once = form.once(visit.actor, [visit.slug, body])
            return visit.go(f"{method}-job", way.start(visit.actor, visit.slug, body, once).pk)
    earlier = replays.started(visit.actor, visit.slug, way.run).defer("result")[:10]
    words = {"title": way.title, "intro": way.intro, "submit": "Start"}
    return visit.page("start_job", form=form, earlier=earlier, to=f"{method}-job", **words)


@trial_view(Right.READ)
def job(visit: Visit, method: str, id: str) -> HttpResponse:
    way = METHODS[method]
    if visit.request.method == "POST":
        replays.cancel(visit.actor, visit.slug, way.run, id)
        return visit.go(f"{method}-job", id)
    found = replays.find(visit.actor, visit.slug, way.run, id)
    refused = found.status == JobStatus.FAILED and (found.result or {}).get("status") == 409
    if found.status != JobStatus.DONE and not refused:
        return waiting_page(visit, found, way.title, method)
    context: dict[str, Any] = {"way": way, "job": found, "method": method, "refused": refused}
    if method == "weighting" and not refused:
        estimates = WeightedEstimates.model_validate(found.result)
        page = paging.numbered_page(visit.request, range(len(estimates.arms)))
        context |= {
            "page": page,
            "tables": results.of_weighting(visit.state.design, estimates, page),
        }
    return visit.page("analysis/job", **context)
