"""How a trial's arms stood over time, from a bounded number of its checkpoints."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from django.core.cache import cache
from numpy.typing import NDArray

from allocation.engine import Engine
from trials.models import Checkpoint, Trial
from trials.record import checkpoints, designs
from trials.record.state import TrialState, new_engine

_MOST_MOMENTS = 60
_FEWEST_MOMENTS = 8
_MOST_ARM_STATES = 30_000


class Moment(NamedTuple):
    """By arm. An arm that was added later has enrolled nobody, and its index is NaN."""

    allocated: int
    enrolled: NDArray[np.int64]
    indices: NDArray[np.float64]

    @classmethod
    def of(cls, engine: Engine) -> "Moment":
        indices = np.array([view.index for view in engine.describe()], np.float64)
        return cls(engine.sequence, engine.state.arms["enrolled"].astype(np.int64), indices)

    def widened(self, arms: int) -> "Moment":
        enrolled, indices = np.zeros(arms, np.int64), np.full(arms, np.nan)
        enrolled[: len(self.enrolled)], indices[: len(self.indices)] = self.enrolled, self.indices
        return Moment(self.allocated, enrolled, indices)


def moments(state: TrialState) -> list[Moment]:
    """Oldest first, ending with the present; one for each number of allocations."""
    trial, arms = state.trial, len(state.design.arms)
    keys = {number: _key(trial, number) for number in _chosen(trial.checkpoints, arms)}
    # A checkpoint never changes, so neither does what is worked out from it.
    known: dict[str, Moment] = cache.get_many(keys.values())
    if missing := [number for number, key in keys.items() if key not in known]:
        fresh = {keys[number]: moment for number, moment in _restored(trial, missing)}
        cache.set_many(fresh, timeout=None)
        known |= fresh
    found = [*(known[key] for key in keys.values() if key in known), Moment.of(state.engine)]
    return list({moment.allocated: moment.widened(arms) for moment in found}.values())


def _key(trial: Trial, number: int) -> str:
    return f"moment:{trial.pk}:{trial.created_at.timestamp()}:{number}"


def _chosen(taken: int, arms: int) -> range:
    """The stride only ever doubles, so a growing trial keeps most of those that it had."""
    most = max(_FEWEST_MOMENTS, min(_MOST_MOMENTS, _MOST_ARM_STATES // arms))
    return range(1, taken + 1, 1 << (taken // most).bit_length())


def _restored(trial: Trial, numbers: list[int]) -> Iterator[tuple[int, Moment]]:
    rows = list(Checkpoint.objects.filter(trial=trial, number__in=numbers).order_by("number"))
    by_version = dict(designs.at_versions(trial, {row.design_version for row in rows}))
    engine = None
    for row in rows:
        design = by_version[row.design_version]
        if engine is None or engine.design is not design:
            engine = new_engine(trial, design)
        checkpoints.restore(engine, row)
        yield row.number, Moment.of(engine)
