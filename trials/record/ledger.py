"""A locked trial: the one place where events are added to a record."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.utils import timezone

from allocation.combinations.population import Member
from allocation.design import Design
from allocation.method import METHOD
from trials.models import Allocation, Amendment, Checkpoint, Origin, Outcome, Receipt, Tile, Totals
from trials.record import chain, checkpoints, designs, fold, storage
from trials.record.rows import SETTLED, Write, copied, new_row
from trials.record.state import TrialState

_TOTALLED = tuple(field.name for field in Totals._meta.concrete_fields[2:])


class Step(NamedTuple):
    """What to add to the outcome log for one allocation."""

    allocation: Allocation
    kind: str
    status: str
    value: float | None
    answer: float | None = None
    observed_at: datetime | None = None


class Ledger:
    """Events are folded into the engine at once, and written together by `flush`."""

    def __init__(self, state: TrialState) -> None:
        self.state = state
        self.trial = state.trial
        self.engine = state.engine
        self.now = timezone.now()
        self.by_subject: dict[str, Allocation | None] = {}
        self.by_sequence: dict[int, Allocation | None] = {}
        self.receipts: list[Receipt] = []
        self._added: list[Allocation] = []
        self._settled: dict[int, Allocation] = {}
        self._outcomes: list[Outcome] = []
        self._checkpoints: list[Checkpoint] = []
        self._tiles: list[Tile] = []
        self._amendment: Amendment | None = None
        self._amended_arms: list[int] = []
        self._has_relearned = False
        self._written_sequence, self._written_position = self.trial.sequence, self.trial.position

    @property
    def design(self) -> Design:
        return self.engine.design

    def fetch(self, subjects: Iterable[str] = (), sequences: Iterable[int] = ()) -> None:
        """Give each an entry in `by_subject` or `by_sequence`: None if there is no such row."""
        self._fetch("subject", self.by_subject, subjects)
        self._fetch("sequence", self.by_sequence, sequences)

    def remember(self, allocations: Iterable[Allocation]) -> None:
        for found in allocations:
            # A row already in hand may have changes that are not written yet.
            allocation = self.by_sequence.get(found.sequence) or found
            self.by_sequence[allocation.sequence] = allocation
            if allocation.subject is not None:
                self.by_subject[allocation.subject] = allocation

    def allocations(self, sequences: Sequence[int]) -> list[Allocation]:
        """Those of them that exist."""
        self.fetch(sequences=sequences)
        return [found for sequence in sequences if (found := self.by_sequence[sequence])]

    def allocate(
        self,
        arms: Sequence[int],
        subjects: Sequence[str | None],
        probabilities: Sequence[float | None],
        origin: str,
        eligible: Sequence[int] | None = None,
        members: Sequence[Member] = (),
        **notes: str,
    ) -> list[Allocation]:
        """Add one decision's allocations. `notes` are their stratum, actor and reason."""
        self.engine.enrol(arms, origin == Origin.EXTERNAL, notes.get("stratum") or None)
        trial, first = self.trial, self.trial.sequence + 1
        shared = {
            "trial_id": trial.pk,
            "outcomes_seen": trial.outcomes,
            "design_version": trial.version,
            "created_at": self.now,
            "origin": str(origin),
            "method": METHOD if origin == Origin.POLICY else 0,
            "batch": first,
            "batch_size": len(arms),
            **notes,
        }
        rows = [
            new_row(Allocation, **shared, sequence=at, arm=arm, subject=who, probability=chance)
            for at, (arm, who, chance) in enumerate(
                zip(arms, subjects, probabilities, strict=True), first
            )
        ]
        rows[0].eligible = " ".join(map(str, eligible or ()))
        if members:
            for row, member in zip(rows, members, strict=True):
                row.combination, row.generation = member
            fold.fold_members(self.engine, rows)
        trial.sequence += len(rows)
        trial.chain = chain.seal(trial.chain, rows)
        self._added += rows
        self.remember(rows)
        return rows

    def settle(self, steps: Sequence[Step], actor: str, reason: str = "") -> None:
        """Add the steps to the outcome log, in order."""
        shared = new_row(
            Outcome,
            trial_id=self.trial.pk,
            allocations_seen=self.trial.sequence,
            design_version=self.trial.version,
            created_at=self.now,
            actor=actor,
            reason=reason,
        )
        rows = [self._log(step, copied(shared)) for step in steps]
        self.trial.chain = chain.seal(self.trial.chain, rows)
        self._outcomes += rows
        if fold.fold_outcomes(self.engine, rows):
            self._relearn()

    def amend(self, design: Design, actor: str, reason: str, **columns: str) -> dict[str, Any]:
        """Add a version, unless it returns no changes. `columns` are the status and name."""
        columns = {name: new for name, new in columns.items() if getattr(self.trial, name) != new}
        changes = designs.difference(self.design, design) | columns
        if not changes:
            return changes
        self.flush()
        arms = self._amended_arms = designs.changed_arms(self.design, design)
        if fold.fold_amendment(self.engine, design):
            self._relearn()
        vars(self.trial).update(columns, version=self.trial.version + 1)
        self._amendment = designs.amend(self.trial, design, changes, actor, reason)
        self.state.numbers |= {design.arms[number].key: number for number in arms}
        return changes

    def flush(self) -> None:
        """Write what has been added. It is on disk when the transaction commits."""
        trial, engine = self.trial, self.engine
        is_written = trial.position == self._written_position
        if is_written and not (self._has_relearned or self._checkpoints or self.receipts):
            return
        arms, shared = sorted({*engine.take_changed(), *self._amended_arms}), engine.dump_shared()
        trial.state, trial.enrolled, trial.spent = shared, engine.enrolled, engine.spent
        if self._amendment:
            designs.store(trial, self.design, self._amendment)
        storage.write(
            trial,
            [
                Write(self._added),
                Write(list(self._settled.values()), SETTLED),
                Write(self._outcomes),
                Write([self._totals(arm) for arm in arms], _TOTALLED),
                Write(self._checkpoints),
                Write(self.receipts),
                Write(self._tiles, ("data",)),
            ],
        )
        self._added, self._settled, self._outcomes, self.receipts = [], {}, [], []
        self._amendment, self._amended_arms, self._has_relearned = None, [], False
        self._written_sequence, self._written_position = trial.sequence, trial.position

    def close(self) -> None:
        """The last write of a transaction, at which the engine's state is one to come back to."""
        self._checkpoints = checkpoints.take_if_due(self.trial, self.engine, self.now)
        # So that no other process computes them too. In one order, or two trials could deadlock.
        self._tiles = [
            new_row(Tile, key=key, data=data, created_at=self.now)
            for key, data in sorted(self.engine.cache.take_computed().items())
        ]
        self.flush()

    def _fetch(self, column: str, known: dict[Any, Any], wanted: Iterable[Any]) -> None:
        if unknown := {each: None for each in wanted if each not in known}:
            known |= unknown
            self.remember(storage.find_allocations(self.trial, column, list(unknown)))

    def _log(self, step: Step, outcome: Outcome) -> Outcome:
        allocation, outcome.kind, outcome.status, outcome.value = step[:4]
        outcome.answer, outcome.observed_at = step.answer, step.observed_at
        outcome.number = self.trial.outcomes = self.trial.outcomes + 1
        outcome.revision = allocation.revision = allocation.revision + 1
        outcome.sequence, outcome.arm = allocation.sequence, allocation.arm
        outcome.combination, outcome.generation = allocation.combination, allocation.generation
        outcome.external = allocation.origin == "external"
        outcome.status_before, outcome.value_before = allocation.status, allocation.value
        allocation.status, allocation.value = step.status, step.value
        if step.kind != "expiry":
            allocation.answered, allocation.answer = True, step.answer
            allocation.observed_at = step.observed_at or allocation.observed_at
        if allocation.sequence <= self._written_sequence:
            self._settled[allocation.sequence] = allocation
        return outcome

    def _relearn(self) -> None:
        self.flush()
        fold.relearn(self.engine, fold.counted_outcomes(self.trial, self.trial.outcomes))
        self._has_relearned = True

    def _totals(self, arm: int) -> Totals:
        return new_row(
            Totals,
            trial_id=self.trial.pk,
            arm=arm,
            changed_at=self.trial.position,
            state=self.engine.dump_arm(arm),
            capacity=self.design.arms[arm].capacity,
            **self.engine.counts(arm)._asdict(),
        )
