import pytest

from allocation.indices import cache


@pytest.fixture
def computed(monkeypatch):
    """The names of the tiles that caches had to compute, in a process that starts with none."""
    names, compute = [], cache.compute_tile

    def noting(name):
        names.append(name)
        return compute(name)

    cache.recent_tiles.clear()
    monkeypatch.setattr(cache, "compute_tile", noting)
    return names
