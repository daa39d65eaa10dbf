"""Ways to hand out places that several policies share. All of them break ties evenly."""

import math

from allocation.compiled import kernel
from allocation.records import Arm, Arms


@kernel
def top_score(arms: Arms) -> tuple[float, int]:
    """The highest `score` among open arms, and how many have it."""
    top, tied = -math.inf, 0
    for number in range(len(arms)):
        arm = arms[number]
        if arm.open and arm.score >= top:
            top, tied = arm.score, tied + 1 if arm.score == top else 1
    return top, tied


@kernel
def give_to_score(arms: Arms, score: float, each: float) -> None:
    for number in range(len(arms)):
        if arms[number].open and arms[number].score == score:
            arms[number].places += each


@kernel
def give_to_best(arms: Arms, places: float) -> None:
    """Share `places` among the open arms with the highest `score`."""
    top, tied = top_score(arms)
    give_to_score(arms, top, places / tied)


@kernel
def spare(arm: Arm) -> float:
    return float(max(arm.room - arm.places, 0.0))


@kernel
def fill_best(arms: Arms, places: float) -> None:
    """Fill the open arms' room from the highest `score` down, which saves planning again."""
    last, tied = _last_score(arms, places), 0
    for number in range(len(arms)):
        arm = arms[number]
        tied += arm.open and arm.score == last
        if arm.open and arm.score > last:
            arm.places, places = arm.places + spare(arm), places - spare(arm)
    give_to_score(arms, last, max(places, 0.0) / tied)


@kernel
def _last_score(arms: Arms, places: float) -> float:
    """The highest score down to which there is room for `places`, or else the lowest of all."""
    low, high = math.inf, -math.inf
    for number in range(len(arms)):
        if arms[number].open:
            low, high = min(low, arms[number].score), max(high, arms[number].score)
    trying = high
    while low < high:
        room, above, below = 0.0, high, low
        for number in range(len(arms)):
            arm = arms[number]
            if arm.open and arm.score >= trying:
                room, above = room + spare(arm), min(above, arm.score)
            elif arm.open:
                below = max(below, arm.score)
        low, high = (above, high) if room >= places else (low, below)
        middle = low / 2 + high / 2
        trying = middle if low < middle else high
    return high


@kernel
def load(arm: Arm) -> float:
    """The outcomes that an arm has or is waiting for."""
    return float(arm.history_count + arm.observed + arm.pending)


@kernel
def lacks(arms: Arms, outcomes: float) -> bool:
    """Whether an open arm, other than a sure thing, has fewer outcomes in than that."""
    for number in range(len(arms)):
        arm = arms[number]
        if arm.open and not arm.known and arm.history_count + arm.observed < outcomes:
            return True
    return False


@kernel
def top_up(arms: Arms, places: float) -> float:
    """Give places to the least-allocated open arms, none past its `target`; return those left."""
    while places > 0:
        lowest, above, tied = math.inf, math.inf, 0
        for number in range(len(arms)):
            arm = arms[number]
            level = load(arm) + arm.places
            if arm.open and level < arm.target:
                above = min(above, arm.target, max(level, lowest) if level != lowest else above)
                if level <= lowest:
                    lowest, tied = level, tied + 1 if level == lowest else 1
        if not tied:
            break
        each = min(places / tied, above - lowest)
        for number in range(len(arms)):
            arm = arms[number]
            if arm.open and load(arm) + arm.places == lowest < arm.target:
                arm.places += each
        places = 0.0 if each == places / tied else places - each * tied
    return places


@kernel
def give_to_least_allocated(arms: Arms, places: float, with_known: bool) -> None:
    for number in range(len(arms)):
        arms[number].target = math.inf if with_known or not arms[number].known else 0.0
    top_up(arms, places)


@kernel
def give_to_untried(arms: Arms, places: float) -> float:
    """One place for each arm that has never been allocated and has no history; return the rest."""
    untried = False
    for number in range(len(arms)):
        arm = arms[number]
        arm.target = 0.0 if arm.known or arm.missing or load(arm) else 1.0
        untried |= arm.target > 0
    return top_up(arms, places) if untried else places
