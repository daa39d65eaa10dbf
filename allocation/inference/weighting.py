"""Adaptively weighted estimates, after Hadad, Hirshberg, Zhan, Wager and Athey (2021).

The weights are their constant-allocation ones. The estimates are asymptotically normal if the
arms do not drift and every probability has a floor; the intervals hold at one look, not at all.
"""

import math
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from allocation.design import Design
from allocation.inference.answers import Interval
from allocation.inference.intervals import control_of, normal_quantile
from allocation.inference.replaying import Replay
from allocation.inference.scores import SCORE, close_block
from allocation.inference.script import DRAWN, KIND, NoAnswer, Script, Tape
from allocation.policies.epsilon_greedy import EpsilonGreedy
from allocation.progress import Progress, unwatched
from allocation.records import Floats

FEWEST_DRAWS = 20
FEWEST_OUTCOMES = 10
FEWEST_OF_EACH = 3  # ones, and zeros

_ASYMPTOTIC = "These intervals are approximate, and are for one look that was planned in advance."
_LEFT_OUT = "Imported and hand-made allocations are left out."
_INCOMPLETE = "Allocations with no outcome are left out, as if they were like the others."


class Weighted(BaseModel):
    estimate: float
    se: float
    interval: Interval


class WeightedArm(BaseModel):
    key: str
    outcomes: int = Field(description="Of its randomised allocations.")
    draws: int = Field(description="The decisions or blocks in which it had a chance.")
    mean: Weighted | None
    difference: Weighted | None = Field(description="Its mean less the control's.")
    no_estimate_because: str | None


class WeightedEstimates(BaseModel):
    confidence: float
    control: str | None
    cautions: list[str]
    arms: list[WeightedArm]


def weighted_estimates(
    script: Script, seed: bytes, confidence: float = 0.95, progress: Progress = unwatched
) -> WeightedEstimates:
    """`seed` is the trial's: the record is replayed to find every arm's probabilities."""
    design, replay = script.design, Replay(script)
    tape, control, z = replay.tape, control_of(design), normal_quantile(confidence)
    counted = tape.counted()
    _check(script, tape, bool(counted.any()))
    scores = np.zeros(len(design.arms), SCORE)
    scores["origin"] = 0.5 if design.outcome.type == "binary" else tape.values[counted][0]
    replay.confirm(seed, progress, scores)
    close_block(scores)
    given, values = tape.arms[counted], tape.values[counted]
    starts = np.bincount(given, minlength=len(scores)).cumsum()[:-1]
    outcomes = np.split(values[given.argsort()], starts)
    arms = [_arm(design, at, scores[at], outcomes[at], z) for at in range(len(scores))]
    if base := control >= 0 and arms[control].mean:
        for arm in arms:
            if arm.mean and arm is not arms[control]:
                # Two arms' scores are uncorrelated in the limit.
                se = math.hypot(arm.mean.se, base.se)
                arm.difference = _weighted(arm.mean.estimate - base.estimate, se, z)
    cautions = [_ASYMPTOTIC] + [_LEFT_OUT] * bool((tape.origins != DRAWN).any())
    cautions += [_INCOMPLETE] * bool(counted.sum() < (tape.origins == DRAWN).sum())
    key = design.arms[control].key if control >= 0 else None
    return WeightedEstimates(confidence=confidence, control=key, cautions=cautions, arms=arms)


def has_floor(design: Design) -> bool:
    policy = design.policy
    if isinstance(policy, EpsilonGreedy) and not policy.decay and policy.explore_for is None:
        return bool(design.min_probability or policy.epsilon)
    return bool(design.min_probability or policy.name == "fixed")


def _check(script: Script, tape: Tape, has_outcomes: bool) -> None:
    for (start, design), end in zip(script.scenes, script.scene_ends(), strict=True):
        if not has_floor(design) and (tape.steps[start:end, KIND] == DRAWN).any():
            raise NoAnswer(
                "no_floor",
                "Weighted estimates need a floor under every arm's probability, from the first "
                "allocation on. Use the confidence sequences, and set min_probability next time.",
            )
    if not has_outcomes:
        message = "No randomised allocation has an outcome."
        raise NoAnswer("too_few_outcomes", f"{message} Imported and hand-made ones do not count.")


def _arm(design: Design, number: int, sums: Any, outcomes: Floats, z: float) -> WeightedArm:
    reason = _why_not(design, number, sums["draws"], outcomes)
    return WeightedArm(
        key=design.arms[number].key,
        outcomes=len(outcomes),
        draws=int(sums["draws"]),
        mean=None if reason else _mean(sums, z),
        difference=None,
        no_estimate_because=reason,
    )


def _why_not(design: Design, number: int, draws: float, outcomes: Floats) -> str | None:
    if design.arms[number].known_value is not None:
        return "Its mean is known."
    if len(outcomes) < FEWEST_OUTCOMES or draws < FEWEST_DRAWS:
        return (
            f"The approximation needs {FEWEST_OUTCOMES} randomised outcomes and {FEWEST_DRAWS} "
            "draws. A batch or a block is one draw."
        )
    if len(outcomes) - np.unique(outcomes, return_counts=True)[1].max() < FEWEST_OF_EACH:
        return "Nearly all of its outcomes are equal, so their spread cannot be estimated."
    return None


def _mean(sums: Any, z: float) -> Weighted:
    """Σ hΓ / Σ h, with variance Σ h² (Γ − estimate)² / (Σ h)² over the draws."""
    shift, draws = sums["score"] / sums["weight"], sums["draws"]
    squares = sums["score_score"] - shift * (
        2 * sums["score_weight"] - shift * sums["weight_weight"]
    )
    se = math.sqrt(max(squares, 0) * draws / (draws - 1)) / sums["weight"]
    return _weighted(sums["origin"] + shift, se, z)


def _weighted(estimate: float, se: float, z: float) -> Weighted:
    interval = Interval(low=estimate - z * se, high=estimate + z * se)
    return Weighted(estimate=estimate, se=se, interval=interval)
