"""A file's faults, as the Problem that every service raises."""

from collections.abc import Iterator
from contextlib import contextmanager

from typing_extensions import TypedDict

from trials.files import problems
from trials.files.problems import FileError, FileTooLarge
from trials.problems import Problem


class RowProblem(TypedDict):
    """`field` words the row and column. `option` is the choice that would settle a doubt."""

    row: int | None
    column: str | None
    option: str | None
    field: str | None
    detail: str


@contextmanager
def as_problems() -> Iterator[None]:
    try:
        yield
    except FileError as error:
        status = 413 if isinstance(error, FileTooLarge) else 422
        found = listed(error)
        detail, field = found[0]["detail"], found[0]["field"]
        raise Problem(status, error.code, detail, field, [dict(each) for each in found]) from None


def listed(error: FileError) -> list[RowProblem]:
    return [
        {
            "row": each.row,
            "column": each.column,
            "option": each.option,
            "field": str(problems.Problem("", each.row, each.column)).removesuffix(": ") or None,
            "detail": each.message,
        }
        for each in error.problems
    ]
