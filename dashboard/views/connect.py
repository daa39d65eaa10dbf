"""The calls that connect a program to a trial."""

import json
import shlex

from django.conf import settings
from django.http import HttpResponse

from allocation.arm_design import END
from dashboard.visits import Visit, trial_view
from trials.access import Right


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
