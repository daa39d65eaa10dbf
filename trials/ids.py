"""Allocation ids: sequence numbers, encrypted with the trial's own key.

They tell a client nothing about how far the trial has come, and need no column or index.
"""

import re
from collections.abc import Iterable, Sequence

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

# The letters keep a spreadsheet from reading an id as a number.
_PREFIX = "al_"
_SHAPE = re.compile(_PREFIX + "[0-9a-f]{32}")
_BLOCK = 16


class AllocationIds:
    def __init__(self, key: str) -> None:
        # Each id is one block and no number repeats, which is the case that ECB is sound for.
        self._cipher = Cipher(algorithms.AES(bytes.fromhex(key)), modes.ECB())

    def encode(self, sequences: Iterable[int]) -> list[str]:
        plain = b"".join(sequence.to_bytes(_BLOCK) for sequence in sequences)
        blocks = self._cipher.encryptor().update(plain).hex(" ", _BLOCK)
        return [_PREFIX + block for block in blocks.split()]

    def decode(self, ids: Sequence[str]) -> list[int]:
        """Each id's sequence number, or 0, which no allocation has, if it is not this trial's."""
        blocks = "".join(text[3:] if _SHAPE.fullmatch(text) else "00" * _BLOCK for text in ids)
        plain = self._cipher.decryptor().update(bytes.fromhex(blocks))
        numbers = (int.from_bytes(plain[at : at + _BLOCK]) for at in range(0, len(plain), _BLOCK))
        return [number if number < 2**63 else 0 for number in numbers]
