"""Rows for the record, made ready without any lock.

They lie in a temporary table, which no other connection sees and a crash removes.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from django.db import Error, connection
from numpy.typing import NDArray

from trials.models import Allocation, Origin, Outcome
from trials.record import chain
from trials.record.ledger import Step
from trials.record.rows import new_row

COLUMNS = {
    "place": "integer PRIMARY KEY",
    "is_new": "boolean",
    "sequence": "bigint",  # of a new allocation: its number within its part, from 0
    "subject": "text",
    "allocation_digest": "text",
    "arm": "integer",
    "revision": "integer",
    "kind": "text",
    "status": "text",
    "value": "double precision",
    "answer": "double precision",
    "observed_at": "timestamptz",
    "external": "boolean",
    "status_before": "text",
    "value_before": "double precision",
    "digest": "text",
}
# What it takes to fold a step into the engine and the hash chain, without reading it back.
_PACKED = np.dtype(
    [
        ("is_new", "?"),
        ("sequence", "i8"),
        ("arm", "i2"),
        ("new_value", "f8"),  # NaN if it brings none
        ("goes_missing", "?"),
        ("was_missing", "?"),
    ]
)


# One report's steps and subject. An allocation with the sequence number 0 is yet to be made.
Judged = tuple[Sequence[Step], str | None]


class Part(NamedTuple):
    """Steps that were judged at one moment. Their new allocations will be one batch."""

    start: int
    now: datetime
    steps: NDArray[np.void]
    digests: NDArray[np.void]


@contextmanager
def staging(actor: str) -> Iterator["Stage"]:
    execute(f"CREATE TEMP TABLE staged ({', '.join(map(' '.join, COLUMNS.items()))})")
    # As under a trial's lock, whose statements would inherit the plans made for look-ups here.
    planner = ("enable_seqscan", "jit") if connection.vendor == "postgresql" else ()
    try:
        for name in planner:
            execute(f"SET {name} = off")
        yield Stage(actor)
    finally:
        with suppress(Error):  # A lost connection has taken the table with it.
            for name in planner:
                execute(f"RESET {name}")
            execute("DROP TABLE staged")


class Stage:
    """Steps for the outcome log, numbered by `place` from 0."""

    def __init__(self, actor: str) -> None:
        self.actor = actor
        self.parts: list[Part] = []
        self.size = 0

    def add(self, reports: Sequence[Judged], now: datetime) -> None:
        if not reports:
            return
        rows = list(self._rows(reports, now))
        _store(rows)
        columns = dict(zip(COLUMNS, zip(*rows, strict=True), strict=True))
        digests = np.frombuffer(bytes.fromhex("".join(columns["digest"])), "V16")
        self.parts.append(Part(self.size, now, _packed(columns), digests))
        self.size += len(rows)

    def _rows(self, reports: Sequence[Judged], now: datetime) -> Iterator[tuple[Any, ...]]:
        batch_size = sum(not steps[0].allocation.sequence for steps, _ in reports)
        digest_of_new = cache(lambda arm: digest_of_external(arm, batch_size, now))
        outcome = new_row(Outcome, actor=self.actor, created_at=now)
        as_stored = connection.ops.adapt_datetimefield_value

        @cache
        def settled(kind: str, status: str, value: Any, answer: Any, at: Any) -> tuple[Any, ...]:
            vars(outcome).update(
                kind=kind, status=status, value=value, answer=answer, observed_at=at
            )
            return (kind, status, value, answer, at and as_stored(at)), chain.digest(outcome)

        place, made = self.size, 0
        for steps, subject in reports:
            it = steps[0].allocation
            who: tuple[Any, ...] = False, it.sequence, None, "", it.arm
            if not it.sequence:
                who, made = (True, made, subject, digest_of_new(it.arm), it.arm), made + 1
            before = it.origin == "external", it.status, it.value
            for revision, step in enumerate(steps, it.revision + 1):
                after, digest = settled(*step[1:])
                yield place, *who, revision, *after, *before, digest
                place, before = place + 1, (before[0], step.status, step.value)


def digest_of_external(arm: int, batch_size: int, now: datetime) -> str:
    shared = {"origin": Origin.EXTERNAL.value, "batch_size": batch_size, "created_at": now}
    return chain.digest(new_row(Allocation, arm=arm, **shared))


def execute(sql: str, *values: Any) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)


def _packed(columns: dict[str, Any]) -> NDArray[np.void]:
    steps = np.empty(len(columns["place"]), _PACKED)
    for name in ("is_new", "sequence", "arm"):
        steps[name] = columns[name]
    had_none = np.isnan(np.array(columns["value_before"], float))
    steps["new_value"] = np.where(had_none, np.array(columns["value"], float), np.nan)
    steps["goes_missing"] = np.array(columns["status"], object) == "missing"
    steps["was_missing"] = np.array(columns["status_before"], object) == "missing"
    return steps


def _store(rows: list[tuple[Any, ...]]) -> None:
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            with cursor.copy("COPY staged FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return
        # Not `atomic`, which would take the write lock of the whole database.
        cursor.execute("SAVEPOINT staging")
        try:
            marks = ", ".join(["%s"] * len(COLUMNS))
            cursor.executemany(f"INSERT INTO staged VALUES ({marks})", rows)
        finally:
            cursor.execute("RELEASE staging")
