"""CSV, JSON Lines and xlsx from rows of plain values. What is written reads back unchanged."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import chain, filterfalse, islice
from typing import IO, Any

import xlsxwriter

from trials.files import limits
from trials.files.cells import guard, unguard

# Each cell is text, a number, a bool, a date or datetime, None, or a dict or list (as JSON).
Row = Sequence[object]

ROWS_PER_CHUNK = 1000
XLSX_ROWS = 1_048_576
XLSX_CELL_CHARACTERS = 32_767
_PLAIN = re.compile(r"\w[\w./@-]*", re.ASCII).fullmatch
_encode = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=lambda day: day.isoformat()
).encode


def csv_chunks(headings: Sequence[str], rows: Iterable[Row]) -> Iterator[bytes]:
    """UTF-8 with a byte-order mark, without which Excel garbles accents."""
    yield "\ufeff".encode()
    first: list[Row] = [headings]
    for chunk in chain([first], _chunks(rows)):
        text = io.StringIO()
        columns = map(_csv_column, zip(*chunk, strict=True))
        csv.writer(text).writerows(zip(*columns, strict=True))
        yield text.getvalue().encode()


def jsonl_chunks(headings: Sequence[str], rows: Iterable[Row]) -> Iterator[bytes]:
    """One object to a line, with the headings as its keys."""
    for chunk in _chunks(rows):
        text = "".join(_encode(dict(zip(headings, row, strict=True))) + "\n" for row in chunk)
        for separator in "\x85\u2028\u2029":  # Some readers end a line at these too.
            text = text.replace(separator, f"\\u{ord(separator):04x}")
        yield text.encode()


def write_xlsx(
    file: IO[bytes],
    headings: Sequence[str],
    rows: Iterable[Row],
    *,
    sheet: str = "Outcomes",
    choices: dict[str, Sequence[str]] | None = None,
) -> None:
    """A sheet for the bench. `choices` gives a column, by its heading, a drop-down list."""
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        page = book.add_worksheet(sheet)
        page.freeze_panes(1, 0)
        page.set_row(0, None, book.add_format({"bold": True}))
        # In a text cell, 007 stays 007 even after someone has edited it.
        as_text = book.add_format({"num_format": "@"})
        widths, last = [12] * len(headings), 0
        for last, row in enumerate(chain([headings], rows)):
            if last == XLSX_ROWS:
                limits.too_large(f"A workbook holds at most {XLSX_ROWS:,} rows. Use CSV.")
            for at, cell in enumerate(row):
                _write_cell(page, last, at, cell, as_text if last else None)
                widths[at] = max(widths[at], min(len(str(cell)) + 2, 50))
        for at, (heading, width) in enumerate(zip(headings, widths, strict=True)):
            page.set_column(at, at, width)
            if offered := (choices or {}).get(heading):
                page.data_validation(1, at, last, at, {"validate": "list", "source": list(offered)})


class _AllDigits(float):
    """XlsxWriter formats numbers to 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self)


def _write_cell(page: Any, row: int, column: int, cell: object, style: Any) -> None:
    if isinstance(cell, bool):
        page.write_boolean(row, column, cell)
    elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**15):
        page.write_number(row, column, _AllDigits(cell))
    elif cell is not None:
        _write_text(page, row, column, _text(cell), style)


def _write_text(page: Any, row: int, column: int, text: str, style: Any) -> None:
    # A text cell never runs as a formula, so it needs a guard only against being misread.
    if unguard(text) != text or not text.startswith(("=", "+", "-", "@")):
        text = guard(text)
    if len(text) > XLSX_CELL_CHARACTERS:
        limits.too_large(f"A workbook's cell holds {XLSX_CELL_CHARACTERS:,} characters. Use CSV.")
    if text.startswith("<r>") and text.endswith("</r>"):
        # write_string takes such text for markup of its own and would not escape it.
        page.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [style]))
    else:
        page.write_string(row, column, text, style)


def _csv_column(cells: Sequence[Any]) -> Iterable[object]:
    """Most columns hold only numbers, only plain ids or a few words, and are done at a stroke."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {int, float}:
        return cells
    if kinds != {str}:
        return map(_csv_cell, cells)
    guarded = {text: guard(text) for text in filterfalse(_PLAIN, set(cells) - {None})}
    return map(guarded.get, cells, cells) if guarded else cells


def _csv_cell(cell: object) -> object:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    return cell if cell is None or isinstance(cell, int | float) else guard(_text(cell))


def _text(cell: object) -> str:
    if isinstance(cell, date):
        return cell.isoformat()
    return _encode(cell) if isinstance(cell, dict | list) else str(cell)


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(rows)
    while chunk := list(islice(remaining, ROWS_PER_CHUNK)):
        yield chunk
