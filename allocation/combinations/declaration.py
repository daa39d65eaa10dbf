"""What a design with factors in place of arms takes for granted, and what it refuses."""

from collections.abc import Mapping
from math import fsum
from typing import TYPE_CHECKING, Any

from allocation.arm_design import ArmDesign
from allocation.combinations.space import Space
from allocation.fields import refuse
from allocation.guard_design import GUARD_RAILS

if TYPE_CHECKING:
    from allocation.design import Design

# Every allocation belongs to this arm, so counts, caps and totals work as in any other trial.
THE_ARM = ArmDesign(key="combination")


def has_factors(body: Mapping[str, Any]) -> bool:
    """Whether a design that has not been validated yet is one of combinations."""
    return body.get("factors") is not None or body.get("schedule") is not None


def with_defaults(data: Any) -> Any:
    if not isinstance(data, dict) or not has_factors(data):
        return data
    outcome = data.get("outcome", {})
    if isinstance(outcome, dict):
        outcome = {"type": "numeric"} | outcome
    return {"arms": [THE_ARM], "policy": {"name": "genetic"}} | data | {"outcome": outcome}


def space_of(design: "Design") -> Space | None:
    factors = design.schedule or design.factors
    return None if factors is None else Space(factors, design.fixed, design.forbidden)


def check_combinations(design: "Design") -> None:
    if design.space is None:
        for name in ("fixed", "forbidden"):
            if getattr(design, name) is not None:
                raise refuse(name, "This is for a trial with factors or a schedule.")
        return
    if design.schedule and design.factors is not None:
        raise refuse("schedule", "Give factors or a schedule, not both.")
    if design.arms != [THE_ARM]:
        raise refuse("arms", "A trial of combinations has no arms to set. Change its factors.")
    if design.policy.name != "genetic":
        raise refuse("policy.name", 'Combinations are decided by "genetic" only.')
    if design.outcome.type == "staged":
        raise refuse("outcome.type", 'A combination\'s score is "numeric" or "binary".')
    if design.outcome.sd is not None:
        raise refuse("outcome.sd", "The noise in combinations' scores is learned. Remove this.")
    if design.stopping is not None:
        raise refuse("stopping", "Stopping rules compare arms. For combinations, set a horizon.")
    for name in GUARD_RAILS:
        if getattr(design, name):
            raise refuse(name, "Combinations are bred, not randomised, so take no guard rails.")


def whole_score(space: Space, value: object) -> object:
    """The mean of scores given slot by slot, as a list or by name. Null leaves a slot out."""
    if isinstance(value, Mapping):
        for name in value:
            if name not in space.names:
                raise ValueError(f'There is no slot "{name}".')
        value = [value.get(name) for name in space.names]
    if not isinstance(value, list):
        return value
    if len(value) != len(space.names):
        raise ValueError(f"Give {len(space.names)} scores, one a slot, with null for any left out.")
    for name, score in zip(space.names, value, strict=True):
        if score is not None and not (isinstance(score, int | float) and 0 <= score <= 1):
            raise ValueError(f'The score of slot "{name}" must be a number from 0 to 1.')
    scores = [score for score in value if score is not None]
    if not scores:
        raise ValueError('No slot has a score. If there is no result, send "status": "missing".')
    return fsum(scores) / len(scores)
