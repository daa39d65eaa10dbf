"""Entering outcomes: down the list of pending ones, or by subject."""

import re
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from dashboard import rows, wording
from dashboard.forms.base import posted
from dashboard.forms.outcomes import ReportForm, choices_for, read_outcome
from dashboard.paging import page_of, searched_for
from dashboard.visits import Visit, trial_view
from trials import queries
from trials.access import Right
from trials.problems import Problem
from trials.services.outcomes import report

_LONGEST_SEARCH = 201  # already more than any subject has


@trial_view(Right.TAKE_PART)
def pending(visit: Visit) -> HttpResponse:
    state, reads = visit.state, visit.may(Right.READ)
    waiting = queries.allocations(state, {"status": "pending"}).filter(answered=False)
    if search := searched_for(visit.request):
        waiting = waiting.filter(subject__regex=_in_any_case(search))
    # The pages go by ids, since a client is shown no sequence numbers.
    (after,) = state.ids.decode([visit.request.GET.get("from", "")])
    page = page_of(visit.request, waiting.filter(sequence__gt=after), "sequence")
    staged = reads and state.design.outcome.type == "staged"
    stages = [view.stage for view in state.engine.describe()] if staged else None
    entries = [
        (entry, choices_for(state.design, entry.arm, stages[entry.row.arm] if stages else None))
        for entry in rows.shown(state, page.rows)
    ]
    onward = page.onward and entries[-1][0].id
    return visit.page("pending", entries=entries, search=search, onward=onward)


@require_POST
@trial_view(Right.TAKE_PART)
def enter(visit: Visit, id: str) -> HttpResponse:
    """One row of the pending list. An equal repeat changes nothing, so it needs no token."""
    typed, design = visit.request.POST, visit.state.design
    context: dict[str, Any] = {"id": id, "trial": visit.state.trial}
    try:
        outcome: dict[str, Any] = {"status": "missing"}
        if "missing" not in typed:
            outcome = {"value": read_outcome(design, typed.get("value", ""))}
        done = report(visit.actor, visit.slug, {"allocation": id} | outcome)
    except Problem as problem:
        context["refusal"] = problem.detail
    else:
        (row,) = done.allocations
        answer = wording.outcome(done.design, row.arm, row.answer)
        context["answer"] = "Missing" if row.answer is None else answer
    if "HX-Request" in visit.request.headers:
        context["correctable"] = visit.may(Right.CHANGE)
        return render(visit.request, "dashboard/parts/entered.html", context)
    if "refusal" in context:
        messages.error(visit.request, context["refusal"])
    return visit.go("pending", saying="Recorded." * ("answer" in context))


@trial_view(Right.TAKE_PART)
def by_subject(visit: Visit) -> HttpResponse:
    form = ReportForm(posted(visit.request), visit.state.design)
    if form.is_valid():
        with form.refusals():
            who = form.cleaned_data["subject"]
            named_by = "allocation" if any(visit.state.ids.decode([who])) else "subject"
            report(visit.actor, visit.slug, {named_by: who} | form.outcome())
            return visit.go("report", saying="Recorded.")
    return visit.page("form", form=form, title="Enter an outcome", submit="Record")


def _in_any_case(text: str) -> str:
    """A pattern, since in a subject the databases ignore the case of ASCII letters only."""
    spellings = ({letter, letter.lower(), letter.upper()} for letter in text[:_LONGEST_SEARCH])
    return "".join(f"(?:{'|'.join(map(re.escape, sorted(each)))})" for each in spellings)
