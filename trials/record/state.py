"""A trial in memory, and the caches that spare a request from loading it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic_core import from_json

from allocation.combinations.engine import engine_for
from allocation.design import Design
from allocation.engine import Engine
from trials.ids import AllocationIds
from trials.models import Trial
from trials.problems import Problem
from trials.record import designs, holding, storage
from trials.record.archive import StoredArchive


def unknown_trial() -> Problem:
    return Problem(404, "unknown_trial", "There is no trial with this slug.")


def new_engine(trial: Trial, design: Design) -> Engine:
    return engine_for(design, bytes.fromhex(trial.seed), StoredArchive(trial))


class TrialState:
    """The trial's row and its engine, as of one position in the record."""

    def __init__(self, trial: Trial, design: Design) -> None:
        self.trial = trial
        self.engine = new_engine(trial, design)
        self.ids = AllocationIds(trial.id_key)
        self.numbers = {arm.key: number for number, arm in enumerate(design.arms)}

    @classmethod
    def load(cls, slug: str) -> "TrialState":
        # Without the lock an amendment can come between these reads; `catch_up` then says so.
        while trial := Trial.objects.filter(slug=slug).first():
            arms = list(trial.arms.order_by("number").values_list("design", flat=True))
            if Trial.objects.filter(pk=trial.pk, version=trial.version).exists():
                data = designs.stored_settings(trial) | {"arms": [from_json(arm) for arm in arms]}
                state = cls(trial, Design.model_validate(data))
                if state.catch_up(since=0):
                    return state
        raise unknown_trial()

    @property
    def design(self) -> Design:
        return self.engine.design

    def catch_up(self, since: int) -> bool:
        """Take in what was committed after that position. False if only loading anew will do."""
        changes = storage.changes_since(self.trial, since)
        if changes is None:
            return False
        columns, arms = changes
        vars(self.trial).update(columns)
        self.engine.load_shared(bytes(self.trial.state))
        for arm, data in arms.items():
            self.engine.load_arm(arm, data)
        holding.wait_for_copies(self.trial)
        return self.trial.position >= since

    def arm_number(self, key: str, field: str | None = None, status: int = 422) -> int:
        if key not in self.numbers:
            raise Problem(status, "unknown_arm", f'This trial has no arm "{key}".', field)
        return self.numbers[key]


class StateCache:
    """A state is taken out while it is in use, so one that an error left half changed is lost."""

    _MOST_ARMS = 200_000
    _BYTES_AN_ARM = 256
    _ARMS_A_TRIAL_IS_WORTH = 100
    _ARMS_A_POPULATION_IS_WORTH = 2_000

    def __init__(self) -> None:
        self._states: dict[str, tuple[TrialState, int]] = {}
        self._size = 0
        self._guard = threading.Lock()

    def take(self, slug: str) -> TrialState | None:
        with self._guard:
            return self._pop(slug)

    def put(self, state: TrialState) -> None:
        size = len(state.numbers) + self._ARMS_A_TRIAL_IS_WORTH
        size += self._ARMS_A_POPULATION_IS_WORTH if state.engine.population else 0
        # Never so much that a trial would push itself out.
        size += min(state.engine.cache.tiles.nbytes // self._BYTES_AN_ARM, self._MOST_ARMS // 2)
        with self._guard:
            self._pop(state.trial.slug)
            self._states[state.trial.slug] = state, size
            self._size += size
            while self._size > self._MOST_ARMS:
                self._pop(next(iter(self._states)))

    def _pop(self, slug: str) -> TrialState | None:
        state, size = self._states.pop(slug, (None, 0))
        self._size -= size
        return state


def brought_up_to_date(state: TrialState | None, slug: str) -> TrialState:
    if state and state.catch_up(since=state.trial.position):
        return state
    return TrialState.load(slug)


_for_reading = StateCache()


@contextmanager
def reading(slug: str) -> Iterator[TrialState]:
    """The trial as last committed, without its lock. Not to be changed, or kept."""
    state = brought_up_to_date(_for_reading.take(slug), slug)
    try:
        yield state
    except Problem:
        _for_reading.put(state)
        raise
    _for_reading.put(state)
