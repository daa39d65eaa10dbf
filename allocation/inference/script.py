"""A trial's record, in arrays that compiled code can play again with other random draws."""

from array import array
from collections.abc import Sequence
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from allocation.design import Design
from allocation.inference.stopping_design import why_no_means
from allocation.records import EVERYTHING, Floats, Ints

DRAWN, BY_HAND, EXTERNAL, PENDING, OBSERVED, MISSING, VOID = range(7)  # kinds of step
KIND, FIRST, SIZE, ELIGIBLE_FROM, ELIGIBLE_TO, STRATUM = range(6)  # a step's columns

_KINDS = {"policy": DRAWN, "manual": BY_HAND, "external": EXTERNAL}
_KINDS |= {"pending": PENDING, "observed": OBSERVED, "missing": MISSING, "void": VOID}


class NoAnswer(Exception):
    """A method's conditions fail. `code` is stable, and the message says why."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Scene(NamedTuple):
    """A stretch of steps under one design. Before it, ordered state may have to be relearned."""

    start: int
    design: Design


class Tape(NamedTuple):
    steps: Ints
    step_values: Floats
    eligible: Ints
    # The rest have a place for each allocation.
    arms: Ints
    origins: Ints
    strata: Ints  # the declared ones only, or −1
    values: Floats  # the outcome that counts in the end, or NaN

    def counted(self) -> NDArray[np.bool_]:
        """Which allocations were randomised and have an outcome."""
        drawn: NDArray[np.bool_] = self.origins == DRAWN
        return drawn & ~np.isnan(self.values)


class Script:
    """Told of each event in the record's order. Allocations are numbered from 1."""

    def __init__(self, design: Design) -> None:
        _require_means(design)
        self.scenes = [Scene(0, design)]
        self.left_to_chance = 0  # allocations whose arm was not certain
        self._steps, self._step_values, self._eligible = array("q"), array("d"), array("q")
        self._arms, self._origins, self._strata = array("q"), array("q"), array("q")
        self._values = array("d")
        self.strata: dict[str, int] = {}
        self._corrected = False

    @property
    def design(self) -> Design:
        return self.scenes[-1].design

    def allocate(
        self,
        arms: Sequence[int],
        probabilities: Sequence[float | None],
        origin: str = "policy",
        eligible: Sequence[int] | None = None,
        stratum: str | None = None,
    ) -> None:
        """One decision. `origin` is "policy", "manual" or "external"."""
        if self._corrected and self.design.policy.recall(self.design).recall != EVERYTHING:
            self._begin(self.design)
        self._corrected = False
        start, group = len(self._eligible), -1
        if stratum:
            group = self.strata.setdefault(stratum, len(self.strata))
        self._eligible.extend(eligible or ())
        self._add(_KINDS[origin], len(self._arms), len(arms), start, len(self._eligible), group)
        self._arms.extend(arms)
        self._origins.extend([_KINDS[origin]] * len(arms))
        self._strata.extend([group if self.design.strata else -1] * len(arms))
        self._values.extend([nan] * len(arms))
        self.left_to_chance += sum(0 < (chance or 0) < 1 - 1e-9 for chance in probabilities)

    def settle(
        self, sequence: int, status: str, value: float | None, corrected: bool = False
    ) -> None:
        """An allocation gets a status, and the value that counts from here on."""
        self._values[sequence - 1] = nan if value is None else value
        self._add(_KINDS[status], sequence - 1, 1, 0, 0, -1, value=self._values[sequence - 1])
        self._corrected |= corrected

    def amend(self, design: Design) -> None:
        _require_means(design)
        self._begin(design)

    def scene_ends(self) -> list[int]:
        return [scene.start for scene in self.scenes[1:]] + [len(self._step_values)]

    def tape(self) -> Tape:
        return Tape(
            np.array(self._steps, np.int64).reshape(-1, STRATUM + 1),
            np.array(self._step_values, np.float64),
            np.array(self._eligible, np.int64),
            np.array(self._arms, np.int64),
            np.array(self._origins, np.int64),
            np.array(self._strata, np.int64),
            np.array(self._values, np.float64),
        )

    def _begin(self, design: Design) -> None:
        self.scenes.append(Scene(len(self._step_values), design))

    def _add(self, *step: int, value: float = nan) -> None:
        self._steps.extend(step)
        self._step_values.append(value)


def _require_means(design: Design) -> None:
    if reason := why_no_means(design):
        raise NoAnswer("no_means", reason)
