"""Looking a large batch's allocations up before its turn, while another holds the trial's lock.

Only those without any row in the outcome log are taken. If one gets its first meanwhile, the
batch's own first row breaks a unique constraint, and the batch runs again with nothing foreseen.
"""

from collections.abc import Sequence

from trials.ids import AllocationIds
from trials.models import Allocation, Trial
from trials.record import storage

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
