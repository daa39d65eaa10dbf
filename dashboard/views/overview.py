"""A trial at a glance, and the calls that connect a program to it."""

import json
import shlex

from django.conf import settings
from django.http import HttpResponse

from allocation.arm_design import END
from dashboard import attention, reasons
from dashboard.charts import over_time
from dashboard.charts.bars import bars
from dashboard.charts.beliefs import beliefs
from dashboard.views import combinations
from dashboard.visits import Visit, trial_view
from trials import history, queries
from trials.access import Right

_MOST_ARMS = 10


@trial_view(Right.READ, Right.TAKE_PART)
def overview(visit: Visit) -> HttpResponse:
    if not visit.may(Right.READ):
        return visit.go("allocate")
    state, design = visit.state, visit.state.design
    if visit.request.headers.get("Seen-Position") == str(state.trial.position):
        return HttpResponse(status=204)
    if design.space:
        return combinations.overview(visit)
    standings, moments = queries.present_standings(state), history.moments(state)
    ranking, headline = reasons.ranked(design, standings), reasons.headline(state, standings)
    shown = ranking[:_MOST_ARMS]
    if headline.arm is not None and headline.arm not in shown:
        shown[-1] = headline.arm
    return visit.page(
        "overview",
        headline=headline,
        notices=list(attention.notices(state, standings)),
        observed=sum(standing.counts.observed for standing in standings),
        pending=sum(standing.counts.pending for standing in standings),
        bars=bars(standings, shown),
        beliefs=beliefs(design, standings, shown),
        charts=over_time.arm_charts(design, moments, ranking),
        gain=over_time.gain(design, moments, standings),
    )


@trial_view(Right.READ, Right.TAKE_PART)
def connect(visit: Visit) -> HttpResponse:
    site = settings.NEXTARM_URL or visit.request.build_absolute_uri("/").rstrip("/")
    address = f"{site}/api/v1/trials/{visit.slug}"
    outcome = {"subject": "subject-1", "value": _likely_value(visit)}
    strata = visit.state.design.strata
    ask = {"subject": "subject-1"} | ({"stratum": strata[0]} if strata else {})
    given, seen, how = "arm", "arms", "how the arms stand"
    if visit.state.design.space:
        given, seen, how = "combination", "learned", "what was learned"
    calls = {
        f"Ask which {given} a subject gets": _curl(f"{address}/allocations", ask),
        "Report what came of it": _curl(f"{address}/outcomes", outcome),
        f"See {how}, with an analyst's or an admin's key": _curl(f"{address}/{seen}"),
    }
    return visit.page("connect", calls=calls.items())


def _likely_value(visit: Visit) -> float | str:
    """One that the trial would accept."""
    design = visit.state.design
    if design.outcome.type == "staged":
        return END
    low, high = design.outcome.min, design.outcome.max
    value = 1 if low is None else max(1, low)
    return value if high is None else min(value, high)


def _curl(address: str, body: object = None) -> str:
    parts = [f"curl {shlex.quote(address)}", '-H "Authorization: Bearer $NEXTARM_KEY"']
    if body:
        parts += ["-H 'Content-Type: application/json'", f"-d {shlex.quote(json.dumps(body))}"]
    return " \\\n  ".join(parts)
