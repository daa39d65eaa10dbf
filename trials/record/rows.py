"""Model instances as mere holders of columns, which is all that `storage` needs of them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import models

Row = TypeVar("Row", bound=models.Model)

# The columns in which an allocation keeps a copy of where the outcome log has left it.
SETTLED = ("status", "value", "answered", "answer", "observed_at", "revision")


class Statement(NamedTuple):
    sql: str
    values: list[Any]


class Write(NamedTuple):
    """Rows of one table. Those that may exist already name the columns to overwrite."""

    rows: Sequence[models.Model]
    overwrite: tuple[str, ...] = ()

    @property
    def model(self) -> type[models.Model]:
        return type(self.rows[0])

    def insert(self, source: str) -> str:
        """The statement that stores what `source` selects."""
        return _insert(self.model, self.overwrite, source)


def insert_from(
    model: type[models.Model], source: str, taken: dict[str, str], given: dict[str, Any]
) -> Statement:
    """Each column is `taken` from the source by an expression, `given`, or left at its default."""
    values = defaults(model) | given
    selected = ", ".join(taken.get(name, "%s") for name in values)
    return Statement(
        f"INSERT INTO {model._meta.db_table} ({', '.join(values)}) SELECT {selected} FROM {source}",
        [value for name, value in values.items() if name not in taken],
    )


def new_row(model: type[Row], **values: Any) -> Row:
    """An instance for `Write`, made ten times faster than the constructor makes one."""
    instance = object.__new__(model)
    instance.__dict__ = defaults(model) | values
    return instance


def copied(row: Row) -> Row:
    instance = object.__new__(type(row))
    instance.__dict__ = row.__dict__.copy()
    return instance


def rows_of(model: type[Row], records: Iterable[Sequence[Any]], also: str = "") -> Iterator[Row]:
    """Each record has every column, in the model's order, and perhaps `also` one more."""
    names = [*columns_of(model), also]
    for record in records:
        instance = object.__new__(model)
        instance.__dict__ = dict(zip(names, record, strict=False))
        yield instance


@cache
def defaults(model: type[models.Model]) -> dict[str, Any]:
    return {field.attname: field.get_default() for field in model._meta.concrete_fields}


@cache
def columns_of(model: type[models.Model], kind: type[Any] = models.Field) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields if isinstance(field, kind)]


@cache
def _insert(model: type[models.Model], overwrite: tuple[str, ...], source: str) -> str:
    sql = f"INSERT INTO {model._meta.db_table} ({', '.join(defaults(model))}) {source}"
    if not overwrite:
        return sql
    key = ", ".join(field.attname for field in model._meta.pk_fields)
    changes = ", ".join(f"{name} = excluded.{name}" for name in overwrite)
    return f"{sql} ON CONFLICT ({key}) DO UPDATE SET {changes}"
