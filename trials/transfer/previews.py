"""What an import would do, shown before it is confirmed."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import IO, cast

from typing_extensions import TypedDict

from allocation.combinations.factors import Combination
from trials.access import Actor, Right
from trials.files.outcomes import OutcomeRow
from trials.files.problems import ColumnsUnclear, FileError, FileTooLarge
from trials.problems import parse
from trials.transfer.choices import OutcomeChoices
from trials.transfer.draft import Draft, Tally, drafting, empty_tally
from trials.transfer.refusals import RowProblem, as_problems, listed

_PREVIEWED, _SHOWN = 10_000, 10


class SampleRow(TypedDict):
    row: int
    allocation: str | None
    subject: str | None
    arm: str | None
    value: float | str | None
    status: str
    observed_at: datetime | None
    combination: Combination | None


class ImportPreview(TypedDict):
    """`columns` gives each role's heading. Unless `complete`, only the first rows were judged."""

    headings: list[str]
    columns: dict[str, str]
    header_row: int | None
    sheet: str | None
    sample: list[SampleRow]
    problems: list[RowProblem]
    complete: bool
    tally: Tally


def preview(actor: Actor, slug: str, file: IO[bytes], data: object) -> ImportPreview:
    """What an import would do. Bad rows and unclear columns are listed, not raised."""
    actor.require(Right.TAKE_PART, slug)
    shown = ImportPreview(
        headings=[],
        columns={},
        header_row=None,
        sheet=None,
        sample=[],
        problems=[],
        complete=False,
        tally=empty_tally(),
    )
    with as_problems():
        try:
            with drafting(actor, slug, file, parse(OutcomeChoices, data)) as draft:
                _look_at(draft, shown)
        except ColumnsUnclear as error:
            shown.update({"headings": list(error.headings), "problems": listed(error)})
    return shown


def _look_at(draft: Draft, shown: ImportPreview) -> None:
    table = draft.table

    def first_rows() -> Iterator[OutcomeRow]:
        for row in islice(table, _PREVIEWED):
            if len(shown["sample"]) < _SHOWN:
                shown["sample"].append(cast(SampleRow, row._asdict()))
            yield row
        table.check()

    try:
        draft.read(first_rows())
    except FileTooLarge:
        raise
    except FileError as error:
        shown["problems"] = listed(error)
    shown.update({"headings": table.headings, "columns": table.columns, "sheet": table.sheet})
    shown.update({"header_row": table.header_row, "complete": table.is_read, "tally": draft.tally})
