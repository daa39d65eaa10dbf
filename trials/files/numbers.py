"""Numbers and yes-or-no answers as people write them."""

import math
import re
from collections.abc import Callable, Iterable
from itertools import islice

from trials.files.cells import Exact, check_no_error, fold, is_not_available, narrow, unguard
from trials.files.problems import BadCell, quote

_ANSWERS = dict.fromkeys(("1", "yes", "y", "true", "t", "success"), 1.0)
_ANSWERS |= dict.fromkeys(("0", "no", "n", "false", "f", "failure"), 0.0)
# What spreadsheets in other languages write for TRUE and FALSE.
_ANSWERS |= dict.fromkeys(("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), 1.0)
_ANSWERS |= dict.fromkeys(("falsch", "faux", "falso", "onwaar"), 0.0)


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}([{thousands} '’])\d{{3}}(?:\1\d{{3}})*"
    fraction = rf"[{decimal}]\d"
    return re.compile(
        rf"[+-]?(?:(?:\d+(?:{fraction}*)?|{fraction}+)(?:[eE][+-]?\d+)?|{grouped}(?:{fraction}+)?)",
        re.ASCII,
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
# Most cells, which float() reads as they are once a point is known to be the decimal mark.
_PLAIN = re.compile(r"-?\d+(\.\d+)?", re.ASCII).fullmatch
_PLAIN_COMMA = re.compile(r"-?\d+,\d+", re.ASCII).fullmatch


class Numbers:
    """Reads the numbers of a column, all with one decimal mark.

    The mark is the one given, or else that of the first number that can be read in only one
    way. `column` starts a new pass over the cells, to look ahead for such a number.
    """

    def __init__(
        self, mark: str | None, column: Callable[[], Iterable[str]], separator: str | None
    ) -> None:
        self._mark = mark
        self._column = column
        self._separator = separator
        self._looked_ahead = False

    def read(
        self, cell: str, advice: str = "Leave the cell empty if it is not known."
    ) -> float | None:
        if type(cell) is Exact or (_PLAIN(cell) and (self._mark == "." or "." not in cell)):
            value = float(cell)
        elif self._mark == "," and _PLAIN_COMMA(cell):
            value = float(cell.replace(",", "."))
        elif is_not_available(cell):
            return None
        elif readings := _readings(cell):
            value = self._choose(cell, readings)
        else:
            check_no_error(cell)
            if cell.rstrip().endswith("%"):
                advice = "Write it without the % sign, as 45 or 0.45 like the trial's other values."
            raise BadCell(f"{quote(cell.strip())} is not a number. {advice}")
        if not math.isfinite(value):
            raise BadCell(f"{quote(cell)} is too large. Check the value.")
        return value + 0.0  # -0 is 0

    def _choose(self, cell: str, readings: dict[str, float]) -> float:
        if len(readings) == 1:
            self._mark = self._mark or next(iter(readings))
        elif readings["."] == readings[","]:
            return readings["."]
        elif not self._mark and not self._looked_ahead:
            self._looked_ahead = True
            self._mark = self._look_ahead(cell)
        if not self._mark:
            low, high = sorted(readings.values())
            raise BadCell(
                f"{quote(cell)} could be {low:g} or {high:g}. "
                'Give the decimal mark, "." or ",", with the option "decimal".',
                option="decimal",
            )
        if self._mark not in readings:
            raise BadCell(
                f'{quote(cell)} does not fit the decimal mark "{self._mark}" that this column is '
                "read with. Write all its numbers with the same mark."
            )
        return readings[self._mark]

    def _look_ahead(self, cell: str) -> str | None:
        # Where commas separate cells, 1.234 has a decimal point unless its neighbours object.
        presumed = "." if self._separator == "," and "." in cell else None
        for other in islice(self._column(), 1000 if presumed else None):
            if type(other) is not Exact and len(readings := _readings(other)) == 1:
                return next(iter(readings))
        return presumed


def read_answer(cell: str, advice: str = "") -> float:
    """1.0 for yes and 0.0 for no."""
    answer = _ANSWERS.get(fold(cell))
    if answer is not None:
        return answer
    # 1.000 is no thousand here, since a thousand is no answer.
    for value in _readings(cell).values():
        if value in (0, 1):
            return abs(value)
    check_no_error(cell)
    message = f"{quote(cell.strip())} is not yes or no. Write 1 or 0, yes or no, TRUE or FALSE."
    raise BadCell(f"{message} {advice}".rstrip())


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that it fits."""
    text = " ".join(narrow(unguard(cell)).lstrip("'").replace("−", "-").split())
    found = {}
    for mark, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(text):
            digits = text.replace(match[1], "") if match[1] else text
            found[mark] = float(digits.replace(",", "."))
    return found
