"""A file of outcomes that names each row's combination, with a column for each factor."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import IO, Any

from allocation.combinations.codes import genes_of
from allocation.combinations.factors import MOST_LEVELS, Level, level_text
from allocation.combinations.space import Space
from trials.files.cells import trim
from trials.files.header import Header, Roles, find_header
from trials.files.names import Names
from trials.files.numbers import Numbers
from trials.files.options import DEFAULTS, Options, Progress
from trials.files.outcomes import HEADINGS, Expected, OutcomeFile, OutcomeRow
from trials.files.problems import BadCell
from trials.files.table import Table, open_sources

Factors = Mapping[str, Sequence[Level]]

# The headings of exports and bench sheets, which a factor's column must not be taken for.
_TAKEN = re.compile(
    "allocation|sequence|subject|arm|outcome|status|reported|observed_at|probability|origin|batch|"
    "stratum|design_version|outcomes_seen|created_at|payload|label|generation"
)
_JOINT = "\t"  # which no level contains


def open_outcomes(
    file: IO[bytes],
    space: Space | None,
    expected: Expected,
    columns: Mapping[str, str | None],
    options: Options,
    progress: Progress | None,
) -> OutcomeFile:
    """With the reader that suits the trial and the file's headings."""
    if space and _names_factors(file, space.factors, options):
        return CombinationFile(file, space.factors, expected, columns, options, progress)
    return OutcomeFile(file, expected, columns, options, progress)


def factor_headings(space: Space | None) -> list[str]:
    return list(map(_heading_of, space.names)) if space else []


def factor_cells(space: Space | None, code: str | None) -> list[Level]:
    return list(space.show(genes_of(code)).values()) if space and code else []


def _heading_of(factor: str) -> str:
    return f"factor {factor}" if _TAKEN.fullmatch(factor.casefold()) else factor


def _names_factors(file: IO[bytes], factors: Factors, options: Options) -> bool:
    """Whether any of the factors has a column. Otherwise rows must name their allocations."""
    named = _columns_of(factors)
    roles = Roles(HEADINGS | dict.fromkeys(named, ()), [["outcome"]], named)
    return not find_header(open_sources(file, options), roles).candidates.keys().isdisjoint(named)


class CombinationFile(OutcomeFile):
    """Its rows have a `combination`, in the trial's spelling, and no arm.

    With `expected.new_arms`, levels that are not listed are accepted as they are written.
    """

    def __init__(
        self,
        file: IO[bytes],
        factors: Factors,
        expected: Expected,
        columns: Mapping[str, str | None],
        options: Options = DEFAULTS,
        progress: Progress | None = None,
    ) -> None:
        self._factors, self._new_levels, self._mark = factors, expected.new_arms, options.decimal
        super().__init__(file, expected, columns, options, progress)
        self.arms = _Joined("combination", ())

    def __iter__(self) -> Iterator[OutcomeRow]:
        for row in super().__iter__():
            levels = zip(self._factors, str(row.arm).split(_JOINT), strict=True)
            yield row._replace(arm=None, combination=dict(levels))

    def _roles(self, columns: Mapping[str, str | None]) -> Roles:
        named = _columns_of(self._factors)
        usual = HEADINGS | dict.fromkeys(named, ())
        return Roles(usual, [["outcome"]], {**columns, **named, "arm": ""})

    def _table_of(self, header: Header, roles: Roles) -> Table:
        return _FactorTable(header, roles, self._factors, self._new_levels, self._mark)


class _FactorTable(Table):
    """Joins the factors' cells into the arm's, so that the rest is read as in any other file."""

    def __init__(
        self, header: Header, roles: Roles, factors: Factors, new_levels: bool, mark: str | None
    ) -> None:
        super().__init__(header, roles)
        self._readers: dict[str, Any] = {}
        for role, levels in zip(_columns_of(factors), factors.values(), strict=True):
            texts = [level_text(level) for level in levels]
            names = Names("level", texts, accept_new=new_levels)
            numbers = Numbers(mark, partial(self.cells, role), header.source.separator)
            read = partial(_read_level, names, numbers, levels)
            self._readers[role] = lru_cache(MOST_LEVELS)(read)

    def rows(self, *args: Any, **kwargs: Any) -> Iterator[tuple[int, tuple[str, ...]]]:
        usual = len(HEADINGS)
        for number, cells in super().rows(*args, **kwargs):
            if levels := self.read_each(number, cells[usual:], self._readers):
                joined = _JOINT.join(map(str, levels.values()))
                yield number, (*cells[:2], joined, *cells[3:usual])


class _Joined(Names):
    def read(self, cell: str) -> str:
        return cell


def _columns_of(factors: Factors) -> dict[str, str]:
    return {f'factor "{name}"': _heading_of(name) for name in factors}


def _read_level(names: Names, numbers: Numbers, levels: Sequence[Level], cell: str) -> str:
    """A spreadsheet may write the level 20 as 20.0, and 2.5 as 2,5. Text is never a number."""
    if trim(cell) not in levels and not all(isinstance(level, str) for level in levels):
        try:
            if (number := numbers.read(cell)) in levels:
                return level_text(number)
        except BadCell as error:
            if error.option:  # such as 1.000, which may be one or a thousand
                raise
    if (level := names.read(cell)) is None:
        raise BadCell("the cell is empty. Fill in the level, or delete the row.")
    return level
