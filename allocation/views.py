"""What people are shown of each arm."""

import math
from typing import NamedTuple

import numpy as np

from allocation.design import Design
from allocation.evidence import posted
from allocation.policies.contract import Advice, Appraisal
from allocation.records import Floats
from allocation.state import State


class ArmView(NamedTuple):
    """On the outcome's own scale: where lower is better, so is a lower index."""

    mean: float | None  # of the posted outcomes alone
    sd: float | None
    estimate: float | None  # of the true mean, with prior, history and forgetting
    estimate_sd: float | None
    index: float | None  # type: ignore[assignment]  # hides tuple.index
    bonus: float | None  # index less estimate
    probability: float  # of getting the next single allocation
    advice: Advice
    stage: str | None  # "end" once a project is over


def arm_views(design: Design, state: State, seen: Appraisal, chances: Floats) -> list[ArmView]:
    count = len(design.arms)
    index = np.full(count, np.nan) if seen.index is None else seen.index
    bonus = index - seen.estimate if seen.bonus is None else seen.bonus
    estimate = seen.estimate
    if design.outcome.goal == "minimize":
        top = float(design.outcome.type == "binary")
        estimate, index, bonus = top - estimate, top - index, 0.0 - bonus
    means: list[float | None] = [None] * count
    sds = means.copy()
    for arm in np.flatnonzero(state.arms["observed"]).tolist():
        means[arm], sds[arm] = _posted(design, state, arm)
    beliefs = map(_finite, (estimate, seen.estimate_sd, index, bonus))
    advice = seen.advice or [None] * count
    stages = [_stage(design, state, arm) for arm in range(count)]
    columns = means, sds, *beliefs, chances.tolist(), advice, stages
    return list(map(ArmView._make, zip(*columns, strict=True)))


def _finite(numbers: Floats) -> list[float | None]:
    return [number if math.isfinite(number) else None for number in numbers.tolist()]


def _posted(design: Design, state: State, arm: int) -> tuple[float | None, float | None]:
    record = state.arms[arm]
    count = int(record["observed"])
    if design.outcome.type == "staged":
        return None, None
    mean, scatter = posted(state.trial, record)
    return mean, math.sqrt(scatter / (count - 1)) if count > 1 else None


def _stage(design: Design, state: State, arm: int) -> str | None:
    if not design.arms[arm].stages:
        return None
    return str(design.show_value(arm, state.arms[arm]["stage"]))
