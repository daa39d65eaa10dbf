"""Checking a record's events one by one, wherever they are read from."""

from array import array
from math import isclose, isnan, nan

from pydantic_core import from_json

from allocation.combinations.engine import engine_for
from allocation.combinations.population import Member
from allocation.engine import Closed, Engine
from allocation.method import METHOD
from trials.models import Allocation, AllocationStatus, Amendment, Outcome
from trials.record import chain, designs, replay
from trials.record.chain import Event
from trials.record.fold import Counted, member_of
from trials.record.replay import Mark

_STATUSES = AllocationStatus.values


class Mismatch(Exception):
    """The first place at which the record and its replay part."""


def expect(where: object, what: str, recorded: object, replayed: object) -> None:
    if recorded != replayed:
        raise Mismatch(f"{where}: {what} recorded as {recorded}, but replayed as {replayed}.")


class Checker:
    """Give it the record's runs in order. Without the seed it checks everything but the draws."""

    engine: Engine

    def __init__(self, seed_hash: str, seed: str | None) -> None:
        if seed is not None:
            expect("the seed", "its hash", seed_hash, chain.seed_hash(seed))
        self.seed, self.head, self.mark = seed, seed_hash, Mark(0, 0, 0)
        self.status = ""
        self.drawn = 0
        self.by_other_methods = 0
        # Where the log has left each allocation, by sequence number, in a few bytes each.
        self.revisions = array("i", [0])
        self._arms, self._external = array("i", [0]), array("b", [0])
        self._statuses, self._values = array("b", [0]), array("d", [nan])
        self._counted_at = array("q", [0])
        self._members: dict[int, Member] = {}

    def take(self, run: list[Event]) -> None:
        first = run[0]
        for event in run:
            self._step_over(event)
        try:
            if isinstance(first, Amendment) and first.version == 1:
                # Without the stored tiles: a verifier takes no index on trust.
                seed = bytes.fromhex(self.seed) if self.seed else bytes(32)
                self.engine = engine_for(designs.after(None, first), seed)
                return
            if isinstance(first, Allocation):
                self._check_decision([each for each in run if isinstance(each, Allocation)])
            replay.apply(self.engine, run, self._counted)
        except (Closed, ValueError) as error:
            raise Mismatch(f"{first}: it cannot be replayed. {error}") from None

    def finish(self, end: Mark, head: str) -> None:
        counts = "allocations, outcomes and versions"
        expect("the end of the record", counts, tuple(end), tuple(self.mark))
        expect("the end of the record", "the hash chain", head, self.head)

    def outcome_of(self, sequence: int) -> tuple[str, float | None]:
        value = self._values[sequence]
        return _STATUSES[self._statuses[sequence]], None if isnan(value) else value

    def _step_over(self, event: Event) -> None:
        allocations, outcomes, version = self.mark
        before = Mark.before(event)
        if before != self.mark or not (version or isinstance(event, Amendment)):
            raise Mismatch(f"{event}: an event before it is missing, or out of place.")
        if event.digest != chain.digest(event):
            raise Mismatch(f"{event}: it has been changed since it was recorded.")
        self.head = chain.link(self.head, event.digest, chain.number_of(event))
        if isinstance(event, Allocation):
            self.mark = Mark(allocations + 1, outcomes, version)
            self._open(event)
        elif isinstance(event, Amendment):
            self.mark = Mark(allocations, outcomes, version + 1)
            self.status = from_json(event.changes).get("status", self.status)
        else:
            self.mark = Mark(allocations, outcomes + 1, version)
            self._follow(event)

    def _open(self, allocation: Allocation) -> None:
        self.revisions.append(0)
        self._arms.append(allocation.arm)
        self._external.append(allocation.origin == "external")
        self._statuses.append(_STATUSES.index("pending"))
        self._values.append(nan)
        self._counted_at.append(0)
        if allocation.combination is not None:
            self._members[allocation.sequence] = member_of(allocation)

    def _follow(self, outcome: Outcome) -> None:
        at = outcome.sequence
        if not 0 < at <= self.mark.allocations or outcome.status not in _STATUSES:
            raise Mismatch(f"{outcome}: it belongs to no earlier allocation, or has no status.")
        self.revisions[at] += 1
        recorded = outcome.arm, outcome.external, outcome.revision
        expect(
            outcome,
            "arm, origin and revision",
            recorded,
            (self._arms[at], self._external[at], self.revisions[at]),
        )
        if at in self._members:
            expect(outcome, "combination", member_of(outcome), self._members[at])
        before = outcome.status_before, outcome.value_before
        expect(outcome, "previous outcome", before, self.outcome_of(at))
        if outcome.value_before is None:
            self._counted_at[at] = outcome.number
        self._statuses[at] = _STATUSES.index(outcome.status)
        self._values[at] = nan if outcome.value is None else outcome.value

    def _check_decision(self, batch: list[Allocation]) -> None:
        first = batch[0]
        expect(first, "batch", (first.batch, first.batch_size), (first.sequence, len(batch)))
        if first.origin != "policy":
            return
        expect(first, "trial's status", "running", self.status)
        if first.method != METHOD:
            self.by_other_methods += len(batch)
        elif self.seed:
            self._redraw(batch)

    def _redraw(self, batch: list[Allocation]) -> None:
        first = batch[0]
        arms, chances = self.engine.decide(len(batch), first.eligible_arms, first.stratum or None)
        if population := self.engine.population:
            for row, member in zip(batch, population.next_members(len(batch)), strict=True):
                expect(row, "combination", member_of(row), member)
        else:
            for row, arm, chance in zip(batch, arms.tolist(), chances.tolist(), strict=True):
                expect(row, "arm number", row.arm, arm)
                # Another machine's logarithm may differ in its last bit.
                if not isclose(row.probability or 0, chance, rel_tol=1e-9):
                    expect(row, "probability", row.probability, chance)
        self.drawn += len(batch)

    def _counted(self, outcomes_seen: int) -> Counted:
        observed = (at for at, value in enumerate(self._values) if not isnan(value))
        in_order = sorted(observed, key=self._counted_at.__getitem__)
        return {at: (self._arms[at], self._values[at]) for at in in_order}
