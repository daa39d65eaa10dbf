"""The diary, in which the plans of a schedule are fetched and scored."""

from itertools import zip_longest

from django.http import HttpResponse

from dashboard import rows
from dashboard.forms.base import Form, posted
from dashboard.forms.diary import DiaryForm
from dashboard.visits import Visit, trial_view
from dashboard.wording import outcome
from trials import queries
from trials.access import Right
from trials.models import Allocation
from trials.services.allocations import allocate
from trials.services.outcomes import report


@trial_view(Right.TAKE_PART)
def today(visit: Visit) -> HttpResponse:
    """The plan that has waited longest for its score, or a button to get the next."""
    visit.require_palette()
    form = Form(posted(visit.request))
    if form.is_valid():
        with form.refusals():
            done = allocate(visit.actor, visit.slug, {}, form.once(visit.actor, visit.request.path))
            return visit.go("diary", *done.ids.encode([done.allocations[0].sequence]))
    waiting = queries.allocations(visit.state, {"status": "pending"}).filter(answered=False)
    if not form.is_bound and (row := waiting.order_by("sequence").first()):
        return _diary(visit, row, DiaryForm(None, visit.state.design))
    intro = "Get the next plan, try it, and come back here to score it."
    return visit.page(
        "form", form=form, title="No plan is waiting", intro=intro, submit="Get a plan"
    )


@trial_view(Right.TAKE_PART)
def diary(visit: Visit, id: str) -> HttpResponse:
    """An equal repeat changes nothing, so the form needs no token."""
    visit.require_palette()
    row = queries.allocation(visit.state, id)
    form = DiaryForm(posted(visit.request), visit.state.design)
    if form.is_valid():
        with form.refusals():
            done = report(visit.actor, visit.slug, {"allocation": id} | form.outcome())
            answer = done.allocations[0].answer
            score = "missing" if answer is None else outcome(done.design, 0, answer)
            return visit.go("today", saying=f"Recorded: {score}.")
    return _diary(visit, row, form)


def _diary(visit: Visit, row: Allocation, form: DiaryForm) -> HttpResponse:
    (entry,) = rows.shown(visit.state, [row])
    plan = list(zip_longest(entry.cells, form.marks()))
    is_open = row.status == "pending" and not row.answered
    return visit.page("combinations/diary", entry=entry, plan=plan, form=form, is_open=is_open)
