"""A file of outcomes, as typed rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from itertools import islice
from typing import IO, Literal, NamedTuple

from allocation.combinations.factors import Combination
from trials.files import limits
from trials.files.cells import check_no_error, fold, is_not_available, trim
from trials.files.dates import Dates
from trials.files.digest import Digest
from trials.files.header import ARM_HEADINGS, Header, Roles, find_header
from trials.files.names import Names, read_id
from trials.files.numbers import Numbers, read_answer
from trials.files.options import DEFAULTS, Options, Progress
from trials.files.problems import BadCell, quote
from trials.files.table import Table, open_sources

HEADINGS = {
    "allocation": ["allocation"],
    "subject": ["subject", "patient, participant, sample id"],
    "arm": ["arm", ARM_HEADINGS],
    "outcome": [
        "outcome, outcomes",
        "value, result, results, response, reward, success, yield, score, rating, measurement, "
        "click, clicked, converted, conversion, improved, cured",
    ],
    "status": ["status"],
    "date": [
        "observed at, observed on, date observed, date of observation, observation date",
        "date, outcome date, result date",
        "timestamp, datetime",
    ],
}
STATUSES = ("observed", "missing", "pending", "void")
_IDENTITY = ("arm", "subject", "allocation")
_IF_MISSING = "Leave the cell empty if the result is missing."
_remember = lru_cache(maxsize=4 * limits.MAX_ARMS)


class OutcomeRow(NamedTuple):
    row: int
    allocation: str | None
    subject: str | None
    arm: str | None
    value: float | str | None  # a stage's key if staged; None is no outcome, which is not 0
    status: str  # one of STATUSES
    observed_at: datetime | None  # in UTC
    combination: Combination | None = None  # in place of an arm


@dataclass(frozen=True)
class Expected:
    """What the trial can take."""

    kind: Literal["binary", "numeric", "staged"]
    arms: Sequence[str] = ()
    new_arms: bool = False  # whether other names are accepted; they are if `arms` is empty
    stages: Sequence[str] = ()  # of all arms
    minimum: float | None = None
    maximum: float | None = None


class OutcomeFile:
    """Matches the columns at once, and streams the rows when iterated over.

    Iteration yields the good rows and then raises FileError if there were bad ones, so nothing
    may be published before it ends. `columns` maps roles (the keys of HEADINGS) to headings;
    "" leaves a role out. The file must stay open meanwhile.
    """

    def __init__(
        self,
        file: IO[bytes] | str,
        expected: Expected,
        columns: Mapping[str, str | None] | None = None,
        options: Options = DEFAULTS,
        progress: Progress | None = None,
    ) -> None:
        roles = self._roles(columns or {})
        header = find_header(open_sources(file, options), roles)
        table = self._table_of(header, roles)
        if not roles.named.get("status") and not _has_statuses(table):
            header.candidates.pop("status", None)
            table = self._table_of(header, roles)
        self._table = table
        self.columns = table.columns
        self.headings = header.headings
        self.header_row = header.row
        self.sheet = header.source.sheet
        self.arms = Names("arm", expected.arms, accept_new=expected.new_arms or not expected.arms)
        self._expected = expected
        self._progress = progress
        self._digest: str | None = None
        self._stages = Names("stage", [*expected.stages, "end"])
        self._dates = Dates(options, partial(table.cells, "date"))
        outcomes = partial(table.cells, "outcome")
        self._numbers = Numbers(options.decimal, outcomes, header.source.separator)

    def __iter__(self) -> Iterator[OutcomeRow]:
        self._table.problems.found.clear()
        digest, batch = Digest(self.arms.known, self._expected.kind == "staged"), []
        for row in self._rows():
            yield row
            batch.append(row)
            if len(batch) == 256:
                digest.add(batch)
                batch.clear()
        digest.add(batch)
        self._digest = digest.hexdigest()

    @property
    def digest(self) -> str:
        """SHA-256 of the parsed rows in order, dates to the second: the same however saved."""
        if self._digest is None:
            raise RuntimeError("The digest is known only once every row has been read.")
        return self._digest

    @property
    def is_read(self) -> bool:
        return self._digest is not None

    def check(self) -> None:
        """For a caller that stops early: raise FileError if any row so far was bad."""
        self._table.problems.check()

    def reject(self, row: int, role: str | None, message: str) -> None:
        """While iterating, add a problem of the caller's own, such as an unknown subject."""
        self._table.reject(row, role, message)

    def _roles(self, columns: Mapping[str, str | None]) -> Roles:
        return Roles(HEADINGS, [_IDENTITY, ["outcome"]], columns)

    def _table_of(self, header: Header, roles: Roles) -> Table:
        return Table(header, roles)

    def _rows(self) -> Iterator[OutcomeRow]:
        read_arm = _remember(self.arms.read)
        read_value = self._value_reader()
        read_status, read_date = _remember(_read_status), self._dates.read
        in_order = (read_id, read_id, read_arm, read_value, read_status, read_date)
        readers: dict[str, Callable[[str], object]] = dict(zip(HEADINGS, in_order, strict=True))
        for number, cells in self._table.rows(self._progress, self.arms.known):
            try:
                allocation = read_id(cells[0]) if cells[0] else None
                subject = read_id(cells[1]) if cells[1] else None
                arm, value = read_arm(cells[2]), read_value(cells[3])
                stated = read_status(cells[4]) if cells[4] else ""
                moment = read_date(cells[5]) if cells[5] else None
            except BadCell:
                self._table.read_each(number, cells, readers)
                continue
            status = "missing" if value is None else "observed"
            if stated == "pending" and trim(cells[3]):  # a sheet that someone filled in
                stated = status
            if not (arm or subject or allocation):
                role = next(role for role in _IDENTITY if role in self.columns)
                self.reject(number, role, "the cell is empty. Fill it in, or delete the row.")
            elif stated and stated != "void" and (stated == "observed") != (value is not None):
                has = "no outcome" if value is None else "an outcome"
                message = f'the row is "{stated}" but has {has}. Correct or clear the status.'
                self.reject(number, "status", message)
            else:
                fields = (number, allocation, subject, arm, value, stated or status, moment, None)
                yield tuple.__new__(OutcomeRow, fields)  # skips a Python call for each row

    def _value_reader(self) -> Callable[[str], float | str | None]:
        if self._expected.kind == "numeric":
            return self._read_number
        return _remember(self._stages.read if self._expected.kind == "staged" else _read_binary)

    def _read_number(self, cell: str) -> float | None:
        expected, value = self._expected, self._numbers.read(cell, _IF_MISSING)
        if value is None:
            return None
        if expected.minimum is not None and value < expected.minimum:
            raise BadCell(f"{quote(cell)} is below the minimum, {expected.minimum:g}. Correct it.")
        if expected.maximum is not None and value > expected.maximum:
            raise BadCell(f"{quote(cell)} is above the maximum, {expected.maximum:g}. Correct it.")
        return value


def _read_binary(cell: str) -> float | None:
    advice = f'{_IF_MISSING} Measurements need the outcome type "numeric".'
    return None if is_not_available(cell) else read_answer(cell, advice)


def _has_statuses(table: Table) -> bool:
    """A "status" column of words such as "alive" or "shipped" is someone else's."""
    words = {fold(cell) for cell in islice(table.cells("status"), 1000)} - {""}
    return not words or not words.isdisjoint(STATUSES)


def _read_status(cell: str) -> str:
    status = fold(cell)
    if status and status not in STATUSES:
        check_no_error(cell)
        raise BadCell(
            f"{quote(cell)} is not one of {', '.join(STATUSES)}. "
            "If the column means something else, rename it or leave it out."
        )
    return status
