"""Work on a trial that is too long for one transaction, since on SQLite that stops every trial.

A `Hold` keeps other writers off the trial while rows are added in short transactions. They lie past
the trial's counts, where nobody looks, until one last transaction moves the counts. Letting go
removes what is then past the counts, and copies new outcomes onto older allocations. If the holder
dies, whoever next needs the trial lets go for it.

On PostgreSQL all of this is inside one transaction, so nobody else ever sees a hold.
"""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from django.db import OperationalError, connection, transaction

from allocation.progress import Progress, unwatched
from trials.models import Allocation, Hold, Outcome, Trial
from trials.record import storage
from trials.record.rows import SETTLED, Statement, insert_from

_ROWS_A_STATEMENT = 5_000
_SLICE_SECONDS = 0.12
# After waiting for a slice, another process's writer tries again about this often.
_PAUSE_SECONDS = 0.04


@contextmanager
def locked(slug: str) -> Iterator[storage.Locked | None]:
    """One transaction with the trial's lock, once nobody holds it. None if there is no trial."""
    while True:
        with storage.turn(), transaction.atomic(durable=True):
            found = storage.lock(slug)
            if found is None or not found.is_held:
                yield found
                return
        _outwait(found.trial_id)


@contextmanager
def holding(trial_id: int) -> Iterator[None]:
    """Nobody else writes to the trial meanwhile. Inside, write by `in_slices` and `one_slice`."""
    with storage.alone(trial_id):
        _let_go(trial_id)
        with one_slice():
            Hold.objects.create(trial_id=trial_id, **_counts(trial_id))
        if connection.in_atomic_block:  # whose rollback undoes everything
            yield
            _let_go(trial_id)
            return
        try:
            yield
        finally:
            # A full disk here does not change whether the work counts. Whoever is next lets go.
            with suppress(OperationalError):
                _let_go(trial_id)


@contextmanager
def one_slice() -> Iterator[None]:
    with storage.turn(), transaction.atomic(savepoint=False):
        yield


def in_slices(statements: Iterable[Statement], progress: Progress = unwatched) -> None:
    left = deque(statements)
    total = len(left)
    while left:
        with storage.room_for_indexes(), one_slice(), connection.cursor() as cursor:
            until = time.monotonic() + _SLICE_SECONDS
            cursor.execute(*left.popleft())
            while left and time.monotonic() < until:
                cursor.execute(*left.popleft())
        progress(1 - len(left) / total)
        if left and not connection.in_atomic_block:
            time.sleep(_PAUSE_SECONDS)


def wait_for_copies(trial: Trial) -> None:
    """Until the allocations' rows show all the outcomes that the trial counts."""
    if storage.copies_lag(trial):
        _outwait(trial.pk)


def let_go_of_all() -> None:
    """For the holds that nobody would come across, such as one on a deleted trial."""
    for trial_id in Hold.objects.values_list("trial_id", flat=True):
        _outwait(trial_id)


def _outwait(trial_id: int) -> None:
    with storage.alone(trial_id):
        _let_go(trial_id)


def _let_go(trial_id: int) -> None:
    """It may be cut short and run again."""
    if hold := Hold.objects.filter(trial_id=trial_id).first():
        counts = _counts(trial_id)
        in_slices(
            [
                *_removals(Outcome, "number", trial_id, counts["outcomes"]),
                *_removals(Allocation, "sequence", trial_id, counts["sequence"]),
                *_copies(hold, counts["outcomes"]),
                Statement("DELETE FROM trials_hold WHERE trial_id = %s", [trial_id]),
            ]
        )


def _counts(trial_id: int) -> dict[str, int]:
    """A trial that has been deleted counts none of its rows."""
    found = Trial.objects.filter(pk=trial_id).values_list("sequence", "outcomes").first()
    return dict(zip(("sequence", "outcomes"), found or (0, 0), strict=True))


def _removals(
    model: type[Allocation | Outcome], counter: str, trial_id: int, kept: int
) -> Iterator[Statement]:
    numbers = model.objects.filter(trial=trial_id).order_by(counter).values_list(counter, flat=True)
    sql = f"DELETE FROM {model._meta.db_table} WHERE trial_id = %s AND {counter} BETWEEN %s AND %s"
    for first in range(kept + 1, (numbers.last() or 0) + 1, _ROWS_A_STATEMENT):
        yield Statement(sql, [trial_id, first, first + _ROWS_A_STATEMENT - 1])


def _copies(hold: Hold, outcomes: int) -> Iterator[Statement]:
    logged = ("trial_id", "sequence", "arm", "created_at", *SETTLED)
    taken = {name: name for name in logged} | {"answered": "TRUE"}
    unused = {"outcomes_seen": 0, "design_version": 0, "batch": 0, "batch_size": 0}
    changes = {name: f"excluded.{name}" for name in SETTLED}
    changes["observed_at"] = "COALESCE(excluded.observed_at, trials_allocation.observed_at)"
    for done in range(hold.outcomes, outcomes, _ROWS_A_STATEMENT):
        # Unlike a range and a join, these leave the planner no way to a row but the primary keys.
        source = (
            f"(SELECT * FROM trials_outcome WHERE (trial_id, number) > ({hold.trial_id}, {done}) "
            f"ORDER BY trial_id, number LIMIT {min(_ROWS_A_STATEMENT, outcomes - done)}) AS log "
            # Here an expiry is always followed by the late report that the allocation ends with.
            f"WHERE sequence <= {hold.sequence} AND kind <> 'expiry' "
            "ON CONFLICT (trial_id, sequence) DO UPDATE "
            f"SET {', '.join(map(' = '.join, changes.items()))}"
        )
        yield insert_from(Allocation, source, taken, unused)
