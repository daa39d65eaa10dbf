"""A design of combinations beside other ways to breed, in made-up landscapes, as a job."""

from functools import partial
from typing import Any

from allocation.combinations.landscapes import made_up
from allocation.combinations.simulation import Timing, simulate
from allocation.design import Design
from allocation.progress import Progress
from allocation.simulation import Estimate, Scenario, figures
from dashboard.charts.lines import Chart, Line
from dashboard.generations import policy_of
from dashboard.simulations import design_of, start_job, with_policy
from trials.access import Actor, Right
from trials.models import Job
from trials.problems import Problem, invalid, parse
from trials.record.receipts import Once
from trials.record.state import TrialState

_USUAL_GENERATIONS = 8
_MOST_STEPS = 10_000
_MOST_WORK = 20_000_000  # allocations × factors, counted as ten at least
_FIGURES = {
    "mean_outcome": "Mean score",
    "best_found": "Best found",
    "distinct": "Different combinations tried",
    "regret": "Regret",
}


def rivals(design: Design) -> dict[str, tuple[str, dict[str, Any]]]:
    """Each differs from the design in the setting that is its key."""
    policy = policy_of(design)
    method = "classic" if policy.method == "guided" else "guided"
    repeats = "Without repeats" if policy.repeats else "With repeats"
    return {
        "method": (f"The {method} method", {"method": method}),
        "repeats": (repeats, {"repeats": not policy.repeats}),
    }


def usual_steps(design: Design) -> int:
    return min(design.horizon or _USUAL_GENERATIONS * policy_of(design).population, _MOST_STEPS)


def start(actor: Actor, state: TrialState, body: dict[str, Any], once: Once) -> str:
    actor.require(Right.READ, state.trial.slug)
    scenario, space = parse(Scenario, body["scenario"]), state.design.space
    assert space is not None
    if isinstance(scenario.sd, list):
        raise invalid("sd", "Give one number.")
    steps = _timing(state.design, scenario).steps
    if not 1 <= steps <= _MOST_STEPS:
        raise invalid("steps", f"A run has 1 to {_MOST_STEPS:,} allocations.")
    most = _MOST_WORK // (max(steps, 100) * max(len(space.names), 10) * (1 + len(body["rivals"])))
    if scenario.runs > most:
        raise invalid(
            "runs", f"At this size the limit is {most:,} runs. Lower runs or allocations."
        )
    return start_job(actor, state, run, body, once)


def run(job: Job, progress: Progress) -> Any:
    design = design_of(job)
    scenario = parse(Scenario, job.parameters["scenario"])
    assert design.space is not None and not isinstance(scenario.sd, list)
    entrants = {"This design": design}
    for name, change in map(rivals(design).__getitem__, job.parameters["rivals"]):
        entrants[name] = with_policy(design, design.policy.model_dump() | change)
    noise = None if design.outcome.type == "binary" else scenario.sd or 0.0
    world, timing, found = partial(made_up, design.space, noise), _timing(design, scenario), []
    for at, (name, entrant) in enumerate(entrants.items()):
        shown = partial(lambda at, done: progress((at + done) / len(entrants)), at)
        try:
            result = simulate(entrant, world, timing, scenario.runs, scenario.seed, shown)
        except ValueError as error:
            raise Problem(422, "invalid", f"{name}: {error}") from None
        found.append({"name": name} | result)
    return found


def shown(design: Design, results: list[dict[str, Any]]) -> dict[str, Any]:
    """What simulation.html takes."""
    count = min(len(each["by_generation"]) for each in results)
    binary = design.outcome.type == "binary"
    lines = [
        Line(each["name"], at, [p["mean"] for p in curve], [1.96 * (p["se"] or 0) for p in curve])
        for at, each in enumerate(results)
        for curve in [each["by_generation"][:count]]
    ]
    title, caption = "True mean by generation", "Bands are 95% intervals."
    chart = Chart(
        "fitness", title, caption, range(1, count + 1), lines, binary, False, "Generation"
    )
    rows = [
        [label, *(figures.estimate(Estimate(**each[name])) for each in results)]
        for name, label in _FIGURES.items()
    ]
    note = "Means over the runs ± one standard error. Regret is from the best that a search finds."
    scale = "log odds have" if binary else "scores have"
    return {
        "world": f"{results[0]['runs']:,} runs, each in a new made-up landscape, where random "
        f"combinations' {scale} mean 0 and sd 1.",
        "charts": [chart],
        "tables": [
            figures.Table("Results", ["Measure", *(r["name"] for r in results)], rows, note)
        ],
    }


def _timing(design: Design, scenario: Scenario) -> Timing:
    size = policy_of(design).population
    steps = scenario.steps or usual_steps(design)
    steps = min(steps, design.horizon or steps, int(design.budget or steps))
    batch = scenario.batch if "batch" in scenario.model_fields_set else size
    return Timing(steps, batch, scenario.delay, scenario.lost)
