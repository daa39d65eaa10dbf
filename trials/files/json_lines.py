"""JSON Lines as a table: the first object's keys are its header."""

import json
from collections.abc import Iterator
from typing import IO, Any

from pydantic_core import from_json

from trials.files.cells import Exact, guard
from trials.files.delimited import count_lines, decode, refuse_encoding
from trials.files.problems import listing, refuse


class JsonLines:
    """The header is row 0, so that each other row's number is that of its line."""

    sheet: str | None = None
    separator: str | None = None

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.length = count_lines(file)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        keys: dict[str, Any] = {}
        number = 0
        try:
            for number, line in enumerate(decode(self.file), 1):
                if not (record := _read_object(line, number)):
                    continue
                if not keys:
                    keys = dict.fromkeys(record)
                    yield 0, list(keys)
                if not record.keys() <= keys.keys():
                    more = listing([key for key in record if key not in keys])
                    refuse(f"the first line has no {more}. Add it there, as null.", number)
                yield number, [_cell(record.get(key)) for key in keys]
        except UnicodeDecodeError as error:
            refuse_encoding(error, number)


def _read_object(line: str, number: int) -> dict[str, Any]:
    try:
        record = from_json(line.strip() or "{}", allow_inf_nan=False)
    except ValueError:
        record = None
    if not isinstance(record, dict):
        refuse("this line is not one JSON object. Put each object on a line of its own.", number)
    return record


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value if value.isalnum() else guard(value)
    if type(value) in (int, float):
        return Exact(repr(value))
    return "" if value is None else json.dumps(value)
