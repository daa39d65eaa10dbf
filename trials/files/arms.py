"""A table or a bare list of arms, in the shape that the API takes."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import IO, Any, NamedTuple

from trials.files import limits
from trials.files.bare_list import is_bare_list, list_header
from trials.files.cells import check_no_error, unguard
from trials.files.header import ARM_HEADINGS, Roles, find_header
from trials.files.names import read_id
from trials.files.numbers import Numbers
from trials.files.options import DEFAULTS, Options
from trials.files.problems import BadCell, quote
from trials.files.table import Table, open_sources

HEADINGS = {
    "key": ["key", "arm, arms", ARM_HEADINGS, "id", "name, names"],
    "label": ["label", "name, title", "description"],
    "successes": ["successes, success, wins, conversions, history successes"],
    "failures": ["failures, failure, losses, history failures"],
    "count": ["count, history count", "n, observations, trials"],
    "mean": ["mean, average, history mean"],
    "sd": ["sd, std, stdev, std dev, standard deviation, history sd"],
    "alpha": ["alpha, prior alpha"],
    "beta": ["beta, prior beta"],
    "prior_mean": ["prior mean"],
    "prior_sd": ["prior sd"],
    "effort": ["effort", "cost"],
    "known_value": ["known value"],
    "capacity": ["capacity"],
}
_WHOLE = ("successes", "failures", "count", "capacity")
_POSITIVE = ("alpha", "beta", "prior_sd", "effort")
_SIGNED = ("mean", "prior_mean", "known_value")
_NEEDS = {"alpha": "beta", "beta": "alpha", "mean": "count", "sd": "mean"}


class ArmsFile(NamedTuple):
    arms: list[dict[str, Any]]
    rows: list[int]  # of each arm, for reporting a later fault in arms[i] by row
    columns: dict[str, str]  # role -> heading; empty for a bare list
    ignored: list[str]  # headings that play no role


def read_arms(
    file: IO[bytes] | str,
    columns: Mapping[str, str | None] | None = None,
    options: Options = DEFAULTS,
) -> ArmsFile:
    """Whether the arms suit a trial's kind of outcome is for its design to check."""
    roles = Roles(HEADINGS, [["key"]], columns or {})
    sources = open_sources(file, options)
    header = find_header(sources, roles)
    if bare := not roles.named.get("key") and is_bare_list(sources[0], header):
        header = list_header(sources[0])
    table = Table(header, roles, short_rows=True)
    used = table.columns.values()
    ignored = [heading for heading in header.headings if heading and heading not in used]
    if bare:
        table.columns.clear()
    found = _read_rows(table, options)
    return ArmsFile(list(found.values()), list(found), table.columns, ignored)


def _read_rows(table: Table, options: Options) -> dict[int, dict[str, Any]]:
    readers = _readers(table, options)
    arms: dict[int, dict[str, Any]] = {}
    first_rows: dict[str, int] = {}
    for number, cells in table.rows():
        if len(arms) == limits.MAX_ARMS:
            limits.too_large(f"There are more than {limits.MAX_ARMS:,} arms. Remove some.")
        if (values := table.read_each(number, cells, readers)) is None:
            continue
        given: dict[str, Any] = {role: value for role, value in values.items() if value is not None}
        if fault := _fault(given):
            table.reject(number, *fault)
        elif (first := first_rows.setdefault(given["key"], number)) != number:
            message = f"{quote(given['key'])} is already in row {first}. List each arm once."
            table.reject(number, "key", message)
        else:
            arms[number] = _shape(given)
    return arms


def _readers(table: Table, options: Options) -> dict[str, Callable[[str], object]]:
    numeric = list(HEADINGS)[2:]
    numbers = Numbers(
        options.decimal, partial(table.cells, *numeric), table.header.source.separator
    )
    texts: dict[str, Callable[[str], object]] = {"key": read_id, "label": _read_label}
    return texts | {role: partial(_read_number, numbers, role) for role in numeric}


def _read_label(cell: str) -> str | None:
    check_no_error(cell)
    return unguard(cell) or None


def _read_number(numbers: Numbers, role: str, cell: str) -> float | None:
    if (value := numbers.read(cell)) is None:
        return None
    if role in _WHOLE and not (value.is_integer() and value >= 0):
        raise BadCell(f"{quote(cell)} is not a count. Write a whole number, 0 or more.")
    if role in _POSITIVE and value <= 0:
        raise BadCell(f"{quote(cell)} must be above 0. Correct it, or leave the cell empty.")
    if role not in _SIGNED and value < 0:
        raise BadCell(f"{quote(cell)} cannot be negative. Correct it, or leave the cell empty.")
    return int(value) if role in _WHOLE else value


def _fault(given: dict[str, Any]) -> tuple[str, str] | None:
    """The role at fault and a message, where a row's cells do not fit together."""
    if "key" not in given:
        return "key", "the arm has no name. Fill it in, or delete the row."
    for role, partner in _NEEDS.items():
        if role in given and partner not in given:
            return role, f'this needs "{partner}" as well. Give both or neither.'
    tally = {role: given[role] for role in ("successes", "failures", "count") if role in given}
    if "mean" in given:
        mixed = len(tally) > 1
        return (
            ("mean", "give either successes and failures or a mean, not both.") if mixed else None
        )
    if len(tally) == 1 and tally != {"count": 0}:
        role = next(iter(tally))
        return role, "a history needs two of successes, failures and count, or count and mean."
    if "count" in tally:
        rest = tally.pop("count") - sum(tally.values())
        if rest < 0 or (rest and len(tally) == 2):
            return "count", "successes and failures do not add up to this count. Correct them."
    return None


def _shape(given: dict[str, Any]) -> dict[str, Any]:
    def part(*roles: str) -> dict[str, Any]:
        return {role: given[role] for role in roles if role in given}

    arm = part("key", "label", "effort", "known_value", "capacity")
    if "mean" in given:
        arm["history"] = part("count", "mean", "sd")
    elif tally := part("successes", "failures"):
        rest = given.get("count", 0) - sum(tally.values())
        arm["history"] = {"successes": rest, "failures": rest} | tally
    if prior := part("alpha", "beta", "prior_mean", "prior_sd"):
        arm["prior"] = {role.removeprefix("prior_"): value for role, value in prior.items()}
    return arm
