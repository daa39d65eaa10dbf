"""What an engine looks up outside its own state: workers' results, and the combinations tried."""

from collections.abc import Collection, Mapping, Sequence

from trials.models import Allocation, Tile, Trial
from trials.record.tiles import StoredTiles

_AT_A_TIME = 500


class StoredArchive(StoredTiles):
    def __init__(self, trial: Trial) -> None:
        self._trial_id = trial.pk

    def tried(self, combinations: Sequence[str], sequence: int) -> Collection[str]:
        found: set[str] = set()
        for at in range(0, len(combinations), _AT_A_TIME):
            # With the sequence number in the query, the planner might read the whole trial by it.
            rows = Allocation.objects.filter(
                trial=self._trial_id, combination__in=combinations[at : at + _AT_A_TIME]
            ).values_list("combination", "sequence")
            found.update(str(code) for code, number in rows if number <= sequence)
        return found


def store_broods(broods: Mapping[str, bytes]) -> None:
    """Among the tiles, since like them a brood is a pure function of its key, and may be lost."""
    Tile.objects.bulk_create([Tile(*each) for each in broods.items()], ignore_conflicts=True)
