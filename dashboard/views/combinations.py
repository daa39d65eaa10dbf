"""A trial of combinations: its generations, and what it has learned."""

from typing import Any

from django.http import HttpResponse

from dashboard import attention, generations, reasons, rows
from dashboard.forms.analysis import SchemaForm
from dashboard.paging import numbered_page, page_of
from dashboard.visits import Visit, trial_view
from trials import combinations, queries
from trials.access import Right
from trials.problems import Problem

_MOST_LEVELS = 60


def overview(visit: Visit) -> HttpResponse:
    state, palette = visit.state, visit.require_palette()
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
    upcoming, palette = combinations.upcoming(visit.state), visit.require_palette()
    page = numbered_page(visit.request, upcoming["members"], palette.most_rows)
    coming = [palette.of_levels(each) for each in page]
    return visit.page(
        "combinations/preview", number=upcoming["generation"], page=page, coming=coming
    )


@trial_view(Right.READ)
def generation_list(visit: Visit) -> HttpResponse:
    found = list(combinations.generations(visit.state))
    page = numbered_page(visit.request, found[::-1])
    chart = generations.fitness(visit.state.design, found)
    return visit.page("combinations/generations", page=page, chart=chart)


@trial_view(Right.READ)
def generation(visit: Visit, number: int) -> HttpResponse:
    members = queries.allocations(visit.state, {"generation": number})
    page = page_of(visit.request, members, "sequence", visit.require_palette().most_rows)
    if not page.rows:
        raise Problem(
            404, "unknown_generation", "No member of that generation has been handed out."
        )
    entries = rows.shown(visit.state, page.rows)
    return visit.page("combinations/generation", number=number, page=page, entries=entries)


@trial_view(Right.READ)
def learned(visit: Visit) -> HttpResponse:
    form, palette = SchemaForm(visit.request.GET), visit.require_palette()
    context = findings(visit, visit.request.GET.get("factor", ""))
    if form.is_valid() and form.given("pattern"):
        with form.refusals():
            found = combinations.schema(visit.state, form.given("pattern"))
            context |= {"schema": found, "schema_cells": palette.of_levels(found["levels"])}
    example = palette.cell(0, 0)
    return visit.page("combinations/learned", form=form, example=example, **context)


def findings(visit: Visit, factor: str = "") -> dict[str, Any]:
    found, palette = combinations.learned(visit.state, {"pairs": 10}), visit.require_palette()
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
