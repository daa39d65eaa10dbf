"""A fingerprint of parsed outcomes, by which a repeated import is recognised."""

import hashlib
import struct
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from trials.files.cells import fold

_NOTHING = float("inf")  # never an outcome or a time


class Digest:
    """SHA-256 over rows in their order, with times to the second and arms in folded spelling.

    Each column has a hash of its own, so the result does not depend on the size of the batches.
    """

    def __init__(self, known_arms: Mapping[str, Sequence[str]], staged: bool) -> None:
        self._known_arms = known_arms
        self._staged = staged
        self._spellings: dict[str | None, str | None] = {}
        self._hashes = [hashlib.sha256() for _ in range(6)]

    def add(self, rows: Sequence[tuple[Any, ...]]) -> None:
        if not rows:
            return
        _, allocations, subjects, arms, values, statuses, moments, _ = zip(*rows, strict=True)
        self._spellings |= {arm: self._spell(arm) for arm in set(arms).difference(self._spellings)}
        columns = (
            _texts(allocations),
            _texts(subjects),
            _texts([self._spellings[arm] for arm in arms]),
            _texts(values) if self._staged else _numbers(values),
            _texts(statuses),
            _seconds(moments),
        )
        for running, column in zip(self._hashes, columns, strict=True):
            running.update(column)

    def hexdigest(self) -> str:
        return hashlib.sha256(b"".join(running.digest() for running in self._hashes)).hexdigest()

    def _spell(self, arm: str | None) -> str | None:
        # Folded, so that the digest stays the same once an import has added the file's arms.
        folded = fold(arm or "")
        return arm if len(self._known_arms.get(folded, ())) > 1 else folded


def _texts(texts: Sequence[str | None]) -> bytes:
    return ("\n".join([text or "" for text in texts]) + "\n").encode()


def _numbers(values: Sequence[float | None]) -> bytes:
    return struct.pack(f"<{len(values)}d", *[_NOTHING if v is None else v for v in values])


def _seconds(moments: Sequence[datetime | None]) -> bytes:
    return _numbers([moment.timestamp() // 1 if moment else None for moment in moments])
