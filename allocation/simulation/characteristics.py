"""Operating characteristics: how often a design's answers are right, beside even randomisation."""

import math

import numpy as np

from allocation.design import Design
from allocation.guard_design import GUARD_RAILS
from allocation.inference.intervals import control_of
from allocation.inference.stopping_design import BestRule, Stopping, why_no_sequences
from allocation.progress import Progress, part_of, unwatched
from allocation.simulation import marking, scoring
from allocation.simulation.examiner import Examiner
from allocation.simulation.experiment import Experiment
from allocation.simulation.marking import Marker
from allocation.simulation.player import Player
from allocation.simulation.results import ArmCharacteristics, Characteristics, Coverage, Estimate
from allocation.simulation.running import run_all
from allocation.simulation.scenario import ScenarioError
from allocation.simulation.tally import Tally
from allocation.simulation.world import World

EVEN = "even randomisation"
USUAL_CUT_OFF = 0.975
_NEVER = math.nextafter(1, 0)


class _Study(Experiment):
    """The experiment, for one design in one world, with its answers marked."""

    def __init__(self, source: Experiment, design: Design, world: World) -> None:
        vars(self).update(vars(source), designs={"": design}, world=world)
        self.allocations = self.steps * self.scenario.runs

    def player(self, design: Design, keep_all: bool = False) -> Player:
        return Marker(design, self.scenario, self.world, self.steps)


def characteristics(
    experiment: Experiment, threads: int | None, progress: Progress
) -> list[Characteristics]:
    """Each design's, and then those of even randomisation under the first design's rules."""
    designs = [(name, _ruled(design, experiment)) for name, design in experiment.designs.items()]
    designs.append((EVEN, _even(designs[0][1])))
    wanted, null = experiment.scenario.calibrate, _null_world(experiment)
    count, found = len(designs) * (3 if wanted else 2), []
    parts = (part_of(progress, done, count) for done in range(count))
    for name, design in designs:
        if wanted:
            cut_off = _calibrate(experiment, design, null, wanted, next(parts))
            design = _with_cut_off(design, cut_off)
        (alike,) = run_all(_Study(experiment, design, null), threads, next(parts))
        (given,) = run_all(_Study(experiment, design, experiment.world), threads, next(parts))
        found.append(_summary(experiment, name, design, alike, given))
    return found


def marked(experiment: Experiment, threads: int | None = None) -> list[ArmCharacteristics]:
    """The first design's bias and coverage alone, at a quarter of the cost of all its figures."""
    design = _ruled(experiment.first, experiment)
    (tally,) = run_all(_Study(experiment, design, experiment.world), threads, unwatched)
    return [_arm(design, number, tally) for number in range(len(design.arms))]


def _ruled(design: Design, experiment: Experiment) -> Design:
    """A design with no stopping rules is judged once, at its end."""
    rules = design.stopping or Stopping(after=experiment.steps, every=experiment.steps)
    if not design.stopping:
        best = BestRule(probability=USUAL_CUT_OFF if why_no_sequences(design) else None)
        rules = rules.model_copy(update={"best": best})
    return design.model_copy(update={"stopping": rules})


def _even(design: Design) -> Design:
    kept = {name: getattr(design, name) for name in Design.model_fields if name not in GUARD_RAILS}
    return Design.model_validate(kept | {"policy": {"name": "fixed"}})


def _with_cut_off(design: Design, probability: float) -> Design:
    assert design.stopping is not None
    rules = design.stopping.model_copy(update={"best": BestRule(probability=probability)})
    return design.model_copy(update={"stopping": rules})


def _null_world(experiment: Experiment) -> World:
    """Every arm is like a sure thing, or else the control, or else the first; nothing drifts."""
    world = experiment.world.copy()
    truths, laws = world.truths, world.laws
    like = int(
        truths["sure"].argmax() if truths["sure"].any() else max(control_of(experiment.first), 0)
    )
    shared = ["first_mean", "first_sd", "first_row", "rows"]
    if truths["sure"][like]:  # the others keep their noise
        shared = ["first_mean"] if not len(world.data) else shared
    for name in shared:
        truths[name] = truths[name][like]
    low, high = laws["mean_range"][0].tolist()
    middle = low + 1 if high == math.inf else high - 1 if low == -math.inf else (low + high) / 2
    truths["first_mean"][np.isnan(truths["first_mean"])] = middle if math.isfinite(middle) else 0
    laws["drift_rate"] = 0
    return world


def _calibrate(
    experiment: Experiment, design: Design, null: World, wanted: float, progress: Progress
) -> float:
    """The lowest cut-off that at most the wanted share of runs ever reach, when no arm is better.

    These runs follow the ones that are reported, so that the report is a fair check of them.
    """
    scenario, runs = experiment.scenario, experiment.scenario.runs
    examiner = Examiner(_with_cut_off(design, _NEVER), scenario, null, experiment.steps)
    peaks: list[float] = []
    for run in range(runs, 2 * runs):
        examiner.run(run, lambda _: progress(len(peaks) / runs))
        peaks.append(examiner.top_chance)
    reached = sorted(peaks)[runs - 1 - int(wanted * runs)]
    # Rounded up, past the reach of ties, to four digits of what is left to 1.
    step = 10.0 ** (math.floor(math.log10(max(1 - reached, 1e-300))) - 3)
    if step < 1e-12:
        message = (
            f"Over {100 * wanted:g}% of runs become all but certain of a best arm that is not."
        )
        raise ScenarioError("calibrate", f"{message} Look later or less often, or add a floor.")
    return round((math.floor(reached / step + 0.01) + 1) * step, 12)


def _summary(
    experiment: Experiment, name: str, design: Design, alike: Tally, given: Tally
) -> Characteristics:
    rules, steady = design.stopping, not experiment.scenario.drift
    assert rules is not None
    arms = [_arm(design, number, given) for number in range(len(design.arms) * steady)]
    means = experiment.world.truths["first_mean"]
    differ = not (means == means[0]).all()
    return Characteristics(
        name=name,
        stopping=rules.model_dump(mode="json", exclude_none=True),
        cut_off=rules.best and rules.best.probability,
        type_i_error=rules.best and alike.estimate(marking.DECLARES),
        power=given.estimate(marking.DECLARES_RIGHTLY) if rules.best and differ else None,
        finds_equivalence=rules.equivalent and given.estimate(marking.EQUIVALENT),
        finds_equivalence_if_alike=rules.equivalent and alike.estimate(marking.EQUIVALENT),
        drops_best=rules.drop and given.estimate(marking.DROPS_BEST),
        sample_size=given.estimate(scoring.ALLOCATIONS),
        sample_size_if_alike=alike.estimate(scoring.ALLOCATIONS),
        total_outcome=given.estimate(scoring.OUTCOME),
        arms=arms,
    )


def _arm(design: Design, number: int, tally: Tally) -> ArmCharacteristics:
    start, control = marking.ARMS + marking.MARKS * number, control_of(design)
    tried, error = (tally.estimate(start + at) for at in (marking.TRIED, marking.ERROR))
    bias = None
    if tried.mean:
        bias = Estimate(mean=error.mean / tried.mean, se=error.se and error.se / tried.mean)
    compared = control not in (-1, number)
    return ArmCharacteristics(
        key=design.arms[number].key,
        bias=bias,
        mean=_coverage(design, tally, start),
        difference=_coverage(design, tally, start + marking.TO_DIFFERENCE) if compared else None,
    )


def _coverage(design: Design, tally: Tally, start: int) -> Coverage:
    width, naive = (tally.estimate(start + at).mean for at in (marking.WIDTH, marking.NAIVE_WIDTH))
    return Coverage(
        coverage=None if why_no_sequences(design) else tally.estimate(start + marking.COVERS),
        naive_coverage=tally.estimate(start + marking.NAIVELY_COVERS),
        width_ratio=width / naive if naive else None,
    )
