"""`storage`'s statements on SQLite."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.core.files import locks
from django.db import connection, models

from trials.models import Allocation
from trials.record.rows import Write, columns_of, rows_of

_ROOMY_CACHE_KB = 64_000

_next_in_line, _writer = threading.Lock(), threading.Lock()


@contextmanager
def turn() -> Iterator[None]:
    """SQLite's waiting writers poll, so a trial that commits without pause would starve them."""
    with _next_in_line:  # which keeps the last writer from going again before one that waits
        _writer.acquire()
    try:
        yield
    finally:
        _writer.release()


@contextmanager
def alone(trial_id: int) -> Iterator[None]:
    folder = Path(connection.settings_dict["NAME"]).with_name("locks")
    folder.mkdir(exist_ok=True)
    with (folder / str(trial_id)).open("w") as file:
        locks.lock(file, locks.LOCK_EX)
        yield


def room_for_indexes() -> AbstractContextManager[None]:
    """With the usual small cache, subjects in no order would each cost a page read and written."""
    return _pragma("cache_size", -_ROOMY_CACHE_KB)


def copies_lag(trial_id: int, outcomes: int) -> bool:
    sql = "SELECT 1 FROM trials_hold WHERE trial_id = %s AND outcomes < %s"
    return bool(query(sql, trial_id, outcomes))


def query(sql: str, *values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


def lock(columns: str, slug: str) -> list[Any]:
    """The transaction already holds the whole database."""
    is_held = "id IN (SELECT trial_id FROM trials_hold)"
    return query(f"SELECT {columns}, {is_held} FROM trials_trial WHERE slug = %s", slug)


def find_allocations(trial_id: int, column: str, wanted: str) -> list[Allocation]:
    sql = (
        f"SELECT a.{', a.'.join(columns_of(Allocation))} FROM json_each(%s) wanted "
        f"CROSS JOIN trials_allocation a WHERE a.{column} = wanted.value AND a.trial_id = %s"
    )
    allocations = list(rows_of(Allocation, query(sql, wanted, trial_id)))
    for name in columns_of(Allocation, models.DateTimeField):
        for values in map(vars, allocations):
            values[name] = values[name] and values[name].replace(tzinfo=UTC)
    return allocations


def write(writes: Sequence[Write], update: str, values: list[Any]) -> None:
    with connection.cursor() as cursor:
        for each in writes:
            marks = ", ".join(["%s"] * len(columns_of(each.model)))
            cursor.executemany(each.insert(f"VALUES ({marks})"), _records(each))
        cursor.execute(update, values)


def empty_log() -> None:
    """The write-ahead log keeps its largest size, and old pages with erased ids in them."""
    with _pragma("busy_timeout", 100):  # Writers wait while this waits for readers.
        query("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def _pragma(name: str, value: int) -> Iterator[None]:
    ((usual,),) = query(f"PRAGMA {name}")
    query(f"PRAGMA {name} = {value}")
    try:
        yield
    finally:
        query(f"PRAGMA {name} = {usual}")


def _records(write: Write) -> list[list[Any]]:
    records = [list(vars(each).values()) for each in write.rows]
    for at in map(columns_of(write.model).index, columns_of(write.model, models.DateTimeField)):
        for record in records:
            record[at] = _stored_time(record[at])
    return records


@lru_cache(maxsize=256)
def _stored_time(moment: datetime | None) -> str | None:
    return connection.ops.adapt_datetimefield_value(moment)
