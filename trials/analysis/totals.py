"""The answers that need only the running totals, and so are given at once."""

from collections import Counter
from functools import lru_cache

from django.db.models import Count
from pydantic import Field

from allocation.design import Strict
from allocation.inference.answers import Analysis, analyse
from trials.models import Allocation, Origin, Trial
from trials.problems import parse
from trials.record import designs
from trials.record.state import TrialState
from trials.services.members import require_arms


class Level(Strict):
    """How sure the intervals are to be."""

    confidence: float = Field(
        0.95, ge=0.5, le=0.999999, strict=False, description="Of each interval, such as 0.95."
    )


def analysis(state: TrialState, data: object = None) -> Analysis:
    """`state` is from `queries.read`, which has checked the role."""
    require_arms(state.design, "This analysis")
    confidence = parse(Level, data or {}).confidence
    return analyse(state.engine, confidence, hand_made(state.trial), planned_horizon(state))


def hand_made(trial: Trial) -> Counter[int]:
    """By arm, the allocations that were made by hand and are not void."""
    made = Allocation.objects.filter(trial=trial, origin=Origin.MANUAL).exclude(status="void")
    # No further than the state, whose design may lack an arm that was added a moment ago.
    known = made.filter(design_version__lte=trial.version)
    return Counter(dict(known.values_list("arm").annotate(Count("sequence"))))


def planned_horizon(state: TrialState) -> int | None:
    """The horizon under which the first allocation was made."""
    trial = state.trial
    if trial.version == 1 or not trial.sequence:
        return trial.horizon
    return _first_horizon(trial, trial.seed)


@lru_cache(maxsize=1000)
def _first_horizon(trial: Trial, seed: str) -> int | None:
    """The seed tells this trial from a deleted one that had its id."""
    first = Allocation.objects.get(trial=trial, sequence=1)
    return designs.at_version(trial, first.design_version).horizon
