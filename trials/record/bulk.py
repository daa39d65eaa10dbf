"""Adding staged rows to a held trial: what a Ledger does row by row, done by the database."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from django.db import connection, models
from numpy.typing import NDArray

from allocation.engine import Engine
from trials.models import Allocation, Origin, Outcome
from trials.record import chain
from trials.record.ledger import Ledger
from trials.record.rows import Statement, insert_from
from trials.record.staging import COLUMNS, Part, digest_of_external


class Copier:
    """One part's way in: its new allocations at once, then its steps as they are asked for.

    Each is folded into the ledger's trial, and gives the statement that stores its rows.
    """

    def __init__(self, ledger: Ledger, part: Part, actor: str) -> None:
        self._trial, self._engine = ledger.trial, ledger.engine
        self._part, self._actor = part, actor
        self._batch = ledger.trial.sequence + 1
        self.places = range(part.start, part.start + len(part.steps))

    def allocate(self) -> Iterator[Statement]:
        trial, part = self._trial, self._part
        arms = part.steps["arm"][part.steps["is_new"]].tolist()
        if not arms:
            return
        self._engine.enrol(arms, external=True)
        given = {
            "outcomes_seen": trial.outcomes,
            "origin": Origin.EXTERNAL.value,
            "batch": self._batch,
            "batch_size": len(arms),
            "answered": True,
        }
        yield self._copy(Allocation, {"digest": "allocation_digest"}, given, self.places, "is_new")
        digests = {arm: digest_of_external(arm, len(arms), part.now) for arm in set(arms)}
        self._link(map(digests.__getitem__, arms), range(self._batch, self._batch + len(arms)))
        trial.sequence += len(arms)

    def settle(self, places: range) -> Iterator[Statement]:
        """Their allocations must be as they were when they were staged."""
        if not places:
            return
        trial, part = self._trial, self._part
        chosen = slice(places.start - part.start, places.stop - part.start)
        steps = part.steps[chosen]
        _fold(self._engine, steps)
        number = {"number": f"place + {trial.outcomes + 1 - places.start}"}
        given = {"allocations_seen": trial.sequence, "actor": self._actor}
        yield self._copy(Outcome, number, given, places, "TRUE")
        sequences = steps["sequence"] + steps["is_new"] * self._batch
        self._link(part.digests[chosen].tobytes().hex(" ", 16).split(), sequences.tolist())
        trial.outcomes += len(places)

    def _copy(
        self,
        model: type[models.Model],
        computed: dict[str, str],
        given: dict[str, Any],
        places: range,
        condition: str,
    ) -> Statement:
        sequence = f"CASE WHEN is_new THEN sequence + {self._batch} ELSE sequence END"
        staged = {name: name for name in COLUMNS} | {"sequence": sequence} | computed
        shared = {
            "trial_id": self._trial.pk,
            "design_version": self._trial.version,
            "created_at": connection.ops.adapt_datetimefield_value(self._part.now),
        }
        source = f"staged WHERE place >= {places.start} AND place < {places.stop} AND {condition}"
        return insert_from(model, source, staged, shared | given)

    def _link(self, digests: Iterable[str], sequences: Iterable[int]) -> None:
        head, link = self._trial.chain, chain.link
        for digest, sequence in zip(digests, sequences, strict=True):
            head = link(head, digest, sequence)
        self._trial.chain = head


def _fold(engine: Engine, steps: NDArray[np.void]) -> None:
    """As `fold_outcomes` would. Only the values have an order; the rest are mere counts."""
    for arm in steps["arm"][steps["goes_missing"]].tolist():
        engine.close(arm, "missing")
    for arm in steps["arm"][steps["was_missing"]].tolist():
        engine.reopen(arm, "missing", None)
    counted = steps[~np.isnan(steps["new_value"])]
    engine.observe(counted["arm"], counted["new_value"])
