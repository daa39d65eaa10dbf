"""The few statements on a request's path, in SQL: the ORM would cost more than the database.

This is the only module whose SQL differs between PostgreSQL and SQLite.
"""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

from django.db import connection, models
from pydantic_core import to_json

from trials.models import Allocation, Trial

Row = TypeVar("Row", bound=models.Model)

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


class Write(NamedTuple):
    """Rows of one table. Those that exist already name the columns to overwrite."""

    rows: Sequence[models.Model]
    overwrite: tuple[str, ...] = ()


def row(model: type[Row], **values: Any) -> Row:
    """An instance for `write`, made ten times faster than the constructor makes one."""
    instance = object.__new__(model)
    instance.__dict__ = _defaults(model) | values
    return instance


def lock(slug: str) -> tuple[str, int, int] | None:
    """Hold the trial until the transaction ends. Returns its seed, version and position."""
    columns = "seed, version, version + sequence + outcomes"
    if connection.vendor == "sqlite":
        found = query(f"SELECT {columns} FROM trials_trial WHERE slug = %s", slug)
    else:
        # A plan made while a table was small would go on scanning it whole after it had grown.
        plans = "set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)"
        found = query(
            f"SELECT {columns}, {plans} FROM trials_trial WHERE slug = %s FOR NO KEY UPDATE", slug
        )
    return found[0][:3] if found else None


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
    names = list(_defaults(Allocation))
    found = query(_find_sql(connection.vendor, column), to_json(wanted).decode(), trial.pk)
    allocations = [row(Allocation, **dict(zip(names, values, strict=True))) for values in found]
    if connection.vendor == "sqlite":
        for name in _columns_of(Allocation, models.DateTimeField):
            for values in map(vars, allocations):
                values[name] = values[name] and values[name].replace(tzinfo=UTC)
    return allocations


def write(trial: Trial, writes: Sequence[Write]) -> None:
    """Store the rows and the trial's moving columns: on PostgreSQL, in one round trip."""
    writes = [each for each in writes if each.rows]
    update = (
        f"UPDATE trials_trial SET {', '.join(f'{name} = %s' for name in _MOVING)} WHERE id = %s"
    )
    values = [*(getattr(trial, name) for name in _MOVING), trial.pk]
    inserts = [_insert_sql(connection.vendor, type(w.rows[0]), w.overwrite) for w in writes]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for insert, each in zip(inserts, writes, strict=True):
                cursor.executemany(insert, _as_tuples(each.rows))
        elif writes:
            steps = ", ".join(f"step{at} AS ({insert})" for at, insert in enumerate(inserts))
            update = f"WITH {steps} {update}"
            values = [*(_as_json(each.rows) for each in writes), *values]
        cursor.execute(update, values)


def empty_log() -> None:
    """SQLite's write-ahead log keeps its largest size, and old pages with erased ids in them."""
    if connection.vendor != "sqlite":
        return
    ((patience,),) = query("PRAGMA busy_timeout")
    query("PRAGMA busy_timeout = 100")  # Writers wait while this waits for readers.
    try:
        query("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        query(f"PRAGMA busy_timeout = {patience}")


def query(sql: str, *values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


@cache
def _defaults(model: type[models.Model]) -> dict[str, Any]:
    return {field.attname: field.get_default() for field in model._meta.concrete_fields}


@cache
def _columns_of(model: type[models.Model], kind: type[Any]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields if isinstance(field, kind)]


@cache
def _find_sql(vendor: str, column: str) -> str:
    columns = ", ".join(f"a.{name}" for name in _defaults(Allocation))
    if vendor == "sqlite":
        return (
            f"SELECT {columns} FROM json_each(%s) wanted CROSS JOIN trials_allocation a "
            f"WHERE a.{column} = wanted.value AND a.trial_id = %s"
        )
    # "The first row from this key on" can be answered by one index only. Asked for equality, the
    # planner may read all of a trial that has grown since its statistics were taken.
    kind, key, start = {
        "subject": ("text", "subject, trial_id", "wanted.value, wanted.trial"),
        "sequence": ("bigint", "trial_id, sequence", "wanted.trial, wanted.value"),
    }[column]
    return (
        f"WITH given AS (SELECT json_array_elements_text(%s::json)::{kind} AS value) "
        f"SELECT {columns} FROM (SELECT value, %s::bigint AS trial FROM given) wanted, LATERAL "
        f"(SELECT * FROM trials_allocation WHERE {column} IS NOT NULL AND ({key}) >= ({start}) "
        f"ORDER BY {key} LIMIT 1) a WHERE a.{column} = wanted.value AND a.trial_id = wanted.trial"
    )


@cache
def _insert_sql(vendor: str, model: type[models.Model], overwrite: tuple[str, ...]) -> str:
    table, names = model._meta.db_table, list(_defaults(model))
    source = f"VALUES ({', '.join(['%s'] * len(names))})"
    if vendor != "sqlite":
        source = f"SELECT {', '.join(names)} FROM json_populate_recordset(NULL::{table}, %s::json)"
    sql = f"INSERT INTO {table} ({', '.join(names)}) {source}"
    if not overwrite:
        return sql
    key = ", ".join(field.attname for field in model._meta.pk_fields)
    changes = ", ".join(f"{name} = excluded.{name}" for name in overwrite)
    return f"{sql} ON CONFLICT ({key}) DO UPDATE SET {changes}"


def _as_json(rows: Sequence[models.Model]) -> str:
    records = [vars(each) for each in rows]
    for name in _columns_of(type(rows[0]), models.BinaryField):
        records = [record | {name: "\\x" + record[name].hex()} for record in records]
    return to_json(records).decode()


def _as_tuples(rows: Sequence[models.Model]) -> list[list[Any]]:
    names = list(_defaults(type(rows[0])))
    records = [list(vars(each).values()) for each in rows]
    for at in map(names.index, _columns_of(type(rows[0]), models.DateTimeField)):
        for record in records:
            record[at] = _sqlite_time(record[at])
    return records


@lru_cache(maxsize=256)
def _sqlite_time(moment: datetime | None) -> str | None:
    return connection.ops.adapt_datetimefield_value(moment)
