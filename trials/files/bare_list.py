"""Telling a list of names, one to a line, from a table with a header."""

from collections.abc import Sequence

from trials.files.cells import fold
from trials.files.header import Header, Source, first_rows
from trials.files.problems import quote, refuse

_NEVER_ARMS = ("key", "arm", "arms", "name", "names", "id", "arm name", "arm key", "arm id")


def is_bare_list(source: Source, likeliest: Header) -> bool:
    """Whether `likeliest` is no header after all. Refuses where that cannot be told."""
    keyed = "key" in likeliest.candidates
    wide = _width(likeliest.headings) > 1
    top = dict(first_rows(likeliest.source if keyed and wide else source))
    on_top = likeliest.row - 1 not in top
    if keyed and wide:  # perhaps just a name such as "Project, phase 2" in the middle of a list
        return not on_top and sum(_width(row) > 1 for row in top.values()) == 1
    if _is_tabular(source, top):
        return False
    if not keyed:
        return True
    word = likeliest.headings[likeliest.candidates["key"][0]]
    if fold(word).replace("_", " ") in _NEVER_ARMS:
        doubtful = not on_top
    elif not on_top or len(top) == 2:  # Above "Control" alone, "Treatment" is the other arm.
        return True
    else:
        doubtful = True
    if doubtful:
        refuse(
            f'{quote(word)} could be a heading or an arm. Make "arm" the first line, '
            "with only the arms below it.",
            likeliest.row,
        )
    return False


def list_header(source: Source) -> Header:
    """A header for a list without one, above whichever column it is in."""
    _, first = next(first_rows(source))
    at = next(at for at, cell in enumerate(first) if cell.strip())
    return Header(source, 0, [""] * at + ["key"], {"key": [at]})


def _is_tabular(source: Source, top: dict[int, list[str]]) -> bool:
    if any(_width(row) > 1 for row in top.values()):
        return True
    # A lone "Smith, Jones & Co" is a name, but commas in half of the lines are separators.
    lines = ["".join(row) for row in top.values()]
    split = max(sum(separator in line for line in lines) for separator in ",;|")
    return bool(source.separator) and split >= min(len(lines), max(2, len(lines) / 2))


def _width(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
