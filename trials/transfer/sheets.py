"""Bench sheets: the allocations that await an outcome, to be filled in and imported."""

import io
from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from allocation.design import Design
from trials import queries
from trials.access import Actor, Right
from trials.files.combinations import factor_cells, factor_headings
from trials.files.writers import Row, csv_chunks, write_xlsx
from trials.ids import AllocationIds
from trials.models import Allocation, AuditAction
from trials.problems import Problem, parse
from trials.record.state import reading
from trials.services import audit
from trials.transfer.choices import SheetChoices
from trials.transfer.downloads import Download
from trials.transfer.refusals import as_problems

_PAGE = 5_000
_MOST_IN_A_WORKBOOK = 20_000
_FOR_ALL = ("allocation", "subject", "arm", "outcome", "observed_at", "status", "payload")
_FOR_STAFF = (*_FOR_ALL, "label", "sequence", "probability")


def bench_sheet(actor: Actor, slug: str, data: object) -> Download:
    """A client's sheet shows no more than its requests for the same allocations did."""
    if not (is_staff := actor.may(Right.READ, slug)):
        actor.require(Right.TAKE_PART, slug)
    choices, usual = parse(SheetChoices, data), _FOR_STAFF if is_staff else _FOR_ALL
    with reading(slug) as state:
        wanted = {"status": "pending", "batch": choices.batch}
        design, awaited = state.design, queries.allocations(state, wanted).filter(answered=False)
        audit.note(actor, AuditAction.EXPORTED, "a bench sheet", state.trial)
        headings = (*usual[:3], *factor_headings(design.space), *usual[3:])
        rows = (row[: len(headings)] for row in _rows(awaited, design, state.ids))
    name = f"{slug}-sheet.{choices.format}"
    if choices.format == "csv":
        return Download(name, csv_chunks(headings, rows))
    if awaited[_MOST_IN_A_WORKBOOK:].exists():
        detail = f"A workbook takes {_MOST_IN_A_WORKBOOK:,} rows. Choose one batch, or CSV."
        raise Problem(413, "limit_exceeded", detail, "format")
    with as_problems(), io.BytesIO() as file:
        write_xlsx(file, headings, rows, choices=_drop_downs(design))
        return Download(name, [file.getvalue()])


def _rows(awaited: QuerySet[Allocation], design: Design, ids: AllocationIds) -> Iterator[Row]:
    names = "sequence", "subject", "arm", "probability", "combination"
    fields = awaited.order_by("sequence").values_list(*names)
    after = 0
    while page := list(fields.filter(sequence__gt=after)[:_PAGE]):
        for id_, (sequence, subject, number, probability, code) in zip(
            ids.encode(row[0] for row in page), page, strict=True
        ):
            arm, blanks = design.arms[number], (None, None, "pending")
            given = arm.key, *factor_cells(design.space, code)
            yield id_, subject, *given, *blanks, arm.payload, arm.label, sequence, probability
        after = page[-1][0]


def _drop_downs(design: Design) -> dict[str, Sequence[str]]:
    lists: dict[str, Sequence[str]] = {"status": ["pending", "observed", "missing"]}
    return lists | {"outcome": ["yes", "no", "NA"]} if design.outcome.type == "binary" else lists
