"""Looking a large batch's allocations up before its turn, while another holds the trial's lock.

Only those without any row in the outcome log are taken. If one gets its first meanwhile, the
batch's own first row breaks a unique constraint, and the batch runs again with nothing foreseen.
"""

from collections.abc import Callable, Sequence

from trials.ids import AllocationIds
from trials.models import Allocation, Trial
from trials.record import storage
from trials.record.ledger import Ledger

_WORTH_IT_FROM = 100


def untouched(slug: str, subjects: Sequence[str], ids: Sequence[str]) -> list[Allocation]:
    if len(subjects) + len(ids) < _WORTH_IT_FROM:
        return []
    trial = Trial.objects.filter(slug=slug).only("id_key").first()
    if trial is None:
        return []
    if ids:
        found = storage.find_allocations(trial, "sequence", AllocationIds(trial.id_key).decode(ids))
    else:
        found = storage.find_allocations(trial, "subject", subjects)
    return [allocation for allocation in found if not allocation.revision]


def run_with(
    foreseen: Sequence[Allocation], action: Callable[[Ledger], Sequence[Allocation]], ledger: Ledger
) -> Sequence[Allocation]:
    """What was read under the lock comes first: no constraint notices that a subject was erased."""
    taken = [
        each
        for each in foreseen
        if vars(each)["trial_id"] == ledger.trial.pk
        and each.sequence not in ledger.by_sequence
        and each.subject not in ledger.by_subject
    ]
    ledger.remember(taken)
    try:
        return action(ledger)
    except Exception:
        # A refused batch writes no row that would show them to be out of date.
        for each in taken:
            del ledger.by_sequence[each.sequence]
        raise
    finally:
        # Later requests in the group may have come after an erasure, so they look for themselves.
        for each in taken:
            ledger.by_subject.pop(each.subject or "", None)
