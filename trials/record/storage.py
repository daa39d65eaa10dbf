"""The few statements on a request's path, in SQL: the ORM would cost more than the database."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from django.db import connection
from pydantic_core import to_json

from trials.models import Allocation, Trial
from trials.record import on_postgresql, on_sqlite
from trials.record.rows import Write

_MOVING = (
    "sequence",
    "outcomes",
    "chain",
    "state",
    "enrolled",
    "spent",
    "checkpoints",
    "checkpoint_due",
)


class Locked(NamedTuple):
    trial_id: int
    seed: str
    version: int
    position: int
    is_held: bool


class _Dialect(Protocol):
    def turn(self) -> AbstractContextManager[None]: ...
    def alone(self, trial_id: int) -> AbstractContextManager[None]: ...
    def room_for_indexes(self) -> AbstractContextManager[None]: ...
    def copies_lag(self, trial_id: int, outcomes: int) -> bool: ...
    def query(self, sql: str, *values: Any) -> list[Any]: ...
    def lock(self, columns: str, slug: str) -> list[Any]: ...
    def find_allocations(self, trial_id: int, column: str, wanted: str) -> list[Allocation]: ...
    def write(self, writes: Sequence[Write], update: str, values: list[Any]) -> None: ...
    def empty_log(self) -> None: ...


def turn() -> AbstractContextManager[None]:
    """Around a transaction that locks a trial, so that this process's trials take turns."""
    return _dialect().turn()


def lock(slug: str) -> Locked | None:
    """Keep the trial until the transaction ends."""
    found = _dialect().lock("id, seed, version, version + sequence + outcomes", slug)
    return Locked(*found[0][:5]) if found else None


def alone(trial_id: int) -> AbstractContextManager[None]:
    """Around a hold on the trial. It waits for any other, and ends if its process dies."""
    return _dialect().alone(trial_id)


def room_for_indexes() -> AbstractContextManager[None]:
    """Around statements that change many rows."""
    return _dialect().room_for_indexes()


def copies_lag(trial: Trial) -> bool:
    """Whether the trial counts outcomes that were added under a hold that is still there."""
    return _dialect().copies_lag(trial.pk, trial.outcomes)


def changes_since(trial: Trial, position: int) -> tuple[dict[str, Any], dict[int, bytes]] | None:
    """The trial's moving columns and its changed arms, or None if it was amended or deleted.

    One statement, so that a reader without the lock sees both as of one commit.
    """
    found = query(
        f"SELECT a.arm, a.state, {', '.join(f't.{name}' for name in _MOVING)} "
        "FROM trials_trial t LEFT JOIN trials_totals a ON a.trial_id = t.id AND a.changed_at > %s "
        "WHERE t.id = %s AND t.version = %s AND t.seed = %s",
        *(position, trial.pk, trial.version, trial.seed),
    )
    if not found:
        return None
    arms = {arm: bytes(state) for arm, state, *_ in found if arm is not None}
    return dict(zip(_MOVING, found[0][2:], strict=True)), arms


def find_allocations(trial: Trial, column: str, wanted: Collection[str | int]) -> list[Allocation]:
    """The trial's allocations with those values of `subject`, or of `sequence`."""
    return _dialect().find_allocations(trial.pk, column, to_json(wanted).decode())


def write(trial: Trial, writes: Sequence[Write]) -> None:
    """Store the rows and the trial's moving columns."""
    update = f"UPDATE trials_trial SET {' = %s, '.join(_MOVING)} = %s WHERE id = %s"
    values = [*(getattr(trial, name) for name in _MOVING), trial.pk]
    _dialect().write([each for each in writes if each.rows], update, values)


def empty_log() -> None:
    """Clear what the database's own log still holds of rows that have changed."""
    _dialect().empty_log()


def query(sql: str, *values: Any) -> list[Any]:
    return _dialect().query(sql, *values)


def _dialect() -> _Dialect:
    return on_sqlite if connection.vendor == "sqlite" else on_postgresql
