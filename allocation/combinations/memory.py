"""What a population remembers. It is bounded, so breeding costs the same at any age."""

from dataclasses import dataclass, field
from heapq import nsmallest
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from allocation.combinations.breeding import Evidence
from allocation.combinations.codes import members_of

SCORES_KEPT = 1_024  # or two generations, if that is more
WAITING_KEPT = 64


@dataclass
class Memory:
    generation: int = 0  # 0 until the first member is handed out
    handed_out: int = 0  # of that generation
    upcoming: list[str] = field(default_factory=list)  # the rest of it, unless it must be bred anew
    # By sequence number: the newest that await a score, and the newest that have one.
    waiting: dict[int, str] = field(default_factory=dict)
    scored: dict[int, tuple[str, int, float]] = field(default_factory=dict)

    def trim(self, population: int) -> None:
        _keep_newest(self.waiting, WAITING_KEPT)
        _keep_newest(self.scored, max(SCORES_KEPT, 2 * population))

    def evidence(self, factors: int, minimize: bool) -> Evidence:
        rows = [row for _, row in sorted(self.scored.items())]
        waiting = [code for _, code in sorted(self.waiting.items())] + self.upcoming
        return Evidence(
            members_of([code for code, _, _ in rows], factors),
            np.array([score for _, _, score in rows], np.float64),
            np.array([generation for _, generation, _ in rows], np.int64),
            members_of(waiting[-WAITING_KEPT:], factors),
            minimize,
        )

    def dump(self) -> bytes:
        """The same bytes for the same memory: a score's digits are Python's, in hexadecimal."""
        if self == Memory():
            return b""
        scored = [
            (at, code, g, score.hex()) for at, (code, g, score) in sorted(self.scored.items())
        ]
        waiting = sorted(self.waiting.items())
        return to_json([self.generation, self.handed_out, self.upcoming, waiting, scored])

    @classmethod
    def load(cls, data: bytes) -> "Memory":
        if not data:
            return cls()
        generation, handed_out, upcoming, waiting, rows = from_json(data)
        scored = {at: (code, g, float.fromhex(score)) for at, code, g, score in rows}
        return cls(generation, handed_out, upcoming, dict(waiting), scored)


def _keep_newest(rows: dict[int, Any], count: int) -> None:
    for sequence in nsmallest(len(rows) - count, rows):
        del rows[sequence]
