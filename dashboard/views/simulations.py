"""Trying a design out."""

from types import ModuleType

from django.http import HttpResponse

from allocation.simulation import Simulation, figures, inference_figures
from dashboard import breeding_simulations, simulations
from dashboard.forms.base import posted
from dashboard.forms.simulation import BreedingForm, SimulationForm
from dashboard.views.jobs import find_job, jobs_of, waiting_page
from dashboard.visits import Visit, trial_view
from trials import queries
from trials.access import Right
from trials.background import jobs
from trials.models import JobStatus

_WORDS = {
    "title": "Try this design out",
    "intro": "Runs the trial from its start many times, on made-up outcomes. "
    "The real trial is not touched.",
    "submit": "Simulate",
}


@trial_view(Right.READ)
def simulate(visit: Visit) -> HttpResponse:
    design, simulator = visit.state.design, _simulator(visit)
    form = (BreedingForm if design.space else SimulationForm)(posted(visit.request), design)
    if form.is_valid():
        with form.refusals():
            body = form.body(queries.present_standings(visit.state))
            once = form.once(visit.actor, [visit.slug, body])
            return visit.go("simulation", simulator.start(visit.actor, visit.state, body, once))
    earlier = jobs_of(visit, simulator.run).defer("result").order_by("-created_at")[:10]
    return visit.page("start_job", form=form, earlier=earlier, to="simulation", **_WORDS)


@trial_view(Right.READ)
def simulation(visit: Visit, id: str) -> HttpResponse:
    job = find_job(jobs_of(visit, _simulator(visit).run), id)
    if visit.request.method == "POST":
        jobs.cancel_as(visit.actor, job)
        return visit.go("simulation", id)
    if job.status != JobStatus.DONE:
        return waiting_page(visit, job, "Simulation", "simulate")
    if visit.state.design.space:
        found = breeding_simulations.shown(visit.state.design, job.result or [])
        return visit.page("simulation", job=job, **found)
    result = Simulation.model_validate(job.result)
    return visit.page(
        "simulation",
        job=job,
        world=result.world,
        calibrated=result.inference[0] if result.scenario.calibrate and result.inference else None,
        scenario=result.scenario,
        verdict=figures.verdict(result),
        charts=simulations.charts(result),
        tables=[*inference_figures.tables(result), figures.overview(result), figures.pulls(result)],
    )


def calibrated_rules(visit: Visit, id: str) -> object:
    """The stopping rules that a simulation found for the trial's own design, if it did."""
    job = find_job(jobs_of(visit, simulations.run).filter(status=JobStatus.DONE), id)
    found = Simulation.model_validate(job.result).inference
    return found and found[0].stopping


def _simulator(visit: Visit) -> ModuleType:
    return breeding_simulations if visit.state.design.space else simulations
