"""Rows of one sheet of an xlsx workbook, with each cell as text."""

import zlib
from collections.abc import Iterator, Sequence
from datetime import date, time
from itertools import chain, islice, repeat
from typing import IO
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from trials.files.cells import MERGED, NOT_CALCULATED, Exact, fold
from trials.files.problems import FileError, listing, quote, refuse
from trials.files.survey import Survey, check_archive, sheet_parts

# zipfile raises RuntimeError for a password or an unknown compression.
_DAMAGE = (BadZipFile, CalamineError, EOFError, ExpatError, zlib.error)
_NONSENSE = (LookupError, RuntimeError, ValueError)


class Worksheet:
    separator: str | None = None

    def __init__(self, cells: CalamineSheet, survey: Survey) -> None:
        self.sheet = survey.name
        self.length = survey.height
        self._cells = cells
        self._width = survey.width
        self._formulas = survey.formulas
        self._merged = {
            (row + 1, left + 1)
            for (top, left), (bottom, _) in cells.merged_cell_ranges
            for row in range(top + 1, min(bottom + 1, survey.height))
        }

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        if self._cells.start is None:
            return
        # iter_rows starts at the sheet's first row, but at its first column in use.
        margin = [""] * self._cells.start[1]
        rows: Iterator[Sequence[object]] = self._cells.iter_rows(preserve_errors=True)
        # The loader leaves out last rows that hold only formulas without a result.
        for number, values in enumerate(islice(chain(rows, repeat(())), self.length), 1):
            row = margin + [value if type(value) is str else _text(value) for value in values]
            row += [""] * (self._width - len(row))
            if (self._formulas or self._merged) and "" in row:
                filled = any(row)
                row = [cell or self._blank((number, at), filled) for at, cell in enumerate(row, 1)]
            yield number, row

    def _blank(self, place: tuple[int, int], row_is_filled: bool) -> str:
        """Some cells only seem empty, and must not pass for missing outcomes."""
        if place in self._formulas:
            return NOT_CALCULATED
        return MERGED if row_is_filled and place in self._merged else ""


def open_worksheet(file: IO[bytes], name: str | None) -> Worksheet:
    try:
        with ZipFile(file) as archive:
            check_archive(archive)
            parts = sheet_parts(archive)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                survey = _only([Survey(archive, parts[n], n) for n in _candidates(book, name)])
                cells = book.get_sheet_by_name(survey.name, load_merged_cells=True)
                return Worksheet(cells, survey)
    except FileError:
        raise
    except _DAMAGE + _NONSENSE:
        refuse('The file is damaged or is not an .xlsx workbook. Save it as .xlsx or "CSV UTF-8".')


def _candidates(book: CalamineWorkbook, name: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if not name:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    found = [other for other in names if fold(other) == fold(name)]
    if not found:
        refuse(f"There is no sheet {quote(name)}. Choose one of {listing(names)}.", option="sheet")
    return [name] if name in found else found


def _only(surveys: list[Survey]) -> Survey:
    filled = [survey for survey in surveys if survey.height]
    if not filled:
        refuse("The sheet is empty. Check that the right file was saved.")
    # Beside a table, a sheet of one column is a page of notes.
    filled = [survey for survey in filled if survey.width > 1] or filled
    if len(filled) > 1:
        names = listing([survey.name for survey in filled])
        refuse(
            f'The workbook has several sheets: {names}. Name one with the option "sheet".',
            option="sheet",
        )
    return filled[0]


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        if abs(value) >= 1e15:  # Past 15 digits a spreadsheet has rounded: no id may look whole.
            return Exact(f"{value:.16e}")
        return str(int(value)) if value.is_integer() else Exact(repr(value))
    if isinstance(value, date | time):
        return value.isoformat()
    return value.value if isinstance(value, CellError) else str(value)
