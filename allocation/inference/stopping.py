"""One look at a trial: what its stopping rules say. Server and simulator both run this."""

import math
from bisect import bisect_left
from typing import Literal, NamedTuple

import numpy as np
from pydantic_core import PydanticCustomError

from allocation.compiled import kernel
from allocation.design import Design
from allocation.guard_design import check_guard_rails
from allocation.inference.betting import Sample, least_lead, mirrored
from allocation.inference.intervals import Scale, control_of, sample_of, scale_of
from allocation.inference.posterior import weighed
from allocation.inference.stopping_design import BestRule, DropRule, Stopping
from allocation.records import Arms, Floats, Ints, Trial

_NO_RULE, _BY_SEQUENCES = -1.0, 0.0  # in place of a cut-off


class Verdict(NamedTuple):
    advice: Literal["go_on", "best", "equivalent", "drop"]
    arms: list[int]  # the best one, or those to drop
    top_chance: float = 0.0  # the highest chance of being best, where a rule goes by those


class Judge:
    """Applies one design's rules to any state of its trial."""

    def __init__(self, design: Design, rules: Stopping, planned_horizon: int | None) -> None:
        self._design, self._rules = design, rules
        self._scale, self._control = scale_of(design, planned_horizon), control_of(design)
        self._cut_offs = _cut_off(rules.best), _cut_off(rules.drop)

    def look(self, trial: Trial, arms: Arms, memory: Floats) -> Verdict:
        rules, risk = self._rules, (1 - self._rules.confidence) / 2
        best, losers, top = _rank(trial, arms, memory, self._scale, *self._cut_offs, risk)
        if best >= 0:
            return Verdict("best", [best], top)
        if rules.equivalent and _within(trial, arms, self._scale, rules.equivalent.margin, risk):
            return Verdict("equivalent", [], top)
        dropped = self._droppable(arms, losers.tolist()) if len(losers) else []
        return Verdict("drop" if dropped else "go_on", dropped, top)

    def _droppable(self, arms: Arms, losers: list[int]) -> list[int]:
        """As many as the guard rails allow. A rule for the best arm keeps a rival for it."""
        losers = [arm for arm in losers if arm != self._control]
        gone = np.flatnonzero(arms["retired"]).tolist()
        most = min(len(losers), len(arms) - len(gone) - (2 if self._rules.best else 1))

        def too_many(count: int) -> bool:
            try:
                check_guard_rails(without(self._design, gone + losers[:count]))
            except PydanticCustomError:
                return True
            return False

        return losers[: bisect_left(range(1, most + 1), True, key=too_many)]


def without(design: Design, dropped: list[int]) -> Design:
    """The design with these arms retired."""
    arms = list(design.arms)
    for number in dropped:
        arms[number] = arms[number].model_copy(update={"retired": True})
    return design.model_copy(update={"arms": arms})


def _cut_off(rule: BestRule | DropRule | None) -> float:
    return _NO_RULE if rule is None else rule.probability or _BY_SEQUENCES


@kernel
def _upright(trial: Trial, arms: Arms, scale: Scale, number: int) -> Sample:
    sample = sample_of(trial, arms[number], scale)
    return mirrored(scale.bets, sample) if trial.minimize else sample


@kernel
def _leads(trial: Trial, arms: Arms, scale: Scale, risk: float) -> tuple[int, Floats]:
    """The arm with the best mean, and how far it is shown to be ahead of each other in use.

    The truly best arm can be wronged in K − 1 comparisons, so each takes that part of the risk.
    """
    leader, top, leads = -1, -math.inf, np.full(len(arms), -math.inf)
    for number in range(len(arms)):
        arm = _upright(trial, arms, scale, number)
        if not arms[number].retired and arm.size > 0 and arm.mean > top:
            leader, top = number, arm.mean
    for number in range(len(arms) if leader >= 0 else 0):
        if number != leader and not arms[number].retired:
            ahead, behind = (
                _upright(trial, arms, scale, leader),
                _upright(trial, arms, scale, number),
            )
            leads[number] = least_lead(scale.bets, ahead, behind, risk / (len(arms) - 1))
    return leader, leads


@kernel
def _rank(
    trial: Trial, arms: Arms, memory: Floats, scale: Scale, best: float, drop: float, risk: float
) -> tuple[int, Ints, float]:
    """The arm that is declared best or −1, the losers, and the top chance."""
    chances, leader, leads = np.zeros(len(arms)), -1, np.zeros(len(arms))
    if best > 0 or drop > 0:
        seen = weighed(trial, arms, memory)
        for number in range(len(arms)):
            chances[number] = seen[number].target
    if best == _BY_SEQUENCES or drop == _BY_SEQUENCES:
        leader, leads = _leads(trial, arms, scale, risk)
    favourite, rivals, beaten = int(chances.argmax()), -1, 0
    losers, count = np.empty(len(arms), np.int64), 0
    for number in range(len(arms)):
        arm = arms[number]
        rivals, beaten = rivals + (not arm.retired), beaten + (leads[number] > 0)
        unlikely = chances[number] < drop and number != favourite and (arm.observed or arm.known)
        if not arm.retired and (leads[number] > 0 if drop == _BY_SEQUENCES else unlikely):
            losers[count], count = number, count + 1
    if rivals < 1:
        return -1, losers[:0], 0.0
    winner = favourite if 0 < best <= chances[favourite] else -1
    if best == _BY_SEQUENCES and beaten == rivals:
        winner = leader
    return winner, losers[:count], chances[favourite]


@kernel
def _within(trial: Trial, arms: Arms, scale: Scale, margin: float, risk: float) -> bool:
    """Whether no arm in use can be behind another by more than the margin.

    A false claim needs the true worst and best to be misjudged, so the risk is not divided.
    """
    pairs = 0
    for one in range(len(arms)):
        for other in range(len(arms)):
            if one != other and not arms[one].retired and not arms[other].retired:
                pair = sample_of(trial, arms[one], scale), sample_of(trial, arms[other], scale)
                if not scale.unit * least_lead(scale.bets, *pair, risk) >= -margin:
                    return False
                pairs += 1
    return pairs > 0
