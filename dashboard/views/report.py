"""The printable report, and what lets somebody else check the record."""

from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.utils import timezone

from allocation.engine import Counts
from allocation.inference.stopping_design import why_no_means
from allocation.inference.weighting import WeightedEstimates
from dashboard import changes, generations, reasons, results
from dashboard.charts import over_time
from dashboard.views.analysis import METHODS
from dashboard.views.combinations import findings
from dashboard.visits import Visit, trial_view
from trials import combinations, history, queries
from trials.access import Right
from trials.analysis import replays, totals
from trials.models import JobStatus
from trials.record.chain import seed_hash
from trials.services import audit

_MOST_AMENDMENTS = 500


@trial_view(Right.READ)
def report(visit: Visit) -> HttpResponse:
    state, trial = visit.state, visit.state.trial
    standings = queries.present_standings(state)
    amendments = trial.amendments.filter(version__lte=trial.version).order_by("version")
    return visit.page(
        "analysis/report",
        now=timezone.now(),
        settings=changes.design_in_words(state.design),
        entries=[(row, changes.in_words(row)) for row in amendments[:_MOST_AMENDMENTS]],
        standings=standings,
        flow=Counts(*map(sum, zip(*(each.counts for each in standings), strict=True))),
        seed_hash=seed_hash(trial.seed),
        **(_of_combinations(visit) if state.design.space else _of_arms(visit, standings)),
    )


@trial_view(Right.READ)
def proof(visit: Visit) -> HttpResponse:
    return visit.page("analysis/proof", seed_hash=seed_hash(visit.state.trial.seed))


@trial_view(Right.READ)
def record(visit: Visit) -> HttpResponseBase:
    return audit.export_record(visit.actor, visit.slug).response()


def _of_combinations(visit: Visit) -> dict[str, Any]:
    chart = generations.fitness(visit.state.design, combinations.generations(visit.state))
    return findings(visit) | {"chart": chart}


def _of_arms(visit: Visit, standings: list[queries.Standing]) -> dict[str, Any]:
    design = visit.state.design
    ranking = reasons.ranked(design, standings)
    charts = over_time.arm_charts(design, history.moments(visit.state), ranking)
    context: dict[str, Any] = {"chart": charts[0] if charts else None}
    if reason := why_no_means(design):
        return context | {"reason": reason}
    found = totals.analysis(visit.state)
    tables = results.of_sequences(design, found, results.ranked(design, found))
    context |= {"analysis": found, "headline": results.headline(design, found), "tables": tables}
    for name, way in METHODS.items():
        done = replays.started(visit.actor, visit.slug, way.run).filter(status=JobStatus.DONE)
        # Each is valid for one look, so the report says how many there have been.
        context |= {name: done.first(), f"{name}_looks": done.count()}
    if job := context["weighting"]:
        estimates = WeightedEstimates.model_validate(job.result)
        context["weighted"] = results.of_weighting(design, estimates, range(len(estimates.arms)))
    return context
