"""Each stratum's permuted block, which takes the trial's place while its subjects are served."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from pydantic_core import from_json, to_json

from allocation.blocks import swap_stratum
from allocation.design import Design
from allocation.guard_design import most_strata
from allocation.records import Ints
from allocation.state import State


class BadStratum(ValueError):
    """The design has no such stratum, or needs one to be named."""


class Strata:
    def __init__(self, design: Design, state: State) -> None:
        self.blocks: dict[str, Ints] = {}
        self._declared, self._most, self._state = design.strata, most_strata(design), state

    def check(self, name: str | None) -> None:
        if self._declared and name not in self._declared:
            fault = "Name the stratum" if name is None else f'There is no stratum "{name}"'
            names = ", ".join(f'"{each}"' for each in self._declared[:20])
            raise BadStratum(
                f"{fault}. This trial has {names}{'…' if self._declared[20:] else '.'}"
            )
        if name is not None and name not in self.blocks and len(self.blocks) >= self._most:
            raise BadStratum(f"This trial has reached its limit of {self._most} strata. Reuse one.")

    @contextmanager
    def entered(self, name: str, keep: bool = False) -> Iterator[None]:
        """With `keep`, a stratum that is new is remembered."""
        trial, arms = self._state.trial, self._state.arms
        if not self._matter():
            yield
            return
        block = self.blocks.get(name, np.zeros(len(arms) + 1, np.int64))
        swap_stratum(trial, arms, block)
        try:
            yield
        finally:
            swap_stratum(trial, arms, block)
        if keep:
            self.blocks[name] = block

    def tidy(self) -> None:
        """Forget the blocks that can no longer be used."""
        if not self._matter():
            self.blocks = {}

    def take_over(self, old: "Strata") -> None:
        names = [name for name in old.blocks if name in (self._declared or old.blocks)]
        self.blocks = {name: old.blocks[name] for name in names}
        self.tidy()

    def dump(self) -> bytes:
        listed = {name: self.blocks[name].tolist() for name in sorted(self.blocks)}
        return to_json(listed) if listed else b""

    def load(self, data: bytes) -> None:
        listed = from_json(data or b"{}")
        self.blocks = {name: np.array(block, np.int64) for name, block in listed.items()}
        if any(block.shape != (len(self._state.arms) + 1,) for block in self.blocks.values()):
            raise ValueError("These blocks were saved under a design with other arms.")

    def _matter(self) -> bool:
        trial = self._state.trial
        return bool(trial["permuted"] or trial["enrolled"] < trial["burn_in"])
