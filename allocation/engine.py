"""A running trial, for Python callers: decide, record what happens, describe, save and load."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from allocation import events, limits, step
from allocation.amending import check_amendment, keeps_held_shares, keeps_permuted_blocks
from allocation.blocks import begins_block
from allocation.checks import Numbers, Values, arm_numbers, arms_and_values, check_moves
from allocation.closed import Closed
from allocation.combinations.population import Population
from allocation.design import Design
from allocation.evidence import fade, refresh
from allocation.guards import keep_fresh, open_block
from allocation.indices.cache import IndexCache, TileStore
from allocation.packing import pack, packed_size, unpack
from allocation.records import EVERYTHING, Floats, Ints
from allocation.state import State
from allocation.strata import BadStratum, Strata
from allocation.views import ArmView, arm_views

__all__ = ["ArmView", "BadStratum", "Closed", "Counts", "Decision", "Engine"]


class Decision(NamedTuple):
    arms: Ints
    probabilities: Floats


class Counts(NamedTuple):
    allocated: int
    pending: int
    observed: int
    missing: int
    void: int
    enrolled: int


class Engine:
    """One trial's state, for one thread at a time. An arm is its number in `design.arms`."""

    population: Population | None = None  # see `allocation.combinations.engine`

    def __init__(self, design: Design, seed: bytes, store: TileStore | None = None) -> None:
        self.design = design
        self.state = State(design, seed)
        self.cache = IndexCache(store)
        self._strata = Strata(design, self.state)
        self._seed = seed
        self._changed: set[int] = set()

    @property
    def sequence(self) -> int:
        """Allocations of every kind so far."""
        return int(self.state.trial["sequence"])

    @property
    def enrolled(self) -> int:
        """Places of the horizon in use: allocations that are neither external nor void."""
        return int(self.state.trial["enrolled"])

    @property
    def spent(self) -> float:
        """The effort of the enrolled allocations, to 15 digits: three of 0.1 make 0.3."""
        return float(f"{self.state.trial['spent']:.15g}")

    @property
    def order_matters(self) -> bool:
        """Whether a correction or a change of policy must be followed by `relearn`."""
        return self.state.recall.recall != EVERYTHING

    def decide(
        self, count: int = 1, eligible: Sequence[int] | None = None, stratum: str | None = None
    ) -> Decision:
        """The next `count` allocations, as one decision. Changes nothing.

        Raises `Closed` or `BadStratum`.
        """
        self._strata.check(stratum)
        chosen = self._choose(count, eligible, stratum)
        return Decision(chosen, self.state.arms["probability"][chosen])

    def shares(
        self, count: int = 1, eligible: Sequence[int] | None = None, stratum: str | None = None
    ) -> Floats:
        """Every arm's probability in the decision that `decide` would make; raises as that does.

        Where strata are declared and none is named, it answers for one that has had no subject.
        """
        if stratum is not None:
            self._strata.check(stratum)
        self._choose(count, eligible, stratum)
        return self.state.arms["probability"].copy()

    def enrol(self, arms: Numbers, external: bool = False, stratum: str | None = None) -> None:
        """Make one decision's allocations pending; or raise `Closed` or `BadStratum`, unchanged."""
        state, chosen = self.state, arm_numbers(self.design, arms)
        if not external:
            self._admit(chosen, stratum)
        if stratum is None or external:
            touched = events.enrol(state.trial, state.arms, chosen, external)
        else:
            with self._strata.entered(stratum, keep=True):
                touched = events.enrol(state.trial, state.arms, chosen, external)
        if self._strata.blocks:
            self._strata.tidy()
        self._changed.update(chosen.tolist())
        if touched:
            self._changed.update(np.flatnonzero(state.arms["touched"]).tolist())
            state.arms["touched"] = False

    def check(self, arms: Numbers, values: Values) -> None:
        """Raise ValueError if these outcomes, in this order, cannot have happened."""
        check_moves(self.design, self.state, *arms_and_values(self.design, arms, values))

    def observe(self, arms: Numbers, values: Values, *, corrected: bool = False) -> None:
        """Pending allocations get their outcomes, in this order.

        A `corrected` outcome may be any of a project's past moves, so its stage is not checked.
        """
        state = self.state
        numbers, outcomes = arms_and_values(self.design, arms, values)
        if not corrected:
            check_moves(self.design, state, numbers, outcomes)
        wanted = Counter(numbers.tolist())
        for arm, count in wanted.items():
            self._require(arm, "pending", count)
        events.observe_all(state.trial, state.arms, state.memory, numbers, outcomes)
        self._changed.update(wanted)

    def close(self, arm: int, status: Literal["missing", "void"], external: bool = False) -> None:
        """A pending allocation will get no outcome. A void one frees its place."""
        self._require(arm, "pending")
        if status == "void":
            events.void(self.state.trial, self.state.arms[arm], external)
        else:
            events.mark_missing(self.state.arms[arm], 1)
        self._changed.add(int(arm))

    def reopen(self, arm: int, status: Literal["observed", "missing"], value: float | None) -> None:
        """An allocation is pending again, and its value leaves no trace in the totals."""
        state = self.state
        self._require(arm, status)
        if status == "missing":
            events.mark_missing(state.arms[arm], -1)
        elif value is None:
            raise ValueError("Reopening an observed allocation needs the value that it had.")
        else:
            events.withdraw(state.trial, state.arms[arm], state.memory, float(value))
        self._changed.add(int(arm))

    def relearn(self, arms: Numbers, values: Values) -> None:
        """Rebuild what depends on order from all counted outcomes, in the record's order."""
        state, (numbers, outcomes) = self.state, arms_and_values(self.design, arms, values)
        self._clear_order()
        if self.order_matters:
            events.relearn(state.trial, state.arms, state.memory, numbers, outcomes)
            self._changed.update(np.unique(numbers).tolist())
        state.refresh()

    def amend(self, design: Design) -> None:
        """Go on under a new design, whose arms start with the present ones. Totals are kept."""
        check_amendment(self.design, self.state, design)
        old, new = self.state, State(design, self._seed)
        new.stored_trial[:] = old.stored_trial
        new.stored_arms[: len(old.arms)] = old.stored_arms
        self._carry_blocks(design, new)
        self.design, self.state = design, new
        if new.recall != old.recall:
            self._clear_order()
        elif new.recall.ring:
            new.memory[: len(old.memory)] = old.memory
        new.refresh()

    def counts(self, arm: int) -> Counts:
        record = self.state.arms[arm]
        statuses = [int(record[name]) for name in ("pending", "observed", "missing", "void")]
        return Counts._make([sum(statuses), *statuses, int(record["enrolled"])])

    def all_counts(self) -> list[Counts]:
        columns = [self.state.arms[name] for name in Counts._fields[1:]]
        return list(map(Counts._make, np.column_stack([sum(columns[:4]), *columns]).tolist()))

    def describe(self) -> list[ArmView]:
        """Each arm's results, and how the policy sees it now."""
        try:
            chances = self.shares()
        except Closed:
            chances = np.zeros(len(self.design.arms))
        appraisal = self.design.policy.appraise(self.state, self.cache)
        return arm_views(self.design, self.state, appraisal, chances)

    def upcoming_tiles(self) -> list[str]:
        """Keys of the index tiles that the next decisions will probably need, most urgent first."""
        fade(self.state.trial, self.state.arms)
        return self.design.policy.upcoming_tiles(self.state, self.cache)

    def take_changed(self) -> list[int]:
        """The arms whose stored state has changed since the last call."""
        changed, self._changed = self._changed, set()
        return sorted(changed)

    def dump_arm(self, arm: int) -> bytes:
        state = self.state
        return pack(np.concatenate([state.stored_arms[arm], state.ring(arm).view("<u8")]))

    def load_arm(self, arm: int, data: bytes) -> None:
        state = self.state
        width = state.stored_arms.shape[1]
        words = unpack(data, width + state.recall.ring)
        state.stored_arms[arm], state.ring(arm)[:] = words[:width], words[width:].view("<f8")
        refresh(state.trial, state.arms[arm], state.memory)

    def dump_shared(self) -> bytes:
        return pack(self.state.stored_trial) + self._strata.dump()

    def load_shared(self, data: bytes) -> None:
        size = packed_size(data)
        self.state.stored_trial[:] = unpack(data[:size], len(self.state.stored_trial))
        self._strata.load(data[size:])

    def _admit(self, chosen: Ints, stratum: str | None) -> None:
        state = self.state
        self._strata.check(stratum)
        status = limits.admit(state.trial, state.arms, chosen)
        if status != limits.OK:
            raise self._closed(status, len(chosen))
        # Worked out again, since a hand-made or replayed allocation comes without `decide`.
        if self.design.block_size and begins_block(state.trial, len(chosen)):
            self._plan_block()

    def _plan_block(self) -> None:
        state = self.state
        records = state.trial, state.arms, state.constants
        while size := open_block(state.trial, state.arms):
            if state.plan(*records, self.cache.tiles, size) != limits.MISSING:
                break
            self.cache.fill()
        keep_fresh(state.trial, state.arms, size)

    def _carry_blocks(self, design: Design, new: State) -> None:
        """A block goes on under the new design, unless what it was made from has changed."""
        strata = Strata(design, new)
        if keeps_permuted_blocks(self.state, new):
            strata.take_over(self._strata)
        else:
            self._restart(new, "block_repeats", "block_used")
        if not keeps_held_shares(self.design, design):
            self._restart(new, "held_for", "held")
        self._strata = strata

    def _restart(self, state: State, of_trial: str, of_arms: str) -> None:
        self._changed.update(np.flatnonzero(state.arms[of_arms]).tolist())
        state.trial[of_trial] = state.arms[of_arms] = 0

    def _choose(self, count: int, eligible: Sequence[int] | None, stratum: str | None) -> Ints:
        if count < 1:
            raise ValueError("A decision has at least one allocation.")
        if stratum is not None:
            with self._strata.entered(stratum):
                return self._choose(count, eligible, None)
        chosen = np.empty(count, np.int64)
        status = self._step(chosen) if eligible is None else self._step_among(chosen, eligible)
        if status != limits.OK:
            raise self._closed(status, count)
        return chosen

    def _step_among(self, chosen: Ints, eligible: Sequence[int]) -> int:
        marks, numbers = self.state.arms["eligible"], arm_numbers(self.design, eligible)
        try:
            marks[:] = False
            marks[numbers] = True
            return self._step(chosen)
        finally:
            marks[:] = True

    def _step(self, chosen: Ints) -> int:
        state = self.state
        while True:
            records = state.trial, state.arms, state.constants, self.cache.tiles
            status = step.decide(state.plan, state.choose, *records, chosen, True)
            if status != limits.MISSING:
                return status
            self.cache.fill()

    def _closed(self, status: int, count: int) -> Closed:
        room = (self.design.horizon or 0) - self.enrolled if status == limits.TRIAL_FULL else 0
        return Closed.from_status(status, count, max(room, 0))

    def _require(self, arm: int, status: str, count: int = 1) -> None:
        if self.state.arms[status][arm] < count:
            raise ValueError(f'"{self.design.arms[arm].key}" has too few {status} allocations.')

    def _clear_order(self) -> None:
        self._changed.update(np.flatnonzero(self.state.arms["learned"]).tolist())
        self.state.clear_order()
