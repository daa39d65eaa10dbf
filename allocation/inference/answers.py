"""What a trial's running totals say about its arms. The cost does not grow with its age."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from allocation.engine import Engine
from allocation.evidence import posted
from allocation.inference.intervals import control_of, scale_of, sequences
from allocation.inference.posterior import expected_losses, weighed
from allocation.inference.stopping import Judge
from allocation.inference.stopping_design import why_no_means, why_no_sequences
from allocation.policies.contract import Appraisal, without_guesses
from allocation.records import BINARY, Floats, Ints

_ADVICE = {
    "go_on": "No stopping rule is met.",
    "best": "The stopping rule finds {} to be the best arm.",
    "equivalent": "The stopping rule finds the arms to be equivalent.",
    "drop": "The stopping rule drops {}.",
}
_NOT_RANDOMISED = (
    "Some allocations were imported or made by hand, not randomised. Their outcomes are counted, "
    "so a difference between arms may come from who was given what."
)
_DRIFT = (
    "The policy forgets, so the arms are expected to drift. The intervals use every outcome, and "
    "hold only if the means have stayed the same."
)
_MISSING = "Some outcomes are missing. The figures assume that these were like the others."
_WIDER = "The outcomes vary much more than the outcome's known sd allows. Correct the sd."


class Interval(BaseModel):
    """An end is null while nothing bounds it."""

    low: float | None
    high: float | None


class ArmAnalysis(BaseModel):
    key: str
    observed: int
    not_randomised: int = Field(description="Its imported and hand-made allocations, unless void.")
    mean: float | None = Field(description="Of the posted outcomes, or a sure thing's value.")
    interval: Interval | None = Field(description="A confidence sequence for the true mean.")
    difference: float | None = Field(description="Its mean less the control's.")
    difference_interval: Interval | None
    chance_best: float | None = Field(description="Among the arms that are not retired.")
    expected_loss: float | None = Field(description="For each later subject, if it is chosen.")


class StoppingAdvice(BaseModel):
    advice: Literal["go_on", "best", "equivalent", "drop"]
    arms: list[str] = Field(description="The best arm, or those to drop.")
    acts: bool = Field(description="Whether the rules act at the next look, or only advise.")
    detail: str


class Analysis(BaseModel):
    """Priors and history count in the chances and losses, but not in the intervals."""

    confidence: float = Field(description="Of each interval, over all looks together.")
    control: str | None
    randomised: bool = Field(description="False if any allocation was imported or made by hand.")
    guaranteed: bool = Field(description="Whether nothing known voids the intervals' guarantee.")
    no_intervals_because: str | None
    cautions: list[str]
    stopping: StoppingAdvice | None
    arms: list[ArmAnalysis]


def analyse(
    engine: Engine,
    confidence: float = 0.95,
    hand_made: Mapping[int, int] | None = None,
    planned_horizon: int | None = None,
) -> Analysis:
    """`hand_made` counts such allocations by arm, since an engine cannot tell them apart.

    The intervals are narrower up to `planned_horizon`, which must be the one that the trial
    began with: a horizon that was chosen after seeing outcomes would void the guarantee.
    """
    if not 0.5 <= confidence < 1:
        raise ValueError("The confidence is at least 0.5, and below 1.")
    design, control = engine.design, control_of(engine.design)
    unrandomised, refusal = not_randomised(engine, hand_made), why_no_sequences(design)
    doubts = {
        _NOT_RANDOMISED: unrandomised.any(),
        _DRIFT: getattr(design.policy, "forgetting", None) and not refusal,
        _WIDER: _contradicts_sd(engine),
    }
    cautions = doubts | {_MISSING: engine.state.arms["missing"].any()}
    return Analysis(
        confidence=confidence,
        control=design.arms[control].key if control >= 0 else None,
        randomised=not (unrandomised.any() or why_no_means(design)),
        guaranteed=not (refusal or any(doubts.values())),
        no_intervals_because=refusal,
        cautions=[caution for caution, applies in cautions.items() if applies],
        stopping=advise(engine, unrandomised, planned_horizon),
        arms=_arms(engine, confidence, unrandomised, planned_horizon),
    )


def not_randomised(engine: Engine, hand_made: Mapping[int, int] | None) -> Ints:
    arms = engine.state.arms
    counts: Ints = arms["pending"] + arms["observed"] + arms["missing"] - arms["enrolled"]
    for arm, count in (hand_made or {}).items():
        counts[arm] += count
    return counts


def advise(
    engine: Engine, unrandomised: Ints, planned_horizon: int | None
) -> StoppingAdvice | None:
    """What the design's stopping rules say now."""
    design, state, rules = engine.design, engine.state, engine.design.stopping
    if rules is None:
        return None
    acts = rules.act and not unrandomised[~state.arms["retired"]].any()
    held = " The rules only advise, since some allocations were not randomised."
    held = held if rules.act and not acts else ""
    if not rules.looks(int(state.trial["clock"])):
        detail = f"The first look comes after {rules.after:,} outcomes.{held}"
        return StoppingAdvice(advice="go_on", arms=[], acts=acts, detail=detail)
    judge = Judge(design, rules, planned_horizon)
    verdict = judge.look(state.trial, state.arms, state.memory)
    keys = [design.arms[arm].key for arm in verdict.arms]
    more = f" and {len(keys) - 5:,} more" if len(keys) > 5 else ""
    named = ", ".join(f'"{key}"' for key in keys[:5]) + more
    detail = _ADVICE[verdict.advice].format(named) + held
    return StoppingAdvice(advice=verdict.advice, arms=keys, acts=acts, detail=detail)


def _arms(
    engine: Engine, confidence: float, unrandomised: Ints, horizon: int | None
) -> list[ArmAnalysis]:
    design, state, control = engine.design, engine.state, control_of(engine.design)
    ends = np.full((len(design.arms), 4), np.nan)
    if not why_no_sequences(design):
        ends = sequences(state.trial, state.arms, scale_of(design, horizon), control, confidence)
    means = _means(engine)
    differences = means - (means[control] if control >= 0 else np.nan)
    differences[control] = np.nan
    table = np.column_stack([means, differences, *_chances_and_losses(engine), ends]).tolist()
    return [
        ArmAnalysis(
            key=arm.key,
            observed=observed,
            not_randomised=count,
            mean=_finite(row[0]),
            interval=_interval(*row[4:6]),
            difference=_finite(row[1]),
            difference_interval=_interval(*row[6:]),
            chance_best=_finite(row[2]),
            expected_loss=_finite(row[3]),
        )
        for arm, observed, count, row in zip(
            design.arms, state.arms["observed"].tolist(), unrandomised.tolist(), table, strict=True
        )
    ]


def _means(engine: Engine) -> Floats:
    design, state = engine.design, engine.state
    means = np.array([arm.known_value for arm in design.arms], np.float64)  # None is NaN
    if why_no_means(design):
        return np.full_like(means, np.nan)
    for arm in np.flatnonzero(np.isnan(means) & (state.arms["observed"] > 0)):
        means[arm] = posted(state.trial, state.arms[arm])[0]
    return means


def _chances_and_losses(engine: Engine) -> Floats:
    state, retired = engine.state, engine.state.arms["retired"]
    if why_no_means(engine.design) or retired.all():
        return np.full((2, len(retired)), np.nan)
    arms = weighed(state.trial, state.arms, state.memory)
    losses = expected_losses(bool(state.trial["kind"] == BINARY), arms)
    # A loss has the outcome's unit, which nothing may have given yet.
    spreads = without_guesses(state, Appraisal(arms["estimate"], arms["estimate_sd"])).estimate_sd
    if np.isnan(spreads).any():
        losses[:] = np.nan
    return np.where(retired, np.nan, [arms["target"], losses])


def _contradicts_sd(engine: Engine) -> bool:
    """Whether the intervals rest on a known sd that is under half of the pooled one."""
    design, state = engine.design, engine.state
    if not design.outcome.sd or scale_of(design, None).bets.bounded:
        return False
    tried = np.flatnonzero(state.arms["observed"] > 1)
    freedom = int((state.arms["observed"][tried] - 1).sum())
    scatter = sum(posted(state.trial, state.arms[arm])[1] for arm in tried)
    return freedom >= 10 and scatter > 4 * freedom * design.outcome.sd**2


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


def _interval(low: float, high: float) -> Interval | None:
    return None if math.isnan(low) else Interval(low=_finite(low), high=_finite(high))
