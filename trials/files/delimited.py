"""Rows of CSV, TSV or pasted text, streamed."""

import csv
import io
import re
from collections.abc import Iterator
from typing import IO, Any, NoReturn

from trials.files import limits
from trials.files.problems import refuse

# Tab is first so that, where nothing tells them apart, a lone column keeps its commas.
SEPARATORS = ("\t", ",", ";", "|")
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t ]*[\r\n]*', re.IGNORECASE)
_QUOTED = r'(?<![^{0}])( *"(?:[^"]|"")*+"?)(?: +(?![^{0}\r\n]))?'
_NOT_UTF8 = 'the file is not UTF-8 text. Save it as "CSV UTF-8" or as an .xlsx workbook.'


class _Cursor(io.RawIOBase):
    """A position of its own in a shared file: passes can overlap, and none closes the file."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.file.seek(self.position)
        data = self.file.read(len(buffer))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


class Delimited:
    """A text file as split by one separator."""

    sheet = None

    def __init__(self, file: IO[bytes], lines: int, separator: str, declared: bool) -> None:
        self.file = file
        self.length = lines
        self.separator: str | None = separator
        self._declared = declared

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        text, number, between_rows = decode(self.file), 0, True
        quoted = re.compile(_QUOTED.format(re.escape(str(self.separator))))

        def lines() -> Iterator[str]:
            # Strict parsing catches unclosed quotes, but would also refuse a space after a
            # closing one. Only a row's first line is sure to start outside quotes.
            nonlocal between_rows
            for line in text:
                starts_row, between_rows = between_rows, False
                yield quoted.sub(r"\1", line) if starts_row and '" ' in line else line

        reader = csv.reader(
            lines(), delimiter=str(self.separator), skipinitialspace=True, strict=True
        )
        try:
            if self._declared:
                text.readline()  # Spreadsheets hide this line, so it has no row number.
            for number, row in enumerate(reader, 1):
                between_rows = True
                yield number, row
        except UnicodeDecodeError as error:
            refuse_encoding(error, reader.line_num)
        except csv.Error:
            refuse(
                'a quote (") opens a cell but does not close at its end. Close it just before '
                'the separator, or remove it. Inside a quoted cell, write a quote as "".',
                number + 1,
            )


def splittings(file: IO[bytes]) -> list[Delimited]:
    """Each way in which the file may be split. Its header decides among them."""
    lines = count_lines(file)
    try:
        first = decode(file).readline()
    except UnicodeDecodeError as error:
        refuse_encoding(error, 0)
    if "\0" in first:
        refuse(_NOT_UTF8, 1)
    if (declared := _DECLARATION.fullmatch(first)) and declared[1] not in '"\r':
        return [Delimited(file, lines, declared[1], declared=True)]
    return [Delimited(file, lines, separator, declared=False) for separator in SEPARATORS]


def decode(file: IO[bytes]) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BufferedReader(_Cursor(file)), encoding="utf-8-sig", newline="")


def refuse_encoding(error: UnicodeDecodeError, lines_read: int) -> NoReturn:
    # Text is decoded a block ahead of the rows, so count on to the byte at fault.
    refuse(_NOT_UTF8, lines_read + _line_ends(error.object[: error.start]) + 1)


def _line_ends(data: bytes) -> int:
    return max(data.count(b"\n"), data.count(b"\r"))


def count_lines(file: IO[bytes]) -> int:
    """Counting bytes refuses an oversized file long before parsing would reach the limit."""
    file.seek(0)
    lines = 0
    while block := file.read(limits.MAX_LINE_BYTES):
        ends = _line_ends(block)
        if not ends and len(block) == limits.MAX_LINE_BYTES:
            limits.too_large("A line is longer than 256 KB. Put each row on a line of its own.")
        lines += ends
        if lines > limits.MAX_ROWS + limits.HEADER_WITHIN:
            limits.too_many_rows()
    return lines + 1
