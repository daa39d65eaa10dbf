"""Where tiles come from: this process's memory, else a store that workers fill, else computing.

A tile is a small array that is a pure function of its key, so its source changes no decision.
"""

import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from allocation.indices import normal_tiles
from allocation.indices.bernoulli_tiles import LATTICE, SMOOTH, lattice_tile, smooth_tile
from allocation.indices.tiles import Shelf, TileKey, Tiles, take_wanted

PROCESS_BYTES = 32 << 20
CACHE_BYTES = 16 << 20
_MOST_TO_SHARE = 32


class TileModel(NamedTuple):
    """A kind of tile. The name ends in a version, so that stores never serve an older method's."""

    name: str
    compute: Callable[[float, float, float], NDArray[np.float64]]  # discount, row, column


# By the number that the model's kernels give to `find_tile`.
MODELS: dict[int, TileModel] = {
    LATTICE: TileModel("bernoulli-lattice-1", lattice_tile),
    SMOOTH: TileModel("bernoulli-smooth-1", smooth_tile),
    normal_tiles.KNOWN_MODEL: TileModel("normal-1", normal_tiles.known_variance_tile),
    normal_tiles.UNKNOWN_MODEL: TileModel("student-1", normal_tiles.unknown_variance_tile),
}


class TileStore(Protocol):
    def load(self, keys: Sequence[str]) -> Mapping[str, bytes]:
        """Those of the tiles that the store has."""


def tile_name(key: TileKey) -> str:
    """The key as stores and workers know it: at most 100 characters."""
    model, discount, row, column = key
    return f"{MODELS[model].name}:{discount!r}:{row + 0.0!r}:{column + 0.0!r}"


def compute_tile(key: str) -> bytes:
    """The tile of that name, as little-endian doubles."""
    name, *numbers = key.split(":")
    for model in MODELS.values():
        if model.name == name and len(numbers) == 3:
            return model.compute(*map(float, numbers)).astype("<f8").tobytes()
    raise ValueError(f"{key!r} names no tile of this version of nextarm.")


def wanted_tiles(tiles: Tiles) -> list[str]:
    """The names of the tiles that kernels missed. Hand them `no_tiles()` to learn all they use."""
    return [tile_name(key) for key in take_wanted(tiles)]


class _RecentTiles:
    """The tiles that this process used last, shared by its threads."""

    def __init__(self) -> None:
        self._tiles: OrderedDict[str, bytes] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def load(self, keys: Sequence[str]) -> dict[str, bytes]:
        with self._lock:
            found = {key: self._tiles[key] for key in keys if key in self._tiles}
            for key in found:
                self._tiles.move_to_end(key)
        return found

    def keep(self, key: str, tile: bytes) -> None:
        with self._lock:
            self._bytes += len(tile) - len(self._tiles.pop(key, b""))
            self._tiles[key] = tile
            while self._bytes > PROCESS_BYTES:
                self._bytes -= len(self._tiles.popitem(last=False)[1])

    def clear(self) -> None:
        with self._lock:
            self._tiles.clear()
            self._bytes = 0


recent_tiles = _RecentTiles()


class IndexCache:
    """The tiles of one engine or one simulator thread.

    Call a kernel with `tiles`. If it reports a missing tile, call `fill`, then the kernel again
    with `tiles` read afresh: filling may replace the array.
    """

    def __init__(self, store: TileStore | None = None) -> None:
        self._store = store
        self._shelf = Shelf()
        self._limit = CACHE_BYTES
        self._dropped: set[TileKey] = set()
        self._computed: deque[tuple[str, bytes]] = deque(maxlen=_MOST_TO_SHARE)

    @property
    def tiles(self) -> Tiles:
        return self._shelf.tiles

    def fill(self) -> None:
        """Fetch the tiles that kernels have missed."""
        keys = {tile_name(key): key for key in take_wanted(self.tiles)}
        found = self._fetch(list(keys))
        if self.tiles.nbytes > self._limit:
            self._make_room(set(keys.values()))
        self._shelf.add({key: np.frombuffer(found[name], "<f8") for name, key in keys.items()})

    def take_computed(self) -> dict[str, bytes]:
        """The latest tiles that had to be computed here, for whoever can store them."""
        computed = dict(self._computed)
        self._computed.clear()
        return computed

    def _fetch(self, names: list[str]) -> dict[str, bytes]:
        found = recent_tiles.load(names)
        absent = [name for name in names if name not in found]
        stored = self._store.load(absent) if self._store is not None and absent else {}
        for name in absent:
            found[name] = stored[name] if name in stored else compute_tile(name)
            recent_tiles.keep(name, found[name])
            if name not in stored:
                self._computed.append((name, found[name]))
        return found

    def _make_room(self, wanted: set[TileKey]) -> None:
        """Start again from nothing, unless most of what was dropped last time has come back.

        Then the tiles are all in use, and a decision that needs them all would never finish.
        """
        held = set(self._shelf.places)
        if 2 * len((held | wanted) & self._dropped) > len(self._dropped):
            self._limit *= 2
        else:
            self._shelf, self._dropped = Shelf(), held
