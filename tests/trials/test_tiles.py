"""The tiles that workers keep in the database."""

from allocation.indices.cache import compute_tile
from trials.background import tasks
from trials.record import tiles


def test_only_the_newest_are_kept_however_many_discounts_are_used(database, monkeypatch):
    monkeypatch.setattr(tiles, "MOST_TILES", 3)
    keys = [f"bernoulli-lattice-1:0.{tenths}:1.0:1.0" for tenths in range(1, 9)]
    tiles.store_missing(keys)
    tasks.tidy.run()
    assert tiles.StoredTiles().load(keys) == {key: compute_tile(key) for key in keys[-3:]}
