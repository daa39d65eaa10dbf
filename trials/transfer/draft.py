"""Judging a file's rows by the API's rules, without the trial's lock and without changing it."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO

from typing_extensions import TypedDict

from allocation.design import Design
from trials.access import Actor, Right
from trials.files import problems
from trials.files.combinations import open_outcomes
from trials.files.options import Progress
from trials.files.outcomes import Expected, OutcomeFile, OutcomeRow
from trials.files.problems import MAX_PROBLEMS, FileError
from trials.inputs import MOST_IN_A_BATCH
from trials.models import Allocation, Import
from trials.problems import Problem, invalid
from trials.record.ledger import Ledger, Step
from trials.record.rows import new_row
from trials.record.staging import Stage, staging
from trials.record.state import TrialState
from trials.services import outcomes
from trials.services.members import require_arms
from trials.services.silence import Window
from trials.transfer.choices import OutcomeChoices
from trials.transfer.claims import Claims
from trials.transfer.exports import is_export


class Tally(TypedDict):
    """Each row is `recorded`, `unchanged`, or `skipped` as pending or void.

    Of the recorded ones, some may be `missing`, and some `external`: gathered elsewhere.
    """

    rows: int
    recorded: int
    missing: int
    external: int
    unchanged: int
    skipped: int
    already_imported: bool
    new_arms: list[str]


def empty_tally() -> Tally:
    return Tally(
        rows=0,
        recorded=0,
        missing=0,
        external=0,
        unchanged=0,
        skipped=0,
        already_imported=False,
        new_arms=[],
    )


@contextmanager
def drafting(
    actor: Actor,
    slug: str,
    file: IO[bytes],
    choices: OutcomeChoices,
    progress: Progress | None = None,
) -> Iterator["Draft"]:
    state = TrialState.load(slug)
    table = open_file(actor, state, file, choices, progress)
    with staging(actor.name) as stage, closing(Claims()) as claims:
        yield Draft(actor, state, table, stage, claims)


def open_file(
    actor: Actor,
    state: TrialState,
    file: IO[bytes],
    choices: OutcomeChoices,
    progress: Progress | None = None,
) -> OutcomeFile:
    """Match the columns, and refuse a kind of file that the actor may not import."""
    if choices.add_arms:
        actor.require(Right.CHANGE, state.trial.slug)
        require_arms(state.design, "Adding arms")
        if state.design.outcome.type == "staged":
            raise invalid("add_arms", "A project needs its stages. Add it to the trial first.")
    expected, space = _expected(state.design, choices.add_arms), state.design.space
    table = open_outcomes(file, space, expected, choices.columns(), choices.options(), progress)
    if not table.columns.keys() & {"allocation", "subject"}:
        actor.require(Right.CHANGE, state.trial.slug)
    return table


class Draft:
    """What a file would add to the trial as it is in `state`, a copy that is used up."""

    def __init__(
        self, actor: Actor, state: TrialState, table: OutcomeFile, stage: Stage, claims: Claims
    ) -> None:
        self.state, self.table, self.stage, self.claims = state, table, stage, claims
        self.tally = empty_tally()
        # Only of a trial of combinations, whose population has to see each row.
        self.rows: list[OutcomeRow] = []
        self._is_admin = actor.may(Right.CHANGE, state.trial.slug)
        self._is_export = self._is_admin and is_export(table.headings)
        self._has_stages = state.design.outcome.type == "staged"
        self._unmade: dict[int, Allocation] = {}
        self._problems: list[problems.Problem] = []

    def read(self, rows: Iterable[OutcomeRow]) -> None:
        """Stage the rows, or raise FileError with the bad ones."""
        try:
            for part in _parts(rows):
                self.tally["rows"] += len(part)
                if self.state.design.space and self.tally["rows"] > MOST_IN_A_BATCH:
                    detail = f"A file of combinations has {MOST_IN_A_BATCH:,} rows at most."
                    raise problems.FileTooLarge(problems.Problem(f"{detail} Split it."))
                if len(self._problems) < MAX_PROBLEMS:
                    self._judge_all(part)
        except FileError as error:
            if type(error) is not FileError:
                raise
            self._problems += error.problems
        else:
            # Its rows may have been corrected or erased since, which is no fault of the file.
            if self.table.is_read and self.is_imported():
                self.count_as_repeat()
                return
        if self._problems:
            raise FileError(*sorted(self._problems, key=lambda p: p.row or 0)[:MAX_PROBLEMS])
        self.tally["new_arms"] = self.table.arms.new

    def is_imported(self) -> bool:
        return Import.objects.filter(trial=self.state.trial, digest=self.table.digest).exists()

    def count_as_repeat(self) -> None:
        rows, skipped = self.tally["rows"], self.tally["skipped"]
        self.tally = empty_tally()
        self.tally.update({"rows": rows, "unchanged": rows - skipped, "skipped": skipped})
        self.tally["already_imported"] = True

    def _judge_all(self, rows: list[OutcomeRow]) -> None:
        for key in self.table.arms.new:
            self.state.numbers.setdefault(key, len(self.state.numbers))
        ids = [row.allocation for row in rows if row.allocation]
        sequences = dict(zip(ids, self.state.ids.decode(ids), strict=True))
        if self._is_export:
            rows = [row if sequences.get(row.allocation or "") else _foreign(row) for row in rows]
        ledger = self._ledger_for(rows, sequences)
        window, place, judged, claims = Window(ledger), self.stage.size, [], []
        earlier = self.claims.earlier([*ledger.by_sequence, *ledger.by_subject])
        for row in rows:
            try:
                entry = self._judge(ledger, row, sequences, earlier)
                if entry is None:
                    continue
                allocation, at = entry.allocation or self._to_be_made(entry.arm), row.observed_at
                steps = window.steps(allocation, entry.answer, at)
                if self._has_stages:
                    _move(ledger, steps)
            except Problem as problem:
                self._note(row, problem)
                continue
            if who := allocation.sequence or row.subject:
                places = place, place + len(steps)
                claims.append((who, entry.arm, entry.answer, at and at.timestamp(), *places))
            if ledger.design.space:
                self.rows.append(row)
            else:
                judged.append((steps, row.subject))
            place += len(steps)
            self.tally["recorded"] += 1
            self.tally["missing"] += entry.answer is None
            self.tally["external"] += not allocation.sequence
        self.claims.add(claims)
        self.stage.add(judged, ledger.now)

    def _ledger_for(self, rows: list[OutcomeRow], sequences: dict[str, int]) -> Ledger:
        """With the rows' allocations in hand, except those that are newer than the state."""
        ledger, last = Ledger(self.state), self.state.trial.sequence
        ledger.fetch(sequences=[each for each in sequences.values() if 0 < each <= last])
        ledger.fetch([row.subject for row in rows if row.subject and not row.allocation])
        for subject, found in ledger.by_subject.items():
            if found and found.sequence > last:
                ledger.by_subject[subject] = None
        ledger.by_sequence = dict.fromkeys(sequences.values()) | ledger.by_sequence
        return ledger

    def _judge(
        self, ledger: Ledger, row: OutcomeRow, sequences: dict[str, int], earlier: outcomes.Earlier
    ) -> outcomes.Entry | None:
        """The checked row, if it adds anything."""
        if row.status == "pending":
            self.tally["skipped"] += 1
            return None
        found = outcomes.find(ledger, row, sequences)
        if found is None and not self._is_admin:
            detail = "This trial has no such allocation, and only an admin can add results by arm."
            raise invalid("subject" if "subject" in self.table.columns else "allocation", detail)
        if row.status == "void":
            if found and found.status != "void":
                raise invalid(
                    "status", "Only a correction, with a reason, makes an allocation void."
                )
            self.tally["skipped"] += 1
            return None
        if not (found and self._is_export and _restates(ledger, row, found)):
            entry = outcomes.check(ledger, row, found, earlier)
            if not entry.repeat:
                return entry
        self.tally["unchanged"] += 1
        return None

    def _to_be_made(self, arm: int) -> Allocation:
        if arm not in self._unmade:
            self._unmade[arm] = new_row(Allocation, sequence=0, arm=arm, origin="external")
        return self._unmade[arm]

    def _note(self, row: OutcomeRow, problem: Problem) -> None:
        role = "outcome" if problem.field == "value" else problem.field or ""
        detail = problem.detail
        if row.subject and problem.code in ("outcome_conflict", "subject_has_another_arm"):
            detail += " If a subject can have several rows, leave out the subject column."
        self._problems.append(problems.Problem(detail, row.row, self.table.columns.get(role)))


def _expected(design: Design, new_arms: bool) -> Expected:
    keys = [arm.key for arm in design.arms]
    stages = [stage.key for arm in design.arms for stage in arm.stages or ()]
    return Expected(design.outcome.type, keys, new_arms, stages)


def _parts(rows: Iterable[OutcomeRow]) -> Iterator[list[OutcomeRow]]:
    """The good rows before a FileError are judged too, so that one attempt lists every fault."""
    remaining = iter(rows)
    while True:
        part: list[OutcomeRow] = []
        try:
            part.extend(islice(remaining, MOST_IN_A_BATCH))
        except FileError:
            yield part
            raise
        if not part:
            return
        yield part


def _foreign(row: OutcomeRow) -> OutcomeRow:
    """Another trial's allocation. Its id stands in for a subject, so that it is known again."""
    return row._replace(allocation=None, subject=row.subject or row.allocation)


def _restates(ledger: Ledger, row: OutcomeRow, found: Allocation) -> bool:
    """An export shows what counts, which after a window's close is not what was reported."""
    value = outcomes.read_value(ledger, found.arm, row.value, "value")
    arm = ledger.design.arms[found.arm].key
    return (row.status, value, row.arm or arm) == (found.status, found.value, arm)


def _move(ledger: Ledger, steps: list[Step]) -> None:
    """Take the copy of a project on, so that its next row is judged from its next stage."""
    outcomes.check_moves(ledger, steps, "value")
    if (value := steps[-1].value) is not None:
        arms = [steps[-1].allocation.arm]
        ledger.engine.enrol(arms, external=True)
        ledger.engine.observe(arms, [value])
