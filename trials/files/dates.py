"""Dates of observation as people and spreadsheets write them."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache

from trials.files.cells import check_no_error, is_not_available, trim
from trials.files.options import Options
from trials.files.problems import BadCell, quote

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)
}
# fromisoformat alone would take any character between date and time, as in 2027-01-15-16.
_ISO = re.compile(r"....-..-..(?:[T ]|$)|\d{8}(?:T|$)").match
_SERIAL = re.compile(r"[2-7]\d{4}([.,]\d+)?").fullmatch  # days: the years 1954 to 2119
_SERIAL_ZERO = datetime(1899, 12, 30)
_PARTS = re.compile(
    r"(\d{1,4}|[a-z]+)(?:st|nd|rd|th)?[-/., ]+(\d{1,2}|[a-z]+)(?:st|nd|rd|th)?[-/., ]+(\d{1,4})"
    r"(?:[t, ]+(\d{1,2})(:[\d:.]+) ?([ap]m)? ?(z|utc|gmt|[+-][\d:]+)?)?",
    re.ASCII,
).fullmatch


class Dates:
    """Reads the dates of a column as instants in UTC, all with one order of day and month.

    The order is the one given, or else that of the first date that can be read in only one
    way. `column` starts a new pass over the cells, to look ahead for such a date.
    """

    def __init__(self, options: Options, column: Callable[[], Iterable[str]]) -> None:
        self._order: str | None = options.date_order
        self._order_given = bool(options.date_order)
        self._timezone = options.timezone
        self._column = column
        self._looked_ahead = False
        self._parse = lru_cache(maxsize=4096)(self._parse_other_form)

    def read(self, cell: str) -> datetime | None:
        try:
            moment = datetime.fromisoformat(cell) if _ISO(cell) else None
        except ValueError:
            moment = None
        if moment and moment.tzinfo is UTC:
            return moment
        if moment is None and is_not_available(cell):
            return None
        try:
            moment = moment or self._parse(cell)
            if moment.tzinfo is None:
                moment = datetime.combine(moment, moment.time(), self._timezone)
            return moment.astimezone(UTC)
        except BadCell:
            raise
        except (ValueError, LookupError, OverflowError):
            check_no_error(cell)
            message = f"{quote(cell)} is not a date. Write it as 2027-01-31 or 2027-01-31 14:30."
            raise BadCell(message) from None

    def _parse_other_form(self, cell: str) -> datetime:
        text = _tidy(cell)
        if _SERIAL(text):
            return _SERIAL_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
        if not (parts := _PARTS(text)):
            return datetime.fromisoformat(text.upper() if _ISO(text.upper()) else "")
        return datetime.combine(self._day(cell, *parts.group(1, 2, 3)), _time(*parts.groups()[3:]))

    def _day(self, cell: str, first: str, second: str, third: str) -> date:
        if len(first) == 4 and first.isdigit():
            return date(int(first), _MONTH_NUMBERS.get(second) or int(second), int(third))
        year = datetime.strptime(third, "%Y" if len(third) == 4 else "%y").year
        if first.isalpha():
            return date(year, _MONTH_NUMBERS[first], int(second))
        if second.isalpha():
            return date(year, _MONTH_NUMBERS[second], int(first))
        if len(third) < 4 and not self._order_given:
            raise _ambiguous(cell, "has a short year, which could be at either end")
        day, month = int(first), int(second)
        if day != month and self._settle(cell, _plain_order(day, month)) == "mdy":
            day, month = month, day
        return date(year, month, day)

    def _settle(self, cell: str, plain: str | None) -> str:
        self._order = self._order or plain
        if not self._order and not self._looked_ahead:
            self._looked_ahead = True
            self._order = next(filter(None, map(_order_shown, self._column())), None)
        if not self._order:
            raise _ambiguous(cell, "could have the day or the month first")
        if plain and plain != self._order:
            leading = "day" if self._order == "dmy" else "month"
            raise BadCell(
                f"{quote(cell)} does not have the {leading} first, as this column is read. "
                "Write all its dates in the same order."
            )
        return self._order


def _tidy(cell: str) -> str:
    return " ".join(trim(cell).lower().split())


def _plain_order(first: int, second: int) -> str | None:
    if min(first, second) > 12:
        raise ValueError("neither is a month")
    return "dmy" if first > 12 else "mdy" if second > 12 else None


def _order_shown(cell: str) -> str | None:
    parts = _PARTS(_tidy(cell))
    if not parts or len(parts[1]) > 2 or len(parts[3]) < 4:
        return None
    try:
        return _plain_order(int(parts[1]), int(parts[2]))
    except ValueError:
        return None


def _time(hour: str | None, rest: str | None, half: str | None, zone: str | None) -> time:
    if hour is None:
        return time()
    if half and int(hour) > 12:
        raise ValueError("no such hour")
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    offset = "Z" if zone and zone.isalpha() else zone or ""
    return time.fromisoformat(f"{hours:02}{rest}{offset}")


def _ambiguous(cell: str, cause: str) -> BadCell:
    return BadCell(
        f'{quote(cell)} {cause}. Give the order, "dmy" or "mdy", with the option "date_order", '
        "or write dates as 2027-01-31.",
        option="date_order",
    )
