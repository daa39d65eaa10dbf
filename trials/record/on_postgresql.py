"""`storage`'s statements on PostgreSQL."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from operator import itemgetter
from typing import Any

from django.db import connection, connections, models, transaction
from pydantic_core import to_json

from trials.models import Allocation
from trials.record.rows import Write, columns_of, rows_of

# From this many rows on, a statement of their own costs less than parsing their JSON.
_MANY = 100
# Beside its columns, a row that was found has its place in the table, which spares a second search.
_ADDRESS = "ctid"
# A plan made while a table was small would go on scanning it whole after it had grown.
_PLANS = "set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)"


def turn() -> AbstractContextManager[None]:
    """Each trial has a lock of its own."""
    return nullcontext()


@contextmanager
def alone(trial_id: int) -> Iterator[None]:
    with transaction.atomic():
        query(f"SELECT {_PLANS} FROM trials_trial WHERE id = %s FOR NO KEY UPDATE", trial_id)
        yield


def room_for_indexes() -> AbstractContextManager[None]:
    """Its cache is shared, and set by whoever runs it."""
    return nullcontext()


def copies_lag(trial_id: int, outcomes: int) -> bool:
    """A hold begins and ends in one transaction."""
    return False


def query(sql: str, *values: Any) -> list[Any]:
    cursor = _execute(sql, values)
    return list(cursor.fetchall()) if cursor.pgresult.nfields else []


def lock(columns: str, slug: str) -> list[Any]:
    sql = f"SELECT {columns}, FALSE, {_PLANS} FROM trials_trial WHERE slug = %s FOR NO KEY UPDATE"
    return query(sql, slug)


def find_allocations(trial_id: int, column: str, wanted: str) -> list[Allocation]:
    return list(rows_of(Allocation, query(_find_sql(column), wanted, trial_id), also=_ADDRESS))


def write(writes: Sequence[Write], update: str, values: list[Any]) -> None:
    """In one round trip, unless there are many rows."""
    steps: list[str] = []
    documents = []
    for each in writes:
        if len(each.rows) >= _MANY and not each.overwrite:
            _copy(each)
            continue
        if len(each.rows) >= _MANY and _overwrote_in_place(each):
            continue
        source = f"SELECT {', '.join(columns_of(each.model))} FROM json_populate_recordset"
        insert = each.insert(f"{source}(NULL::{each.model._meta.db_table}, %s::json)")
        steps.append(f"step{len(steps)} AS ({insert})")
        documents.append(_as_json(each))
    query(f"WITH {', '.join(steps)} {update}" if steps else update, *documents, *values)


def empty_log() -> None:
    """PostgreSQL recycles its own."""


def _execute(sql: str, values: Sequence[Any], prepare: bool = True) -> Any:
    """On psycopg's own cursor, since Django's reads times as text and converts each in Python."""
    database = connections["default"]
    database.ensure_connection()
    with database.wrap_database_errors:
        return database.connection.execute(sql, values, prepare=prepare, binary=True)


@cache
def _find_sql(column: str) -> str:
    # "The first row from this key on" can be answered by one index only. Asked for equality, the
    # planner may read all of a trial that has grown since its statistics were taken.
    kind, key, start = {
        "subject": ("text", "subject, trial_id", "wanted.value, wanted.trial"),
        "sequence": ("bigint", "trial_id, sequence", "wanted.trial, wanted.value"),
    }[column]
    return (
        f"WITH given AS (SELECT json_array_elements_text(%s::json)::{kind} AS value) "
        f"SELECT a.{', a.'.join(columns_of(Allocation))}, a.ctid::text "
        "FROM (SELECT value, %s::bigint AS trial FROM given) wanted, LATERAL "
        f"(SELECT *, ctid FROM trials_allocation WHERE {column} IS NOT NULL "
        f"AND ({key}) >= ({start}) ORDER BY {key} LIMIT 1) a "
        f"WHERE a.{column} = wanted.value AND a.trial_id = wanted.trial"
    )


def _copy(write: Write) -> None:
    meta, names = write.model._meta, ", ".join(columns_of(write.model))
    sql = f"COPY {meta.db_table} ({names}) FROM STDIN (FORMAT BINARY)"
    with connection.wrap_database_errors, connection.cursor() as cursor, cursor.copy(sql) as copy:
        copy.set_types(list(_types(write.model).values()))
        for each in write.rows:
            copy.write_row(tuple(vars(each).values()))


def _overwrote_in_place(write: Write) -> bool:
    """Only what changes is sent. False unless every row is still where it was found."""
    records, types = [vars(each) for each in write.rows], _types(write.model) | {_ADDRESS: "tid"}
    if not all(_ADDRESS in record for record in records):
        return False
    key = [field.attname for field in write.model._meta.pk_fields]
    columns = {
        name: list(map(itemgetter(name), records)) for name in (_ADDRESS, *key, *write.overwrite)
    }
    shared = {name: all_[0] for name, all_ in columns.items() if len(set(all_)) == 1}
    varying = [name for name in columns if name not in shared]
    sql = (
        f"UPDATE {write.model._meta.db_table} old "
        f"SET {', '.join(f'{name} = new.{name}' for name in write.overwrite)} "
        f"FROM (SELECT {''.join(f'%s::{types[name]} AS {name}, ' for name in shared)} * "
        f"FROM unnest({', '.join(f'%s::{types[name]}[]' for name in varying)}) "
        f"AS listed({', '.join(varying)})) new WHERE old.ctid = new.ctid "
        # Another row may have taken the place. Not as equality, which the planner might search by.
        f"{''.join(f'AND old.{name} - new.{name} = 0 ' for name in key)}"
    )
    # For numbers, times and plain words, JSON's arrays are PostgreSQL's with other brackets.
    arrays = [f"{{{to_json(columns[name]).decode()[1:-1]}}}" for name in varying]
    # Planned each time, since one made for a small table could compare all pairs of rows.
    return bool(_execute(sql, [*shared.values(), *arrays], prepare=False).rowcount == len(records))


@cache
def _types(model: type[models.Model]) -> dict[str, str]:
    fields = model._meta.concrete_fields
    return {field.attname: str(field.db_type(connection)).split("(")[0] for field in fields}


def _as_json(write: Write) -> str:
    records = [vars(each) for each in write.rows]
    for name in columns_of(write.model, models.BinaryField):
        records = [record | {name: "\\x" + record[name].hex()} for record in records]
    return to_json(records).decode()
