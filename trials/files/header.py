"""Finding the header among a file's first rows, and which column plays which role."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple, NoReturn, Protocol

from trials.files import limits
from trials.files.cells import fold, unguard
from trials.files.problems import ColumnsUnclear, FileError, Problem, listing, quote, refuse

# What people call the thing that is being compared.
ARM_HEADINGS = (
    "treatment, treatment arm, treatment group, study arm, trial arm, group, variant, variation, "
    "option, condition, compound, drug, ligand, item, place, restaurant, project"
)


class Source(Protocol):
    length: int  # in rows, roughly
    separator: str | None

    @property
    def sheet(self) -> str | None: ...

    def rows(self) -> Iterator[tuple[int, list[str]]]: ...


@dataclass(frozen=True)
class Roles:
    """The columns that one kind of reading looks for."""

    # For each role, tiers of comma-separated headings. The first tier with a match decides.
    usual: Mapping[str, Sequence[str]]
    # Each group needs a column for at least one of its roles.
    required: Sequence[Sequence[str]]
    # The caller's choice of heading. "" leaves a role out, and None leaves it to `usual`.
    named: Mapping[str, str | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := [role for role in self.named if role not in self.usual]:
            choices = listing(list(self.usual))
            refuse(f"{listing(unknown)} is not one of {choices}.", option="columns")

    @cached_property
    def _tiers(self) -> dict[str, list[set[str]]]:
        return {
            role: [set(map(_stem, tier.split(","))) for tier in tiers]
            for role, tiers in self.usual.items()
            if self.named.get(role) is None
        }

    def candidates(self, headings: list[str]) -> dict[str, list[int]]:
        """For each role that has any, the columns that fit it equally well."""
        found = {role: _named(name, headings) for role, name in self.named.items() if name}
        taken = {at for places in found.values() for at in places}
        stems = {at: _stem(heading) for at, heading in enumerate(headings) if at not in taken}
        for role, tiers in self._tiers.items():
            fits = ([at for at, stem in stems.items() if stem in tier] for tier in tiers)
            found[role] = next(filter(None, fits), [])
            stems = {at: stem for at, stem in stems.items() if at not in found[role]}
        return {role: found[role] for role in self.usual if found.get(role)}


class Header(NamedTuple):
    source: Source
    row: int
    headings: list[str]
    candidates: dict[str, list[int]]


def find_header(sources: Sequence[Source], roles: Roles) -> Header:
    """The earliest row, under any separator, that fills the most roles."""
    headers, errors = [], []
    for source in sources:
        try:
            for number, row in first_rows(source):
                headings = [unguard(cell) for cell in row]
                headers.append(Header(source, number, headings, roles.candidates(headings)))
        except FileError as error:  # Quotes that are wrong under one separator suit another.
            errors.append(error)
    best = max(headers, key=lambda header: _merit(header, roles), default=None)
    if errors and not (best and (best.candidates or len(best.headings) > 1)):
        raise max(errors, key=lambda error: error.problems[0].row or 0)
    if best is None:
        refuse("The file is empty. Check that the right file was saved.")
    return best


def match_columns(header: Header, roles: Roles) -> dict[str, int]:
    """Each role's one column, or ColumnsUnclear."""
    for role, name in roles.named.items():
        if name and role not in header.candidates:
            _refuse_missing(header, f"no column is headed {quote(name)}")
    for group in roles.required:
        if not any(role in header.candidates for role in group):
            _refuse_missing(header, f"no column was found for the {' or '.join(group)}")
    for role, places in header.candidates.items():
        if len(places) > 1:
            both = " and ".join(f"{at + 1} ({quote(header.headings[at])})" for at in places[:5])
            _refuse(header, f"columns {both} could each be the {role}. Rename or choose one.")
    columns = {role: places[0] for role, places in header.candidates.items()}
    if len(set(columns.values())) < len(columns):
        _refuse(header, "one column was chosen for two purposes. Choose a column for each.")
    return columns


def first_rows(source: Source) -> Iterator[tuple[int, list[str]]]:
    filled = ((number, row) for number, row in source.rows() if not is_blank(row))
    return islice(filled, limits.HEADER_WITHIN)


def is_blank(row: Sequence[str]) -> bool:
    """Empty, or the fence that comes along with a table copied from a chat or a README."""
    return bool(re.fullmatch(r"[\s\u200b\ufeff]*(```\w*\s*)?", "".join(row)))


def _merit(header: Header, roles: Roles) -> tuple[int, ...]:
    met = sum(any(role in header.candidates for role in group) for group in roles.required)
    width = sum(map(bool, header.headings))
    if not header.candidates:  # Only a message is at stake: show the likeliest headings.
        return 0, 0, width, -header.row
    return met, len(header.candidates), -header.row, width, len(header.headings)


def _named(name: str, headings: list[str]) -> list[int]:
    for spelling in (str, fold, _letters):
        wanted = spelling(name)
        if wanted and (fits := [at for at, h in enumerate(headings) if spelling(h) == wanted]):
            return fits
    return []


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", fold(heading))


def _stem(heading: str) -> str:
    """The bare word: "Yield (%)" is yield, and "patient_id" is patient."""
    bare = _letters(re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", heading))
    return re.sub(r"(?<=...)(id|name|key)$", "", bare)


def _refuse_missing(header: Header, cause: str) -> NoReturn:
    found = listing([heading for heading in header.headings if heading], most=40)
    _refuse(header, f"{cause}. The headings are {found}. Choose one, or correct the header row.")


def _refuse(header: Header, message: str) -> NoReturn:
    error = ColumnsUnclear(Problem(message, header.row, option="columns"))
    error.headings = tuple(header.headings)
    raise error
