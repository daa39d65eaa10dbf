"""Tiles are the same wherever they come from, and caches stay within their bounds."""

import math

import numpy as np
import pytest

from allocation.indices import cache as caches
from allocation.indices.bernoulli_tiles import bernoulli_lookup
from allocation.indices.cache import IndexCache, compute_tile, recent_tiles, wanted_tiles
from allocation.indices.tiles import no_tiles

STATES = [(1.0, 1.0, 0.9), (0.3, 7.3, 0.9), (40.0, 2.0, 0.99), (3e4, 1e6, 1 - 2**-20)]


class Store(dict):
    def load(self, keys):
        return {key: self[key] for key in keys if key in self}


@pytest.fixture(autouse=True)
def a_fresh_process():
    recent_tiles.clear()


def look_up(cache, states):
    for _ in range(100):
        found = [bernoulli_lookup(cache.tiles, *state) for state in states]
        if not any(map(math.isnan, found)):
            return found
        cache.fill()
    raise AssertionError("The tiles never were all there at once.")


def names(states):
    tiles = no_tiles()
    for state in states:
        bernoulli_lookup(tiles, *state)
    return wanted_tiles(tiles)


def test_stored_and_fresh_tiles_give_the_same_bits(computed):
    stored = IndexCache(Store({name: compute_tile(name) for name in names(STATES)}))
    from_store = look_up(stored, STATES)
    assert not computed
    recent_tiles.clear()
    fresh = IndexCache(Store())
    assert look_up(fresh, STATES[::-1])[::-1] == from_store
    assert len(computed) == len(STATES)


def test_caches_of_one_process_share_what_they_compute(computed):
    first, second = IndexCache(), IndexCache()
    assert look_up(first, STATES) == look_up(second, STATES)
    assert len(computed) == len(STATES)


def test_a_tile_is_wanted_once_however_often_it_is_missed():
    assert len(names([(1.0, 1.0, 0.9), (2.0, 5.0, 0.9), (1.0, 1.0, 0.8)] * 3)) == 2


@pytest.mark.parametrize("name", ["", "bernoulli-lattice-0:0.9:1.0:1.0", "other:1:2:3"])
def test_a_name_from_another_version_is_refused(name):
    with pytest.raises(ValueError, match="no tile"):
        compute_tile(name)


def test_memory_is_bounded_however_many_discounts_are_used(monkeypatch):
    monkeypatch.setattr(caches, "CACHE_BYTES", 100_000)
    monkeypatch.setattr(caches, "PROCESS_BYTES", 100_000)
    cache, states = IndexCache(), [(1.0, 1.0, step / 400) for step in range(1, 200)]
    for state in states:
        look_up(cache, [state])
        assert cache.tiles.nbytes <= 250_000
    assert sum(map(len, recent_tiles.load(names(states)).values())) <= 100_000


def test_a_decision_that_needs_more_than_the_bound_still_finishes(monkeypatch):
    monkeypatch.setattr(caches, "CACHE_BYTES", 100_000)
    found = look_up(IndexCache(), [(1.0, 1.0, step / 2000) for step in range(1, 700)])
    assert np.allclose(np.diff(found), 0, atol=2e-4) and found[-1] > found[0] + 0.03
