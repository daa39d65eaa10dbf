"""Stored state as bytes. Most of its words are 0, so only the others are written."""

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]


def pack(words: Words) -> bytes:
    """The length of a bit mask (2 bytes), the mask, then the words it marks; b"" if all are 0."""
    used = words != 0
    mask = np.packbits(used).tobytes().rstrip(b"\0")
    return len(mask).to_bytes(2, "little") + mask + words[used].tobytes() if mask else b""


def packed_size(data: bytes) -> int:
    """How many of the first bytes are `pack`'s."""
    end = 2 + int.from_bytes(data[:2], "little")
    return end + 8 * int.from_bytes(data[2:end], "little").bit_count()


def unpack(data: bytes, length: int) -> Words:
    """The first `length` words that `pack` was given, padded with zeros."""
    end = 2 + int.from_bytes(data[:2], "little")
    used = np.flatnonzero(np.unpackbits(np.frombuffer(data[2:end], np.uint8)))
    words = np.zeros(max(length, 8 * end), "<u8")
    words[used] = np.frombuffer(data[end:], "<u8")
    return words[:length]
