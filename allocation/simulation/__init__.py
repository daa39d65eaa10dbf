"""Watch designs at work in made-up worlds, with the server's own code making the decisions."""

from allocation.progress import Progress, part_of, unwatched
from allocation.simulation.building import Data
from allocation.simulation.characteristics import characteristics
from allocation.simulation.experiment import MAX_WORK, Designs, Experiment
from allocation.simulation.report import html_report
from allocation.simulation.results import Estimate, Result, Simulation
from allocation.simulation.running import run_all
from allocation.simulation.scenario import Drift, Scenario, ScenarioError
from allocation.simulation.summary import summarise
from allocation.simulation.tracing import Trace, trace

__all__ = [
    "Drift",
    "Estimate",
    "Experiment",
    "Result",
    "Scenario",
    "ScenarioError",
    "Simulation",
    "Trace",
    "html_report",
    "simulate",
    "trace",
]


def simulate(
    designs: Designs,
    scenario: Scenario,
    *,
    data: Data | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    limit: int = MAX_WORK,
) -> Simulation:
    """Run one design, or several on the same random worlds.

    `data` holds the outcomes to draw from, by arm key. `progress` is called on the caller's thread
    with the share that is done; whatever it raises stops the simulation and comes out here.
    `limit` is the most allocations × arms to accept. The result does not depend on `threads`.
    """
    experiment = Experiment(designs, scenario, data, limit)
    report, first = progress or unwatched, 1 / scenario.passes
    found = summarise(experiment, run_all(experiment, threads, part_of(report, 0, scenario.passes)))
    if scenario.passes > 1:
        found.inference = characteristics(
            experiment, threads, lambda done: report(first + (1 - first) * done)
        )
    return found
