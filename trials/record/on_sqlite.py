"""`storage`'s statements on SQLite."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from django.db import connection, models

from trials.models import Allocation
from trials.record.rows import Write, columns_of, rows_of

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


def query(sql: str, *values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


def lock(columns: str, slug: str) -> list[Any]:
    """The transaction already holds the whole database."""
    return query(f"SELECT {columns} FROM trials_trial WHERE slug = %s", slug)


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
    ((patience,),) = query("PRAGMA busy_timeout")
    query("PRAGMA busy_timeout = 100")  # Writers wait while this waits for readers.
    try:
        query("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        query(f"PRAGMA busy_timeout = {patience}")


def _records(write: Write) -> list[list[Any]]:
    records = [list(vars(each).values()) for each in write.rows]
    for at in map(columns_of(write.model).index, columns_of(write.model, models.DateTimeField)):
        for record in records:
            record[at] = _stored_time(record[at])
    return records


@lru_cache(maxsize=256)
def _stored_time(moment: datetime | None) -> str | None:
    return connection.ops.adapt_datetimefield_value(moment)
