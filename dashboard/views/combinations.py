"""A trial of combinations: its generations, the diary, and what it has learned."""

from itertools import zip_longest
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse

from dashboard import attention, generations, reasons, rows
from dashboard.charts.grid import Palette
from dashboard.forms.base import Form, posted
from dashboard.forms.combinations import DiaryForm, SchemaForm
from dashboard.paging import SIZE, page_of
from dashboard.visits import Visit, trial_view
from dashboard.wording import outcome
from trials import combinations, queries
from trials.access import Right
from trials.models import Allocation
from trials.problems import Problem
from trials.services.allocations import allocate
from trials.services.outcomes import report

_MOST_LEVELS = 60


def overview(visit: Visit) -> HttpResponse:
    state, palette = visit.state, _palette(visit)
    standings, recent = queries.present_standings(state), generations.recent(state)
    upcoming, number = combinations.upcoming(state), generations.present_generation(state)
    newest = queries.allocations(state, {"generation": number}).order_by("sequence")
    members = list(newest.filter(sequence__gt=generations.recent_start(state))[: palette.most_rows])
    coming = upcoming["members"] if upcoming["generation"] == number or not members else []
    return visit.page(
        "combinations/overview",
        headline=reasons.next_generation(state, upcoming, recent),
        notices=list(attention.notices(state, standings)),
        counts=standings[0].counts,
        number=number if members else upcoming["generation"],
        entries=rows.shown(state, members),
        coming=[palette.of_levels(each) for each in coming[: palette.most_rows - len(members)]],
        chart=generations.fitness(state.design, recent),
    )


def preview(visit: Visit) -> HttpResponse:
    upcoming, palette = combinations.upcoming(visit.state), _palette(visit)
    page = Paginator(upcoming["members"], palette.most_rows).get_page(visit.request.GET.get("page"))
    coming = [palette.of_levels(each) for each in page]
    return visit.page(
        "combinations/preview", number=upcoming["generation"], page=page, coming=coming
    )


@trial_view(Right.READ)
def generation_list(visit: Visit) -> HttpResponse:
    found = list(combinations.generations(visit.state))
    page = Paginator(found[::-1], SIZE).get_page(visit.request.GET.get("page"))
    chart = generations.fitness(visit.state.design, found)
    return visit.page("combinations/generations", page=page, chart=chart)


@trial_view(Right.READ)
def generation(visit: Visit, number: int) -> HttpResponse:
    members = queries.allocations(visit.state, {"generation": number})
    page = page_of(visit.request, members, "sequence", _palette(visit).most_rows)
    if not page.rows:
        raise Problem(
            404, "unknown_generation", "No member of that generation has been handed out."
        )
    entries = rows.shown(visit.state, page.rows)
    return visit.page("combinations/generation", number=number, page=page, entries=entries)


@trial_view(Right.READ)
def learned(visit: Visit) -> HttpResponse:
    form, palette = SchemaForm(visit.request.GET), _palette(visit)
    context = findings(visit, visit.request.GET.get("factor", ""))
    if form.is_valid() and form.given("pattern"):
        with form.refusals():
            found = combinations.schema(visit.state, form.given("pattern"))
            context |= {"schema": found, "schema_cells": palette.of_levels(found["levels"])}
    example = palette.cell(0, 0)
    return visit.page("combinations/learned", form=form, example=example, **context)


def findings(visit: Visit, factor: str = "") -> dict[str, Any]:
    found, palette = combinations.learned(visit.state, {"pairs": 10}), _palette(visit)
    of_factor = [each for each in found["levels"] if factor in each["levels"]]
    levels = generations.strongest(of_factor, len(of_factor))
    levels = levels or generations.strongest(
        found["levels"], _MOST_LEVELS if not palette.compact else 20
    )
    return {
        "best": [(palette.of_levels(each["levels"]), each) for each in found["best"]],
        "modelled": found["modelled"],
        "fitted": any(each["effect"] is not None for each in levels),
        "levels": generations.drawn(palette, levels),
        "all_levels": len(of_factor or found["levels"]),
        "factor": factor if of_factor else "",
        "pairs": generations.drawn(palette, found["pairs"]),
    }


@trial_view(Right.TAKE_PART)
def today(visit: Visit) -> HttpResponse:
    """The plan that has waited longest for its score, or a button to get the next."""
    _palette(visit)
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
    _palette(visit)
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


def _palette(visit: Visit) -> Palette:
    if visit.palette is None:
        raise Problem(409, "not_for_arms", "This is for trials with factors or a schedule.")
    return visit.palette
