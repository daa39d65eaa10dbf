"""Adding staged rows to a locked trial: what a Ledger does row by row, done by the database."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from django.db import connection, models
from numpy.typing import NDArray

from allocation.engine import Engine
from trials.models import Allocation, Origin, Outcome
from trials.record import chain, storage
from trials.record.ledger import SETTLED, Ledger
from trials.record.rows import new_row
from trials.record.staging import COLUMNS, Part, digest_of_external, execute

_SQLITE_CACHE_KB = 64_000
_CHANGES = {name: f"excluded.{name}" for name in SETTLED} | {
    "observed_at": "COALESCE(excluded.observed_at, trials_allocation.observed_at)"
}
# Unlike a join, this leaves the planner no way to each row but the primary key.
_OVERWRITE = "ON CONFLICT (trial_id, sequence) DO UPDATE SET " + ", ".join(
    map(" = ".join, _CHANGES.items())
)


class Copier:
    """One part's way in: its new allocations at once, then its steps as they are asked for."""

    def __init__(self, ledger: Ledger, part: Part, actor: str) -> None:
        self._trial, self._engine, self._part, self._actor = (
            ledger.trial,
            ledger.engine,
            part,
            actor,
        )
        self._batch = ledger.trial.sequence + 1
        self.places = range(part.start, part.start + len(part.steps))

    def allocate(self) -> None:
        trial, part = self._trial, self._part
        arms = part.steps["arm"][part.steps["is_new"]].tolist()
        if not arms:
            return
        self._engine.enrol(arms, external=True)
        self._copy_allocations(self.places, "is_new", batch_size=len(arms))
        digests = {arm: digest_of_external(arm, len(arms), part.now) for arm in set(arms)}
        self._link(map(digests.__getitem__, arms), range(self._batch, self._batch + len(arms)))
        trial.sequence += len(arms)

    def settle(self, places: range) -> None:
        """Their allocations must be as they were when they were staged."""
        if not places:
            return
        trial, part = self._trial, self._part
        chosen = slice(places.start - part.start, places.stop - part.start)
        steps = part.steps[chosen]
        _fold(self._engine, steps)
        if not steps["is_new"].all():
            # An expiry is always followed by the late report that the allocation ends up with.
            self._copy_allocations(places, f"NOT is_new AND kind <> 'expiry' {_OVERWRITE}")
        number = {"number": f"place + {trial.outcomes + 1 - places.start}"}
        given = {"allocations_seen": trial.sequence, "actor": self._actor}
        self._copy(Outcome, number, given, places, "TRUE")
        sequences = steps["sequence"] + steps["is_new"] * self._batch
        self._link(part.digests[chosen].tobytes().hex(" ", 16).split(), sequences.tolist())
        trial.outcomes += len(places)

    def _copy_allocations(self, places: range, condition: str, batch_size: int = 0) -> None:
        given = {
            "outcomes_seen": self._trial.outcomes,
            "origin": Origin.EXTERNAL.value,
            "batch": self._batch,
            "batch_size": batch_size,
            "answered": True,
        }
        self._copy(Allocation, {"digest": "allocation_digest"}, given, places, condition)

    def _copy(
        self,
        model: type[models.Model],
        computed: dict[str, str],
        given: dict[str, Any],
        places: range,
        condition: str,
    ) -> None:
        """Each column is computed from the staged row, staged, given, or left at its default."""
        sequence = f"CASE WHEN is_new THEN sequence + {self._batch} ELSE sequence END"
        staged = {name: name for name in COLUMNS} | {"sequence": sequence} | computed
        now = connection.ops.adapt_datetimefield_value(self._part.now)
        shared = {"trial_id": self._trial.pk, "design_version": self._trial.version}
        values = vars(new_row(model, created_at=now, **shared, **given))
        execute(
            f"INSERT INTO {model._meta.db_table} ({', '.join(values)}) "
            f"SELECT {', '.join(staged.get(name, '%s') for name in values)} FROM staged "
            f"WHERE place >= {places.start} AND place < {places.stop} AND {condition}",
            *(value for name, value in values.items() if name not in staged),
        )

    def _link(self, digests: Iterable[str], sequences: Iterable[int]) -> None:
        head, link = self._trial.chain, chain.link
        for digest, sequence in zip(digests, sequences, strict=True):
            head = link(head, digest, sequence)
        self._trial.chain = head


@contextmanager
def copying(ledger: Ledger) -> Iterator[None]:
    """Around every use of a Copier."""
    with _room_for_indexes():
        yield
    # Held outcomes leave the engine as it is, so the ledger would see nothing to write.
    storage.write(ledger.trial, [])


def _fold(engine: Engine, steps: NDArray[np.void]) -> None:
    """As `fold_outcomes` would. Only the values have an order; the rest are mere counts."""
    for arm in steps["arm"][steps["goes_missing"]].tolist():
        engine.close(arm, "missing")
    for arm in steps["arm"][steps["was_missing"]].tolist():
        engine.reopen(arm, "missing", None)
    counted = steps[~np.isnan(steps["new_value"])]
    engine.observe(counted["arm"], counted["new_value"])


@contextmanager
def _room_for_indexes() -> Iterator[None]:
    """With the usual small cache, subjects in no order would each cost a page read and written."""
    if connection.vendor != "sqlite":
        yield
        return
    ((usual,),) = storage.query("PRAGMA cache_size")
    execute(f"PRAGMA cache_size = -{_SQLITE_CACHE_KB}")
    try:
        yield
    finally:
        execute(f"PRAGMA cache_size = {usual}")
