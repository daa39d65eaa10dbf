"""The record as a file that anyone can verify: JSON Lines, a heading and then every event."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cache
from itertools import groupby
from typing import Any

from django.db import models
from pydantic import BaseModel, Field
from pydantic_core import from_json, to_json

from allocation.method import METHOD
from allocation.progress import Progress, unwatched
from trials.ids import AllocationIds
from trials.models import Allocation, Amendment, Outcome, Trial
from trials.record import chain, replay
from trials.record.chain import Event
from trials.record.checker import Checker, Mismatch
from trials.record.replay import Mark
from trials.record.rows import SETTLED, new_row

_MODELS: dict[str, type[Event]] = {
    "allocation": Allocation,
    "outcome": Outcome,
    "amendment": Amendment,
}
# What can be erased stays out, and so does an allocation's copy of its latest outcome.
_PRIVATE = {"trial_id", "subject", "reason", "erased_at"}
_HEX = "^[0-9a-f]{64}$"


class Heading(BaseModel):
    nextarm_record: int = Field(ge=1, le=1)
    slug: str
    method: int
    seed_hash: str = Field(pattern=_HEX)
    seed: str | None = Field(pattern=_HEX)
    chain: str = Field(pattern=_HEX)
    allocations: int
    outcomes: int
    version: int = Field(ge=1)


def write(trial: Trial) -> Iterator[bytes]:
    """As of this instance of the trial's row."""
    end, ids = Mark.now(trial), AllocationIds(trial.id_key)
    heading = Heading(
        nextarm_record=1,
        slug=trial.slug,
        method=METHOD,
        seed_hash=chain.seed_hash(trial.seed),
        seed=trial.revealed_seed,
        chain=trial.chain,
        **end._asdict(),
    )
    lines = [to_json(heading)]
    for run in replay.runs(trial, Mark(0, 0, 0), end):
        lines += map(to_json, _lines(run, ids))
        if len(lines) > 1000:
            yield b"\n".join([*lines, b""])
            lines = []
    yield b"\n".join([*lines, b""])


def verify(lines: Iterable[bytes], progress: Progress = unwatched) -> Checker:
    """Replay a written record, or raise Mismatch."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    try:
        heading = Heading.model_validate_json(next(numbered, (0, b""))[1].decode("utf-8-sig"))
    except ValueError:
        detail = "Export one with `nextarm export_trial SLUG --record`, and keep it as UTF-8."
        raise Mismatch(f"line 1: this is not a record. {detail}") from None
    checker = Checker(heading.seed_hash, heading.seed)
    end = Mark(heading.allocations, heading.outcomes, heading.version)
    for _, run in groupby((_event(*each) for each in numbered), replay.run_of):
        checker.take(list(run))
        progress(sum(checker.mark) / sum(end))
    checker.finish(end, heading.chain)
    if checker.status in ("finished", "archived") and heading.seed is None:
        # Otherwise taking the seed out would switch off the check of the draws.
        raise Mismatch("line 1: the trial has finished, but its seed is missing.")
    return checker


def _lines(run: list[Event], ids: AllocationIds) -> list[dict[str, Any]]:
    model = type(run[0])
    kind = model.__name__.lower()
    lines = [{"event": kind} | {name: vars(each)[name] for name in _types(model)} for each in run]
    if model is Allocation:
        for line, id_ in zip(lines, ids.encode(map(chain.number_of, run)), strict=True):
            line["id"] = id_
    return lines


def _event(number: int, line: bytes) -> Event:
    try:
        given = from_json(line, allow_inf_nan=False)
        model = _MODELS[given["event"]]
    except (ValueError, TypeError, KeyError):
        raise Mismatch(f'line {number}: it is not a JSON object with a known "event".') from None
    values = {}
    for name, read in _types(model).items():
        try:
            values[name] = read(given[name])
        except (ValueError, TypeError, KeyError, OverflowError):
            raise Mismatch(f'line {number}: "{name}" is missing or cannot be read.') from None
    return new_row(model, **values)


def _whole(value: Any) -> int:
    """Some JSON tools write 1 as 1.0."""
    if value != (whole := int(value)):
        raise ValueError(value)
    return whole


@cache
def _types(model: type[Event]) -> dict[str, Callable[[Any], Any]]:
    """The fields that a line holds, each with the function that reads it."""
    left_out = _PRIVATE.union(SETTLED) if model is Allocation else _PRIVATE
    fields = model._meta.concrete_fields
    return {field.attname: _reader(field) for field in fields if field.attname not in left_out}


def _reader(field: "models.Field[Any, Any]") -> Callable[[Any], Any]:
    readers: dict[type, Callable[[Any], Any]] = {
        models.DateTimeField: datetime.fromisoformat,
        models.FloatField: float,
        models.IntegerField: _whole,
        models.BooleanField: bool,
    }
    read = next((read for kind, read in readers.items() if isinstance(field, kind)), str)
    return (lambda value: None if value is None else read(value)) if field.null else read
