"""A trial's allocations as of one moment, page by page, with no transaction left open."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from allocation.design import Design
from allocation.progress import Progress, unwatched
from trials import queries
from trials.access import Actor
from trials.files.combinations import factor_cells, factor_headings
from trials.files.writers import Row, csv_chunks, jsonl_chunks
from trials.ids import AllocationIds
from trials.models import AuditAction, Outcome, Trial
from trials.problems import parse
from trials.record import storage
from trials.record.state import unknown_trial
from trials.services import audit
from trials.transfer.choices import ExportChoices
from trials.transfer.downloads import Download

_PAGE = 5_000
# Each heading after the allocation's id, with the column that it shows.
_STORED = {
    "sequence": "sequence",
    "subject": "subject",
    "arm": "arm",
    "outcome": "value",
    "status": "status",
    "reported": "answer",
    "observed_at": "observed_at",
    "probability": "probability",
    "origin": "origin",
    "batch": "batch",
    "stratum": "stratum",
    "design_version": "design_version",
    "outcomes_seen": "outcomes_seen",
    "created_at": "created_at",
}
HEADINGS = ("allocation", *_STORED)
_READ = _STORED | {"generation": "generation", "combination": "combination"}

Columns = dict[str, Any]


def export(actor: Actor, slug: str, data: object, progress: Progress = unwatched) -> Download:
    with queries.read(actor, slug) as state:
        kind = parse(ExportChoices, data).format
        trial = state.trial
        audit.note(actor, AuditAction.EXPORTED, f"{trial.sequence:,} allocations", trial)
        moment = Trial(pk=trial.pk, sequence=trial.sequence, outcomes=trial.outcomes)
        rows = chain.from_iterable(_pages(moment, state.design, state.ids, progress))
        headings = (*HEADINGS, *_of_combinations(state.design))
    write = csv_chunks if kind == "csv" else jsonl_chunks
    return Download(f"{slug}.{kind}", write(headings, rows))


def is_export(headings: Collection[str]) -> bool:
    return {"allocation", "status", "origin", "design_version"} <= {
        heading.casefold() for heading in headings
    }


def _of_combinations(design: Design) -> list[str]:
    return ["generation", *factor_headings(design.space)] if design.space else []


def _pages(
    trial: Trial, design: Design, ids: AllocationIds, progress: Progress
) -> Iterator[Iterator[Row]]:
    keys = [arm.key for arm in design.arms]
    for first in range(1, trial.sequence + 1, _PAGE):
        page = _read(trial, first, min(first + _PAGE - 1, trial.sequence))
        _rewind(trial, page)
        for name in ("outcome", "reported"):
            page[name] = _shown(design, page["arm"], page[name])
        for name in ("observed_at", "created_at"):
            page[name] = _as_text(page[name])
        page["arm"] = [keys[arm] for arm in page["arm"]]
        page["stratum"] = [stratum or None for stratum in page["stratum"]]
        generations, codes = page.pop("generation"), page.pop("combination")
        columns = list(page.values())
        if design.space:
            levels = (factor_cells(design.space, code) for code in codes)
            columns += [generations, *zip(*levels, strict=True)]
        yield zip(ids.encode(page["sequence"]), *columns, strict=True)
        progress(page["sequence"][-1] / trial.sequence)


def _read(trial: Trial, first: int, last: int) -> Columns:
    # Asked this way, only the primary key can answer, however old the planner's statistics are.
    rows = storage.query(
        f"SELECT trial_id, {', '.join(_READ.values())} FROM trials_allocation "
        "WHERE (trial_id, sequence) >= (%s, %s) ORDER BY trial_id, sequence LIMIT %s",
        *(trial.pk, first, last - first + 1),
    )
    if not rows or rows[-1][:2] != (trial.pk, last):
        raise unknown_trial()  # It was deleted meanwhile.
    _, *columns = zip(*rows, strict=True)
    return dict(zip(_READ, map(list, columns), strict=True))


def _rewind(trial: Trial, page: Columns) -> None:
    """Put the allocations that have changed since the export began back as they were then."""
    if Trial.objects.filter(pk=trial.pk, outcomes=trial.outcomes).exists():
        return
    first = page["sequence"][0]
    log = Outcome.objects.filter(trial=trial, sequence__range=(first, page["sequence"][-1]))
    changed = set(log.filter(number__gt=trial.outcomes).values_list("sequence", flat=True))
    for at in (sequence - first for sequence in changed):
        page["status"][at] = "pending"
        page["outcome"][at] = page["reported"][at] = page["observed_at"][at] = None
    for step in log.filter(sequence__in=changed, number__lte=trial.outcomes).order_by("revision"):
        at = step.sequence - first
        page["status"][at], page["outcome"][at] = step.status, step.value
        page["observed_at"][at] = step.observed_at or page["observed_at"][at]
        if step.kind != "expiry":
            page["reported"][at] = step.answer


def _shown(design: Design, arms: Sequence[int], values: Sequence[float | None]) -> Sequence[object]:
    if design.outcome.type == "numeric":
        return values
    pairs = list(zip(arms, values, strict=True))
    shown = {(arm, v): design.show_value(arm, v) for arm, v in set(pairs) if v is not None}
    return list(map(shown.get, pairs))  # type: ignore[arg-type]


def _as_text(moments: Sequence[datetime | None]) -> list[str | None]:
    """SQLite gives UTC without saying so."""
    texts: dict[datetime | None, str] = {
        at: (at if at.tzinfo else at.replace(tzinfo=UTC)).isoformat() for at in set(moments) if at
    }
    return list(map(texts.get, moments))
