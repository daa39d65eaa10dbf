"""Checking a stored trial: its record, and that its tables follow from that record."""

from allocation.progress import Progress, unwatched
from trials.models import Allocation, Outcome, Totals, Trial
from trials.record import chain, designs, replay
from trials.record.checker import Checker, Mismatch, expect
from trials.record.replay import Mark
from trials.record.state import TrialState


def verify(slug: str, progress: Progress = unwatched) -> Checker:
    """Replay the trial up to where it is now, or raise Mismatch. It may go on meanwhile."""
    stored = TrialState.load(slug)
    trial = stored.trial
    checker = Checker(chain.seed_hash(trial.seed), trial.seed)
    for at, run in enumerate(replay.runs(trial, Mark(0, 0, 0), Mark.now(trial))):
        checker.take(run)
        if len(run) > 1 or at % 100 == 0:
            progress(run[-1].position / trial.position)
    checker.finish(Mark.now(trial), trial.chain)
    _compare_allocations(trial, checker)
    _compare_totals(stored, checker)
    return checker


def _compare_allocations(trial: Trial, checker: Checker) -> None:
    rows = Allocation.objects.filter(trial=trial).values_list(
        "sequence", "revision", "status", "value"
    )
    for sequence, revision, status, value in replay.paged(rows, "sequence", 0, trial.sequence):
        if revision > checker.revisions[sequence]:
            newer = Outcome.objects.filter(trial=trial, sequence=sequence, revision=revision)
            if newer.filter(status=status, value=value).exists():
                continue
        expect(f"allocation {sequence}", "outcome", (status, value), checker.outcome_of(sequence))


def _compare_totals(state: TrialState, checker: Checker) -> None:
    trial, stored, engine = state.trial, state.engine, checker.engine
    expect("the trial", "status", trial.status, checker.status)
    expect("the design", "changes", designs.difference(engine.design, stored.design), {})
    for number, arm in enumerate(engine.design.arms):
        expect(f'arm "{arm.key}"', "counts", stored.counts(number), engine.counts(number))
        if stored.dump_arm(number) != engine.dump_arm(number):
            raise Mismatch(f'arm "{arm.key}": its running totals are not those of the record.')
    if stored.dump_shared() != engine.dump_shared():
        raise Mismatch("the trial: its running totals are not those of the record.")
    for row in Totals.objects.filter(trial=trial, changed_at__lte=trial.position):
        counts = engine.counts(row.arm)
        expect(row, "counts", tuple(getattr(row, name) for name in counts._fields), tuple(counts))
