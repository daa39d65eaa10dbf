"""Trying a design out."""

from django.http import HttpResponse

from allocation.simulation import Simulation, figures
from dashboard import simulations
from dashboard.forms.base import posted
from dashboard.forms.simulation import SimulationForm
from dashboard.views.jobs import find_job, jobs_of, waiting_page
from dashboard.visits import Visit, trial_view
from trials import queries
from trials.access import Right
from trials.background import jobs
from trials.models import JobStatus


@trial_view(Right.READ)
def simulate(visit: Visit) -> HttpResponse:
    form = SimulationForm(posted(visit.request), visit.state.design)
    if form.is_valid():
        with form.refusals():
            body = form.body(queries.present_standings(visit.state))
            once = form.once(visit.actor, [visit.slug, body])
            return visit.go("simulation", simulations.start(visit.actor, visit.state, body, once))
    earlier = jobs_of(visit, simulations.run).defer("result").order_by("-created_at")[:10]
    return visit.page("simulate", form=form, earlier=earlier)


@trial_view(Right.READ)
def simulation(visit: Visit, id: str) -> HttpResponse:
    job = find_job(jobs_of(visit, simulations.run), id)
    if visit.request.method == "POST":
        if job.actor != visit.actor.name:
            visit.actor.require(Right.CHANGE, visit.slug)
        jobs.cancel(job)
        return visit.go("simulation", id)
    if job.status != JobStatus.DONE:
        return waiting_page(visit, job, "Simulation", "simulate")
    result = Simulation.model_validate(job.result)
    return visit.page(
        "simulation",
        job=job,
        simulation=result,
        verdict=figures.verdict(result),
        charts=simulations.charts(result),
        tables=[figures.overview(result), figures.pulls(result)],
    )
