"""A look inside a workbook before it is loaded.

The loader allocates a sheet's whole rectangle, and ends the process if it cannot. A file of a few
kilobytes with one cell in the far corner would do that, so the extent is measured here first.
"""

import posixpath
from functools import lru_cache
from string import digits
from xml.parsers import expat
from zipfile import ZipFile

from trials.files import limits
from trials.files.problems import quote


class Survey:
    """Streams one sheet's XML for its extent and the places of its formulas."""

    def __init__(self, archive: ZipFile, part: str, name: str) -> None:
        self.name = name
        self.height = self.width = 0
        # Row and column from 1. Formulas that give text are left out: theirs may be empty.
        self.formulas: set[tuple[int, int]] = set()
        self._row = self._column = 0
        self._gives_text = False
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        with archive.open(part) as xml:
            parser.ParseFile(xml)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if tag == "c":
            place = attributes.get("r")
            self._row, self._column = _locate(place) if place else (self._row, self._column + 1)
            self._gives_text = attributes.get("t") == "str"
        elif tag in ("v", "is"):
            self._include(self._row, self._column)
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "f" and not self._gives_text:
            self._include(self._row, self._column)
            self.formulas.add((self._row, self._column))
        elif tag == "dimension" and attributes.get("ref"):
            self._check(*_locate(attributes["ref"].rpartition(":")[2].replace("$", "")))

    def _include(self, row: int, column: int) -> None:
        if row > self.height or column > self.width:
            self.height, self.width = max(self.height, row), max(self.width, column)
            self._check(self.height, self.width)

    def _check(self, rows: int, columns: int) -> None:
        if rows * columns > limits.MAX_SHEET_CELLS:
            limits.too_large(
                f"Sheet {quote(self.name)} spans {rows:,} rows by {columns:,} columns, and the "
                f"limit is {limits.MAX_SHEET_CELLS:,} cells, empty ones included. "
                "Copy the table alone to a new workbook, or save it as CSV."
            )


def check_archive(archive: ZipFile) -> None:
    if sum(part.file_size for part in archive.infolist()) > limits.MAX_UNPACKED_BYTES:
        limits.too_large("The workbook unpacks to more than 1 GB. Split it, or save it as CSV.")
    # The sizes above are only claims. Unpacking stops at them, and then fails the checksum.
    if archive.testzip():
        raise ValueError("wrong checksum")


def sheet_parts(archive: ZipFile) -> dict[str, str]:
    """Where in the archive each sheet is, by its name."""
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    targets = {link["Id"]: posixpath.join("/xl", link["Target"])[1:] for link in links}
    sheets = _elements(archive, "xl/workbook.xml", "sheet")
    return {sheet["name"]: targets.get(sheet["id"], "") for sheet in sheets}


def _elements(archive: ZipFile, part: str, wanted: str) -> list[dict[str, str]]:
    found = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag.rpartition(":")[2] == wanted:
            found.append({key.rpartition(":")[2]: value for key, value in attributes.items()})

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with archive.open(part) as xml:
        parser.ParseFile(xml)
    return found


def _locate(place: str) -> tuple[int, int]:
    letters = place.rstrip(digits)
    return int(place[len(letters) :]), _column_number(letters)


@lru_cache(maxsize=1024)
def _column_number(letters: str) -> int:
    return sum((ord(c) - 64) * 26**power for power, c in enumerate(letters.upper()[::-1][:8]))
