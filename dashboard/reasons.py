"""What comes next and why, in a sentence, for somebody who has never heard of a bandit."""

from collections.abc import Sequence
from math import inf, isclose
from typing import NamedTuple

from allocation.design import Design
from allocation.engine import Closed
from allocation.guard_design import GUARD_RAILS
from dashboard.wording import amount, chance, count_of, name_of, policy_title
from trials.combinations import Generation, Upcoming
from trials.queries import Standing
from trials.record.state import TrialState

_NOT_RUNNING = {
    "draft": "This trial is a draft",
    "paused": "This trial is paused",
    "finished": "This trial has finished",
    "archived": "This trial is archived",
}
_CLOSED = {
    "trial_full": "Every place is taken",
    "budget_spent": "The budget is spent",
    "no_eligible_arm": "No arm can take another allocation now",
    "nothing_worth_funding": "No open project is worth funding now",
}


class Headline(NamedTuple):
    what: str
    why: str
    arm: int | None = None


def ranked(design: Design, standings: Sequence[Standing]) -> list[int]:
    """The arms' numbers, best index first (or best estimate), and retired ones last."""

    def place(arm: int) -> tuple[bool, float, float]:
        view = standings[arm].view
        over = standings[arm].design.retired or view.stage == "end"
        return over, -_merit(design, view.index), -_merit(design, view.estimate)

    return sorted(range(len(standings)), key=place)


def top_with(ranking: Sequence[int], most: int, arm: int | None) -> list[int]:
    """The first few. If `arm` is not among them, it takes the last one's place."""
    top = list(ranking[:most])
    return top if arm is None or arm in top else [*top[:-1], arm]


def leader(design: Design, standings: Sequence[Standing]) -> int | None:
    """The arm with the best results so far, or the best project; None before any evidence."""
    if design.outcome.type == "staged":
        return ranked(design, standings)[0]
    tried = [at for at, s in enumerate(standings) if s.counts.observed or s.design.history]
    sure = [at for at, s in enumerate(standings) if tried and s.design.known_value is not None]
    running = [at for at in tried + sure if not standings[at].design.retired]
    return max(running, key=lambda at: _merit(design, standings[at].view.estimate), default=None)


def why_closed(state: TrialState) -> str:
    """Why a running trial cannot allocate; empty if it can."""
    try:
        state.engine.shares()
    except Closed as closed:
        return _CLOSED.get(closed.code, str(closed).rstrip("."))
    return ""


def headline(state: TrialState, standings: Sequence[Standing]) -> Headline:
    design = state.design
    if stopped := _NOT_RUNNING.get(state.trial.status) or why_closed(state):
        return Headline(f"{stopped}:", _standstill(design, standings))
    top = max(standing.view.probability for standing in standings)
    likeliest = [at for at, s in enumerate(standings) if isclose(s.view.probability, top)]
    if len(likeliest) > 1:
        begun = any(standing.counts.observed for standing in standings)
        why = "no outcomes have come in to separate them yet."
        if begun:
            why = f"each has a chance of {chance(top)}, and no other has more."
        what = "Next is" if top * len(likeliest) > 1 - 1e-9 else "Next is most likely"
        return Headline(f"{what} one of {len(likeliest):,} arms, at random:", why)
    (arm,) = likeliest
    what = "Next is" if top > 1 - 1e-9 else "Next is most likely"
    return Headline(f"{what} {name_of(design.arms[arm])}:", reason(design, standings, arm), arm)


def next_generation(
    state: TrialState, upcoming: Upcoming, recent: Sequence[Generation]
) -> Headline:
    """The headline of a trial of combinations."""
    scored = [each for each in recent if each["mean"] is not None]
    number, left = upcoming["generation"], len(upcoming["members"])
    stopped = _NOT_RUNNING.get(state.trial.status) or why_closed(state)
    progress = "no generation has a score yet."
    if scored:
        first, last = (amount(each["mean"], state.design) for each in (scored[0], scored[-1]))
        newest = scored[-1]["generation"]
        progress = f"generation {newest:,} has a mean score of {last}"
        if newest == number and not stopped:
            progress = f"its mean score so far is {last}"
        progress += f", against {first} in generation {scored[0]['generation']:,}" * (
            len(scored) > 1
        )
        progress += "."
    if stopped:
        return Headline(f"{stopped}:", progress)
    if not left:
        return Headline("Every combination has been tried:", progress)
    return Headline(
        f"Generation {number:,} has {left:,} to hand out.", progress[0].upper() + progress[1:]
    )


def reason(design: Design, standings: Sequence[Standing], arm: int, past: bool = False) -> str:
    """Why the policy gives, or gave, this arm its chance."""
    has, is_, gives = ("had", "was", "gave") if past else ("has", "is", "gives")
    view, first = standings[arm].view, standings[ranked(design, standings)[0]]
    guarded = any(getattr(design, name) for name in GUARD_RAILS)
    rule = policy_title(design.policy) + ", within the guard rails," * guarded
    drawn = f"{rule} {gives} it a chance of {chance(view.probability)}"
    if view.index is None and not standings[arm].counts.observed:
        return f"{drawn}, and it {has} no outcome yet."
    if view.index is None:
        return f"{drawn}, with an expected result of {amount(view.estimate, design)}."
    index = amount(view.index, design)
    if guarded or (view.index != first.view.index and first.view.probability):
        return f"{drawn}, with an index of {index}."
    if view.index != first.view.index:
        if pending := first.counts.pending:
            waiting = (
                f"{name_of(first.design)} {is_} still waiting for {count_of(pending, 'outcome')}"
            )
            return f"its index, {index}, {is_} the best on offer while {waiting}."
        return f"its index, {index}, {is_} the best among the arms open to this decision."
    ties = sum(each.view.index == view.index and not each.design.retired for each in standings)
    best = "lowest" if design.outcome.goal == "minimize" else "highest"
    claim = f"it {has} the {'joint ' * (ties > 1)}{best} index, {index}"
    if standings[arm].design.known_value is not None:
        return f"{claim}: no uncertain arm {is_} worth more than this sure thing."
    if view.stage:
        return f"{claim} for each unit of effort, counting what “{view.stage}” can lead to."
    if not view.bonus:
        return f"{claim}, on its expected result alone."
    mean, bonus = amount(view.index - view.bonus, design), amount(abs(view.bonus), design)
    joined = "less" if view.bonus < 0 else "plus"
    return f"{claim} (an expected {mean}, {joined} {bonus} for what there {is_} still to learn)."


def _standstill(design: Design, standings: Sequence[Standing]) -> str:
    best = leader(design, standings)
    if best is None or design.outcome.type == "staged":
        return "nothing new is being allocated."
    estimate = amount(standings[best].view.estimate, design)
    return f"{name_of(design.arms[best])} leads, with an expected result of {estimate}."


def _merit(design: Design, value: float | None) -> float:
    if value is None:
        return -inf
    return -value if design.outcome.goal == "minimize" else value
