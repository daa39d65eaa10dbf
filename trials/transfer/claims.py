"""Whom a file has named so far. On disk, since five million ids would take a gigabyte."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from trials.services.outcomes import Earlier


class Claim(NamedTuple):
    """A row that gives an allocation (by sequence number) or a new subject its outcome."""

    who: int | str
    arm: int
    answer: float | None
    observed_at: float | None  # as a timestamp
    start: int  # its steps' places in the stage
    stop: int


class Claims:
    def __init__(self) -> None:
        # Without a name it is a private file, which is gone when it is closed.
        self._scratch = sqlite3.connect("")
        self._scratch.executescript(
            f"CREATE TABLE claims ({', '.join(Claim._fields)}, PRIMARY KEY (who)) WITHOUT ROWID;"
            "PRAGMA cache_size = -32000; PRAGMA journal_mode = OFF"
        )

    def add(self, claims: Sequence[tuple[Any, ...]]) -> None:
        self._scratch.executemany("INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?)", claims)

    def on(self, whom: Iterable[int | str | None]) -> list[Claim]:
        wanted = to_json([*{who for who in whom if who}]).decode()
        sql = "SELECT claims.* FROM json_each(?) wanted CROSS JOIN claims ON who = wanted.value"
        return [Claim(*row) for row in self._scratch.execute(sql, [wanted])]

    def earlier(self, whom: Iterable[int | str | None]) -> Earlier:
        return {claim.who: (claim.arm, claim.answer) for claim in self.on(whom)}

    def close(self) -> None:
        self._scratch.close()
