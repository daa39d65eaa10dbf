"""The index values that workers share with servers, through the database."""

from collections.abc import Mapping, Sequence

from allocation.indices.cache import compute_tile
from trials.models import Tile

MOST_TILES = 20_000


class StoredTiles:
    def load(self, keys: Sequence[str]) -> Mapping[str, bytes]:
        found = Tile.objects.filter(key__in=keys).values_list("key", "data")
        return {key: bytes(data) for key, data in found}


def store_missing(keys: Sequence[str]) -> None:
    stored = set(Tile.objects.filter(key__in=keys).values_list("key", flat=True))
    for key in keys:
        if key not in stored:
            # One at a time, so that the most urgent is there while the rest are computed.
            Tile.objects.bulk_create([Tile(key, compute_tile(key))], ignore_conflicts=True)


def drop_oldest() -> None:
    newest_first = Tile.objects.order_by("-created_at").values_list("created_at", flat=True)
    for cut in newest_first[MOST_TILES : MOST_TILES + 1]:
        Tile.objects.filter(created_at__lte=cut).delete()
