"""Checking a trial against its record: every draw, every probability and every total."""

from array import array
from collections.abc import Callable
from math import isclose, isnan, nan

from pydantic_core import from_json

from allocation.engine import Closed, Engine
from trials.models import Allocation, AllocationStatus, Amendment, Outcome, Totals
from trials.record import designs, replay
from trials.record.replay import Event, Mark
from trials.record.state import TrialState

_STATUSES = AllocationStatus.values


class Mismatch(Exception):
    """The first place at which the record and its replay part."""


def verify(slug: str, progress: Callable[[float], None] = lambda share: None) -> Mark:
    """Replay the trial up to where it is now, which is returned. It may go on meanwhile."""
    stored = TrialState.load(slug)
    trial = stored.trial
    end = Mark(trial.sequence, trial.outcomes, trial.version)
    check = _Replay(stored)
    for run in replay.runs(trial, replay.START, end):
        check.take(run)
        progress(sum(check.mark) / trial.position)
    _expect("the record", "allocations, outcomes and versions", tuple(end), tuple(check.mark))
    check.compare_allocations()
    check.compare_totals()
    return end


class _Replay:
    def __init__(self, stored: TrialState) -> None:
        self.stored, self.trial = stored, stored.trial
        first = self.trial.amendments.get(version=1)
        # Without the stored tiles: a verifier takes no index on trust.
        self.engine = Engine(designs.after(None, first), bytes.fromhex(self.trial.seed))
        self.status = from_json(first.changes)["status"]
        self.mark = replay.START
        # Where the log has left each allocation, by sequence number, in a few bytes each.
        self.arms, self.revisions = array("i", [0]), array("i", [0])
        self.statuses, self.values = array("b", [0]), array("d", [nan])

    def take(self, run: list[Event]) -> None:
        for event in run:
            self._step_over(event)
        first = run[0]
        try:
            if isinstance(first, Allocation) and first.origin == "policy":
                self._redraw([each for each in run if isinstance(each, Allocation)])
            replay.apply(self.engine, self.trial, run)
        except (Closed, ValueError) as error:
            raise Mismatch(f"{first}: it cannot be replayed. {error}") from None

    def compare_allocations(self) -> None:
        for row in replay.rows(Allocation, self.trial, "sequence", 0, self.mark.allocations):
            if row.revision > self.revisions[row.sequence]:
                newer = Outcome.objects.filter(trial=self.trial, sequence=row.sequence)
                if newer.filter(revision=row.revision, status=row.status, value=row.value).exists():
                    continue
            _expect(row, "outcome", (row.status, row.value), self._outcome_of(row.sequence))

    def compare_totals(self) -> None:
        stored, engine = self.stored.engine, self.engine
        _expect("the trial", "status", self.trial.status, self.status)
        _expect("the design", "changes", designs.difference(engine.design, stored.design), {})
        for number, arm in enumerate(engine.design.arms):
            _expect(f'arm "{arm.key}"', "counts", stored.counts(number), engine.counts(number))
            if stored.dump_arm(number) != engine.dump_arm(number):
                raise Mismatch(f'arm "{arm.key}": its running totals are not those of the record.')
        if stored.dump_shared() != engine.dump_shared():
            raise Mismatch("the trial: its running totals are not those of the record.")
        for row in Totals.objects.filter(trial=self.trial, changed_at__lte=self.trial.position):
            counts = engine.counts(row.arm)
            _expect(
                row, "counts", tuple(getattr(row, name) for name in counts._fields), tuple(counts)
            )

    def _step_over(self, event: Event) -> None:
        allocations, outcomes, version = self.mark
        seen = "count of earlier allocations, outcomes and versions"
        _expect(event, seen, tuple(Mark.before(event)), (allocations, outcomes, version))
        if isinstance(event, Allocation):
            self.mark = Mark(allocations + 1, outcomes, version)
            self.arms.append(event.arm)
            self.revisions.append(0)
            self.statuses.append(_STATUSES.index("pending"))
            self.values.append(nan)
        elif isinstance(event, Amendment):
            self.mark = Mark(allocations, outcomes, version + 1)
            self.status = from_json(event.changes).get("status", self.status)
        else:
            self.mark = Mark(allocations, outcomes + 1, version)
            self._follow(event)

    def _follow(self, outcome: Outcome) -> None:
        at = outcome.sequence
        if not 0 < at <= self.mark.allocations or outcome.status not in _STATUSES:
            raise Mismatch(f"{outcome}: it belongs to no earlier allocation, or has no status.")
        self.revisions[at] += 1
        _expect(outcome, "arm", outcome.arm, self.arms[at])
        _expect(outcome, "revision", outcome.revision, self.revisions[at])
        before = outcome.status_before, outcome.value_before
        _expect(outcome, "previous outcome", before, self._outcome_of(at))
        self.statuses[at] = _STATUSES.index(outcome.status)
        self.values[at] = nan if outcome.value is None else outcome.value

    def _redraw(self, batch: list[Allocation]) -> None:
        first = batch[0]
        _expect(first, "trial's status", "running", self.status)
        _expect(first, "batch size", first.batch_size, len(batch))
        arms, chances = self.engine.decide(len(batch), first.eligible_arms)
        for row, arm, chance in zip(batch, arms.tolist(), chances.tolist(), strict=True):
            _expect(row, "arm number", row.arm, arm)
            # Another machine's logarithm may differ in its last bit.
            if not isclose(row.probability or 0, chance, rel_tol=1e-9):
                _expect(row, "probability", row.probability, chance)

    def _outcome_of(self, sequence: int) -> tuple[str, float | None]:
        value = self.values[sequence]
        return _STATUSES[self.statuses[sequence]], None if isnan(value) else value


def _expect(where: object, what: str, recorded: object, replayed: object) -> None:
    if recorded != replayed:
        raise Mismatch(f"{where}: {what} recorded as {recorded}, but replayed as {replayed}.")
