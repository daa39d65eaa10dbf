"""The tiles that a kernel is handed, packed into one flat array.

One plain array costs nothing to pass from Python, and needs no container compiled at each start.
It holds a header, the keys that kernels looked for in vain, a hash table, and the tiles' values.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from allocation.compiled import lean_kernel

Tiles = NDArray[np.float64]
# The model's number, the discount, and two numbers by which that model names a region of states.
TileKey = tuple[int, float, float, float]

MISSING = -1

_WANTED_COUNT, _SLOT_COUNT, _END = range(3)
_WANTED = 3
_MOST_WANTED = 256
_SLOTS = _WANTED + 4 * _MOST_WANTED
_SLOT_SIZE = 5  # a key, then where its values start; 0 there marks a free slot


@lean_kernel
def find_tile(tiles: Tiles, model: int, discount: float, row: float, column: float) -> int:
    """Where a tile's values start in `tiles`; or MISSING, having noted that it is wanted."""
    start = int(tiles[_slot(tiles, model, discount, row, column) + 4])
    if start:
        return start
    count = int(tiles[_WANTED_COUNT])
    for at in range(_WANTED, _WANTED + 4 * count, 4):
        if _holds(tiles, at, model, discount, row, column):
            return MISSING
    if count < _MOST_WANTED:
        at = _WANTED + 4 * count
        tiles[at], tiles[at + 1], tiles[at + 2], tiles[at + 3] = model, discount, row, column
        tiles[_WANTED_COUNT] = count + 1
    return MISSING


@lean_kernel
def _slot(tiles: Tiles, model: int, discount: float, row: float, column: float) -> int:
    """The slot that holds the key, or the free one where it belongs."""
    mixed = np.uint64(model)
    for part in (discount, row, column):
        mixed = (mixed ^ np.float64(part + 0.0).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    mask = int(tiles[_SLOT_COUNT]) - 1
    slot = np.int64(mixed * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40))
    while True:
        at = _SLOTS + _SLOT_SIZE * int(slot & mask)
        if tiles[at + 4] == 0 or _holds(tiles, at, model, discount, row, column):
            return at
        slot += 1


@lean_kernel
def _holds(tiles: Tiles, at: int, model: int, discount: float, row: float, column: float) -> bool:
    same_table = (tiles[at] == model) & (tiles[at + 1] == discount)
    return bool(same_table & (tiles[at + 2] == row) & (tiles[at + 3] == column))


def no_tiles(slots: int = 64, room: int = 0) -> Tiles:
    """An array without tiles, with `slots` (a power of two) for keys and `room` for values."""
    end = _SLOTS + _SLOT_SIZE * slots
    tiles = np.zeros(end + room)
    tiles[_SLOT_COUNT], tiles[_END] = slots, end
    return tiles


def take_wanted(tiles: Tiles) -> list[TileKey]:
    """The keys that kernels missed since the last call, in the order in which they missed them."""
    keys = tiles[_WANTED : _WANTED + 4 * int(tiles[_WANTED_COUNT])].reshape(-1, 4).tolist()
    tiles[_WANTED_COUNT] = 0
    return [(int(model), discount, row, column) for model, discount, row, column in keys]


class Shelf:
    """Owns a `Tiles` array, and moves to one of twice the size when it is full."""

    def __init__(self) -> None:
        self.tiles = no_tiles()
        self.places: dict[TileKey, slice] = {}

    def add(self, new: Mapping[TileKey, NDArray[np.float64]]) -> None:
        size = sum(values.size for values in new.values())
        count = len(self.places) + len(new)
        if self.tiles[_END] + size > self.tiles.size or 2 * count > self.tiles[_SLOT_COUNT]:
            held = {key: self.tiles[place] for key, place in self.places.items()}
            size += sum(values.size for values in held.values())
            self.tiles = no_tiles(4 << count.bit_length(), 2 * size)
            new = {**held, **new}
        for key, values in new.items():
            self._put(key, values)

    def _put(self, key: TileKey, values: NDArray[np.float64]) -> None:
        start = int(self.tiles[_END])
        at = _slot(self.tiles, *key)
        self.tiles[at : at + _SLOT_SIZE] = (*key, start)
        self.places[key] = slice(start, start + values.size)
        self.tiles[self.places[key]] = values
        self.tiles[_END] = start + values.size
