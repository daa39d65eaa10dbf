"""A trial's design beside other policies, as a background job."""

from typing import Any

from allocation.design import Design
from allocation.progress import Progress
from allocation.simulation import Experiment, Scenario, ScenarioError, Simulation, simulate
from dashboard.charts.lines import Chart, Line
from dashboard.wording import policy_title
from trials.access import Actor, Right
from trials.background import jobs
from trials.models import Job
from trials.problems import invalid, parse
from trials.record import designs
from trials.record.receipts import Once, at_most_once
from trials.record.state import TrialState

# Allocations × arms. The server's own threads may have to run it, so it is below the command's.
_MOST_WORK = 5_000_000_000

_CURVES = {
    "regret": ("Regret", "What was lost against always giving the best arm. Lower is better."),
    "best_arm_share": ("On the best arm", "The share of the latest allocations that went to it."),
    "total_outcome": ("Total outcome", "The sum of the outcomes so far."),
}


def with_policy(design: Design, policy: dict[str, Any]) -> Design:
    return parse(Design, designs.amended(design, {"policy": policy}))


def start_job(
    actor: Actor, state: TrialState, function: jobs.JobFunction, body: dict[str, Any], once: Once
) -> str:
    """Returns its id. It keeps to the present design, whatever is amended while it waits."""
    parameters = body | {"version": state.trial.version}
    return str(at_most_once(once, lambda: jobs.start(actor, function, parameters, state.trial).pk))


def design_of(job: Job) -> Design:
    assert job.trial is not None
    return designs.at_version(job.trial, job.parameters["version"])


def start(actor: Actor, state: TrialState, body: dict[str, Any], once: Once) -> str:
    """Returns the job's id. What cannot run is refused now, not by the job."""
    actor.require(Right.READ, state.trial.slug)
    scenario = parse(Scenario, body["scenario"])
    try:
        Experiment(_entrants(state.design, body["policies"]), scenario, limit=_MOST_WORK)
    except ScenarioError as error:
        raise invalid(error.field, error.message) from None
    return start_job(actor, state, run, body, once)


def run(job: Job, progress: Progress) -> Any:
    design = design_of(job)
    entrants = _entrants(design, job.parameters["policies"])
    scenario = parse(Scenario, job.parameters["scenario"])
    return simulate(entrants, scenario, threads=1, progress=progress).model_dump(mode="json")


def charts(simulation: Simulation) -> list[Chart]:
    found = []
    for name, (title, caption) in _CURVES.items():
        lines = [
            Line(result.name, at, curve.mean, curve.se and [1.96 * se for se in curve.se])
            for at, result in enumerate(simulation.designs)
            if (curve := getattr(result.curves, name))
        ]
        steps, caption = simulation.designs[0].curves.steps, f"{caption} Bands are 95% intervals."
        if lines:
            found.append(Chart(name, title, caption, steps, lines, name == "best_arm_share"))
    return found[:2]


def _entrants(design: Design, policies: list[dict[str, Any]]) -> dict[str, Design]:
    entrants = {f"This design ({policy_title(design.policy)})": design}
    for policy in policies:
        rival = with_policy(design, policy)
        settings = " (your settings)" * (len(policy) > 1)
        entrants[policy_title(rival.policy) + settings] = rival
    return entrants
