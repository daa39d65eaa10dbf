"""What is wrong with a file, by row and column, in words for the person who made it."""

import json
from typing import NamedTuple, NoReturn

MAX_PROBLEMS = 100
LISTED = 10


class Problem(NamedTuple):
    message: str
    row: int | None = None  # as a spreadsheet numbers it
    column: str | None = None  # the heading, as the file spells it
    option: str | None = None  # the field of Options, or "columns", that would settle it

    def __str__(self) -> str:
        places = [f"row {self.row}"] if self.row else []
        places += [f"column {quote(self.column)}"] if self.column else []
        return f"{', '.join(places)}: {self.message}" if places else self.message


class FileError(ValueError):
    """The file cannot be used. `code` is stable, and str() lists the first problems."""

    code = "invalid_file"

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:LISTED]]
        if (more := len(self.problems) - LISTED) > 0:
            stopped = len(self.problems) >= MAX_PROBLEMS
            lines.append(f"... and {'at least ' if stopped else ''}{more} more.")
        return "\n".join(lines)


class FileTooLarge(FileError):
    code = "file_too_large"


class ColumnsUnclear(FileError):
    """The columns could not be matched. `headings` is what a person can choose from."""

    code = "columns_unclear"
    headings: tuple[str, ...] = ()


class BadCell(ValueError):
    """One cell cannot be read. Whoever catches this knows its row and column."""

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class Problems:
    """Collects bad rows, so that one attempt lists many, and gives up at MAX_PROBLEMS."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def add(self, problem: Problem) -> None:
        # One option settles the whole column, so saying it once is enough.
        if problem.option and any(p.option == problem.option for p in self.found):
            return
        self.found.append(problem)
        if len(self.found) >= MAX_PROBLEMS:
            self.check()

    def check(self) -> None:
        if self.found:
            raise FileError(*sorted(self.found, key=lambda problem: problem.row or 0))


def refuse(message: str, row: int | None = None, option: str | None = None) -> NoReturn:
    raise FileError(Problem(message, row, option=option))


def quote(text: str) -> str:
    """Someone's text for a message: short, and with nothing that a terminal would act on."""
    short = text if len(text) <= 60 else text[:57] + "..."
    return '"' + "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in short) + '"'


def listing(texts: list[str], most: int = 15) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quote, texts[:most])) + more
