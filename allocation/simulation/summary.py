"""From tallies to results."""

import math

from allocation.design import Design
from allocation.simulation import scoring, world
from allocation.simulation.bound import regret_bound
from allocation.simulation.experiment import Experiment
from allocation.simulation.figures import number
from allocation.simulation.player import curve_marks, policy_discount
from allocation.simulation.results import (
    ArmResult,
    Curves,
    Difference,
    Estimate,
    Result,
    Simulation,
)
from allocation.simulation.tally import Tally

PERCENTILES = 5, 50, 90, 95, 99


def summarise(experiment: Experiment, tallies: list[Tally]) -> Simulation:
    results = [
        _result(experiment, name, design, tally, is_first=tally is tallies[0])
        for (name, design), tally in zip(experiment.designs.items(), tallies, strict=True)
    ]
    goal = experiment.first.outcome.goal
    return Simulation(
        scenario=experiment.scenario, world=_in_words(experiment), goal=goal, designs=results
    )


def _result(
    experiment: Experiment, name: str, design: Design, tally: Tally, is_first: bool
) -> Result:
    has_best = design.outcome.type != "staged"
    unequal = len({arm.effort for arm in design.arms}) > 1

    def given(condition: object, column: int) -> Estimate | None:
        return tally.estimate(column) if condition else None

    difference = Difference(
        regret=given(has_best, scoring.EXTRA_REGRET),
        total_outcome=tally.estimate(scoring.EXTRA_OUTCOME),
    )
    percentiles = {str(percent): tally.regrets.at(percent / 100) for percent in PERCENTILES}
    curves = _curves(experiment, tally, has_best)
    return Result(
        name=name,
        policy=design.policy.model_dump(mode="json", exclude_none=True),
        regret=given(has_best, scoring.REGRET),
        total_outcome=tally.estimate(scoring.OUTCOME),
        best_arm_share=given(has_best, scoring.BEST_SHARE),
        ends_on_best=given(has_best, scoring.ENDS_ON_BEST),
        finds_best=given(has_best, scoring.FINDS_BEST),
        allocations=tally.estimate(scoring.ALLOCATIONS),
        effort=tally.estimate(scoring.EFFORT),
        effort_regret=given(has_best and unequal, scoring.EFFORT_REGRET),
        discounted_outcome=given(policy_discount(design), scoring.DISCOUNTED),
        regret_percentiles=percentiles if has_best else None,
        regret_bound=regret_bound(design, experiment),
        difference=None if is_first else difference,
        arms=_arms(experiment, tally, scoring.TOTALS + scoring.CURVES * len(curves.steps)),
        curves=curves,
    )


def _curves(experiment: Experiment, tally: Tally, has_best: bool) -> Curves:
    steps = curve_marks(experiment.steps).tolist()
    regret, outcome, share = (
        tally.curve(scoring.TOTALS + curve * len(steps), len(steps))
        for curve in range(scoring.CURVES)
    )
    return Curves(
        steps=steps,
        regret=regret if has_best else None,
        total_outcome=outcome,
        best_arm_share=share if has_best else None,
    )


def _arms(experiment: Experiment, tally: Tally, start: int) -> list[ArmResult]:
    arms, means = experiment.first.arms, experiment.world.truths["first_mean"].tolist()
    steady = experiment.first.outcome.type != "staged" and not experiment.scenario.drift
    pulls = tally.curve(start, len(arms))
    return [
        ArmResult(
            key=arm.key,
            true_mean=means[at] if steady and not math.isnan(means[at]) else None,
            pulls=pulls.at(at),
        )
        for at, arm in enumerate(arms)
    ]


def _in_words(experiment: Experiment) -> str:
    scenario, design = experiment.scenario, experiment.first
    drift_rate = scenario.drift.rate if scenario.drift else 0
    parts = {
        f"{design.outcome.type} outcomes {_source(experiment)}": True,
        "lower is better": design.outcome.goal == "minimize",
        f"{scenario.noise.replace('_', '-')} noise": scenario.noise != "normal",
        f"drifting at a rate of {number(drift_rate)}": drift_rate,
        f"batches of {scenario.batch:,}": scenario.batch > 1,
        f"a delay of {scenario.delay:,}": scenario.delay,
        f"{number(100 * scenario.lost)}% of outcomes lost": scenario.lost,
    }
    return (
        f"{_count(scenario.runs, 'run')} of {_count(experiment.steps, 'step')} among "
        f"{_count(len(design.arms), 'arm')}: "
        f"{', '.join(part for part, applies in parts.items() if applies)}. Seed {scenario.seed}."
    )


def _source(experiment: Experiment) -> str:
    kind, ends = experiment.world.laws[0]["kind"], experiment.scenario.mean_range
    if kind == world.STAGED:
        return "from each project's own chances"
    if kind == world.DATA:
        return f"drawn from {_count(len(experiment.world.data), 'row')} of data"
    if isinstance(experiment.scenario.means, list):
        return "with given means"
    return "with random means" + (f" from {number(ends[0])} to {number(ends[1])}" if ends else "")


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
