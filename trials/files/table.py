"""A file as a table: the rows below its header, cut down to the columns that matter."""

import io
import re
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import dropwhile
from operator import itemgetter
from typing import IO

from trials.files import limits
from trials.files.cells import fold
from trials.files.delimited import splittings
from trials.files.header import Header, Roles, Source, is_blank, match_columns
from trials.files.json_lines import JsonLines
from trials.files.options import Options, Progress
from trials.files.problems import BadCell, FileError, Problem, Problems, quote, refuse
from trials.files.workbook import open_worksheet

PROGRESS_EVERY = 10_000
_JSON_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"').match
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean", "overall"}


def open_sources(file: IO[bytes] | str, options: Options) -> Sequence[Source]:
    """The ways to read a seekable binary file, or pasted text. Its name plays no part."""
    if isinstance(file, str):
        file = io.BytesIO(file.encode(errors="surrogatepass"))
    limits.check_size(file.seek(0, io.SEEK_END))
    file.seek(0)
    start = file.read(64)
    if start.startswith(b"PK\x03\x04"):
        return [open_worksheet(file, options.sheet)]
    return [JsonLines(file)] if _JSON_OBJECT(start) else splittings(file)


class Table:
    def __init__(self, header: Header, roles: Roles, *, short_rows: bool = False) -> None:
        self.header = header
        self.problems = Problems()
        self._places = match_columns(header, roles)
        self.columns = {role: header.headings[at] for role, at in self._places.items()}
        # A role without a column reads the empty cell that is appended to each row.
        self._pick = itemgetter(*(self._places.get(role, -1) for role in roles.usual))
        named = max(at for at, heading in enumerate(header.headings, 1) if heading)
        self._fewest_cells = 1 if short_rows else named

    def rows(
        self, progress: Progress | None = None, names: Container[str] = ()
    ) -> Iterator[tuple[int, tuple[str, ...]]]:
        """Each row's number and its cells in the order of the roles.

        Ends in FileError if any row was bad. A last row that starts with one of `names`
        (folded) is data, even if that name is "Total".
        """
        width, pick, length = len(self.header.headings), self._pick, self.header.source.length
        count, last_number, last_row = 0, 0, None
        for number, row in self._body():
            # Most rows start with a visible ASCII character, which saves the full test.
            if not (row and "!" <= row[0] < "\x7f" and row[0][0] != "`") and is_blank(row):
                continue
            count, last_number, last_row = count + 1, number, row
            if count > limits.MAX_ROWS:
                limits.too_many_rows()
            if progress and not count % PROGRESS_EVERY:
                progress(count, min(number / length, 1.0))
            if len(row) == width or self._mend(number, row):
                row.append("")
                yield number, pick(row)
        if last_row is None:
            refuse("the header has no rows below it. Check the file.", self.header.row)
        self._check_not_summary(last_number, last_row, names)
        self.problems.check()
        if progress:
            progress(count, 1.0)

    def cells(self, *roles: str) -> Iterator[str]:
        """A separate pass over some columns, for looking ahead."""
        places = [self._places[role] for role in roles if role in self._places]
        for _, row in self._body() if places else ():
            yield from (row[at] for at in places if at < len(row))

    def reject(self, row: int, role: str | None, message: str, option: str | None = None) -> None:
        self.problems.add(Problem(message, row, self.columns.get(role or ""), option))

    def read_each(
        self, row: int, cells: Sequence[str], readers: dict[str, Callable[[str], object]]
    ) -> dict[str, object] | None:
        """A row's values by role, or None once every bad cell in it has been noted."""
        values = {}
        for (role, read), cell in zip(readers.items(), cells, strict=True):
            try:
                values[role] = read(cell)
            except BadCell as error:
                self.reject(row, role, str(error), error.option)
        return values if len(values) == len(readers) else None

    def _body(self) -> Iterator[tuple[int, list[str]]]:
        try:
            rows = self.header.source.rows()
            yield from dropwhile(lambda row: row[0] <= self.header.row, rows)
        except FileError as error:
            raise FileError(*self.problems.found, *error.problems) from None

    def _mend(self, number: int, row: list[str]) -> bool:
        """Pad a row of another width if none of its cells can have slipped, or else note it."""
        width = len(self.header.headings)
        if len(row) < self._fewest_cells:
            advice = "Give it a cell for each column, even an empty one, or delete the row."
        elif len(row) > width and (not is_blank(row[width:]) or self._may_be_split(row)):
            separator = quote(self.header.source.separator or "")
            advice = f"Put quotes around any cell that contains {separator}."
        else:
            row += [""] * (width - len(row))
            return True
        cells = f"{len(row)} cell{'s' * (len(row) != 1)}"
        self.reject(number, None, f"this row has {cells} and the header has {width}. {advice}")
        return False

    def _may_be_split(self, row: list[str]) -> bool:
        """Whether an unquoted 12,5 may be what pushed an empty cell off the end of the row."""
        return self.header.source.separator == "," and any(
            row[at].strip().lstrip("-").isdigit() and row[at + 1].isdigit()
            for at in self._places.values()
        )

    def _check_not_summary(self, number: int, row: list[str], names: Container[str]) -> None:
        first = next(cell for cell in row if cell.strip())
        if fold(first).rstrip(":") in _SUMMARIES and fold(first) not in names:
            self.reject(
                number,
                None,
                f"{quote(first)} looks like a summary of the rows above. Delete the row, "
                "or move it up if it is data.",
            )
