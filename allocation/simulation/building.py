"""From a design and a scenario to a world, refusing whatever does not fit."""

from collections.abc import Mapping
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from allocation.arm_design import ENDED
from allocation.design import ArmDesign, Design
from allocation.records import Floats
from allocation.simulation import world
from allocation.simulation.scenario import Scenario, ScenarioError
from allocation.simulation.world import Record, Records, World

Data = Mapping[str, ArrayLike]

_NOISES = {"normal": world.NORMAL, "skewed": world.SKEWED, "heavy_tailed": world.HEAVY_TAILED}
_OF_MEANS = "means", "mean_range", "sd", "noise", "drift"


def build_world(design: Design, scenario: Scenario, data: Data | None) -> World:
    laws, truths = _laws(design, scenario), np.zeros(len(design.arms), world.TRUTH)
    truths["effort"] = [arm.effort for arm in design.arms]
    truths["retired"] = [arm.retired for arm in design.arms]
    truths["sure"] = [arm.known_value is not None for arm in design.arms]
    if truths["retired"].all():
        raise ScenarioError("arms", "Every arm is retired, so there is nothing to simulate.")
    values, moves = np.zeros(0), np.zeros(0, world.MOVE)
    if design.outcome.type == "staged":
        _refuse(scenario, _OF_MEANS, "Staged projects follow their own stages.")
        if data is not None:
            raise ScenarioError("data", "Staged projects follow their own stages. Leave this out.")
        laws["kind"], moves = world.STAGED, _moves(design, truths)
    elif data is not None:
        _refuse(scenario, _OF_MEANS, "The outcomes come from the data.")
        laws["kind"], values = world.DATA, _values(design, data, truths)
    else:
        laws["kind"] = _kind(design, scenario)
        truths["first_mean"] = _means(design, scenario, laws[0])
        truths["first_sd"] = _sds(design, scenario, laws[0])
    return World(laws, truths, values, moves)


def _refuse(scenario: Scenario, fields: tuple[str, ...], reason: str) -> None:
    for field in fields:
        if getattr(scenario, field) != Scenario.model_fields[field].default:
            raise ScenarioError(field, f"{reason} Leave this out.")


def _laws(design: Design, scenario: Scenario) -> Records:
    outcome, laws = design.outcome, np.zeros(1, world.LAWS)
    low = -np.inf if outcome.min is None else outcome.min
    high = np.inf if outcome.max is None else outcome.max
    laws["bounds"] = (0, 1) if outcome.type == "binary" else (low, high)
    laws["mean_range"] = scenario.mean_range or laws["bounds"]
    laws["sign"] = 1 if outcome.goal == "maximize" else -1
    laws["seed"], laws["lost"] = scenario.seed, scenario.lost
    if drift := scenario.drift:
        laws["drift_rate"], laws["min_sd"] = drift.rate, drift.min_sd
        laws["drift_mean"], laws["drift_sd"] = drift.mean, drift.sd
    return laws


def _kind(design: Design, scenario: Scenario) -> int:
    if design.outcome.type == "binary":
        reason = 'This is for outcomes of type "numeric", and these are binary.'
        _refuse(scenario, ("sd", "noise"), reason)
        if scenario.drift and any(scenario.drift.sd):
            raise ScenarioError("drift.sd", f"{reason} Leave this out.")
        return world.BINARY
    if design.outcome.min is None and design.outcome.max is None:
        return _NOISES[scenario.noise]
    _refuse(scenario, ("noise",), "The outcome's min or max already decides its shape.")
    return world.BOUNDED


def _means(design: Design, scenario: Scenario, laws: Record) -> Floats:
    if scenario.means is None and scenario.mean_range is None:
        raise ScenarioError("means", 'Give each arm\'s true mean, or "random", or a data file.')
    _check_bounds("mean_range", scenario.mean_range or [], laws)
    known = np.array([arm.known_value for arm in design.arms], dtype=np.float64)  # None is NaN
    if not isinstance(scenario.means, list):
        return known
    _check_bounds("means", scenario.means, laws)
    return _for_each_arm("means", scenario.means, known)


def _check_bounds(field: str, means: list[float], laws: Record) -> None:
    low, high = laws["bounds"]
    for mean in means:
        if not low <= mean <= high:
            message = f"The outcomes lie from {low:g} to {high:g}, so {mean:g} cannot be a mean."
            raise ScenarioError(field, message)


def _sds(design: Design, scenario: Scenario, laws: Record) -> Floats:
    known = np.array([np.nan if arm.known_value is None else 0.0 for arm in design.arms])
    if isinstance(scenario.sd, list):
        return _for_each_arm("sd", scenario.sd, known)
    width = laws["bounds"][1] - laws["bounds"][0]
    usual = design.outcome.sd or (width / 5 if np.isfinite(width) else 1.0)
    known[np.isnan(known)] = usual if scenario.sd is None else scenario.sd
    return known


def _for_each_arm(field: str, given: list[float], known: Floats) -> Floats:
    """The list may leave out the sure things, whose values in `known` are not NaN."""
    unknown = np.isnan(known)
    if len(given) == len(known):
        return np.array(given, dtype=np.float64)
    if len(given) != unknown.sum():
        message = f"Give one for each of the design's {len(known):,} arms, not {len(given):,}."
        raise ScenarioError(field, message)
    known[unknown] = given
    return known


def _values(design: Design, data: Data, truths: Records) -> Floats:
    samples = [_sample(design, arm, data) for arm in design.arms]
    truths["rows"] = [len(sample) for sample in samples]
    truths["first_row"] = np.cumsum(truths["rows"]) - truths["rows"]
    truths["first_mean"] = [
        sample.mean() if len(sample) else arm.known_value
        for arm, sample in zip(design.arms, samples, strict=True)
    ]
    return np.concatenate(samples)


def _sample(design: Design, arm: ArmDesign, data: Data) -> Floats:
    sample = np.asarray(data.get(arm.key, ()), dtype=np.float64).ravel()
    if not len(sample):
        if arm.known_value is None:
            raise ScenarioError("data", f'There is no outcome to draw for "{arm.key}".')
        return sample
    extremes = (
        np.unique(sample) if design.outcome.type == "binary" else [sample.min(), sample.max()]
    )
    try:
        for value in extremes:
            design.outcome.read(float(value))
    except ValueError as error:
        raise ScenarioError("data", f'"{arm.key}": {error}') from None
    return sample


def _moves(design: Design, truths: Records) -> Records:
    moves: list[tuple[float, ...]] = []
    for number, arm in enumerate(design.arms):
        truths["first_row"][number] = len(moves)
        moves += _project_moves(arm, len(moves))
    return np.array(moves, world.MOVE)


def _project_moves(arm: ArmDesign, first: int) -> list[tuple[float, ...]]:
    if arm.stages is None:
        return [(1, ENDED, arm.known_value or 0, arm.effort, first)]
    starts = list(accumulate((len(stage.next) + 1 for stage in arm.stages), initial=first))
    moves: list[tuple[float, ...]] = []
    for stage in arm.stages:
        for key, threshold in zip(stage.next, accumulate(stage.next.values()), strict=True):
            to = arm.stage_numbers[key]
            moves.append((round(threshold, 12), to, stage.reward, stage.effort, starts[to]))
        moves.append((1, ENDED, stage.reward, stage.effort, first))
    return moves
