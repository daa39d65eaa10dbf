"""The tiles that are kept in the database."""

from unittest.mock import patch

from allocation.indices import cache
from allocation.indices.cache import compute_tile, recent_tiles
from trials.background import tasks
from trials.record import tiles


def test_only_the_newest_are_kept_however_many_discounts_are_used(database, monkeypatch):
    monkeypatch.setattr(tiles, "MOST_TILES", 3)
    keys = [f"bernoulli-lattice-1:0.{tenths}:1.0:1.0" for tenths in range(1, 9)]
    tiles.store_missing(keys)
    tasks.tidy.run()
    assert tiles.StoredTiles().load(keys) == {key: compute_tile(key) for key in keys[-3:]}


def test_a_tile_that_a_request_had_to_compute_is_stored_for_the_others(api):
    recent_tiles.clear()
    api.allocate(api.create_trial(policy={"name": "gittins", "discount": 0.75}))
    key = "bernoulli-lattice-1:0.75:1.0:1.0"
    assert tiles.StoredTiles().load([key]) == {key: compute_tile(key)}
    recent_tiles.clear()
    with patch.object(cache, "compute_tile", side_effect=AssertionError):
        api.allocate(api.create_trial("next", policy={"name": "gittins", "discount": 0.75}))
