"""Drives the compiled loop for one design, on one thread."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from allocation.design import Design
from allocation.indices.cache import IndexCache
from allocation.limits import MISSING, OK
from allocation.loops import Mind, taking_rules
from allocation.randomness import secret_key
from allocation.records import UNLIMITED, Floats, Ints
from allocation.simulation import loop
from allocation.simulation.scenario import Scenario
from allocation.simulation.scoring import CURVES, SCORE, TOTALS
from allocation.simulation.world import World
from allocation.state import State

POINTS = 100
_SLICE_SECONDS = 0.02


def trial_seed(seed: int, run: int) -> bytes:
    """The secret seed of the trial in one run."""
    return seed.to_bytes(16, "little") + run.to_bytes(16, "little")


def curve_marks(steps: int) -> Ints:
    return np.unique(-(-steps * np.arange(1, POINTS + 1) // POINTS))


def policy_discount(design: Design) -> float | None:
    return getattr(design.policy, "discount", None)


class Player:
    def __init__(
        self, design: Design, scenario: Scenario, world: World, steps: int, keep_all: bool = False
    ) -> None:
        """With `keep_all`, `book.flights` ends up holding every allocation of the last run."""
        state = State(design, trial_seed(scenario.seed, 0))
        self._rules = state.plan, state.choose
        self._fresh = Mind(state.trials, state.arms, state.memory, state.constants)
        self._mind = Mind._make(array.copy() for array in self._fresh)
        self._world, self._seed, self._cache = world.copy(), scenario.seed, IndexCache()
        self._allowance = 1
        self.book = _book(design, scenario, steps, keep_all)
        self._play = taking_rules(loop.play, *self._arguments()[2:])
        # With no runs yet this only compiles the policy, on a thread that Ctrl-C can interrupt.
        self._play(*self._arguments())

    def play(self, runs: range, tick: Callable[[int], None]) -> Floats:
        """A row for each run. `tick` is told of the steps done lately, and may raise to stop."""
        self._prepare(runs)
        course, told = self.book.courses[0], 0
        while True:
            status = self._slice()
            done = course["finished"] * self.book.marks[-1]
            done = int(done + course["begun"] * self.book.scores[0]["made"])
            tick(done - told)
            told = done
            if status == OK:
                return self.book.rows
            if status == MISSING:
                self._cache.fill()

    def _prepare(self, runs: range) -> None:
        secrets = np.array([secret_key(trial_seed(self._seed, run)) for run in runs], np.uint64)
        width = TOTALS + CURVES * len(self.book.marks) + len(self._mind.arms)
        self.book = self.book._replace(secrets=secrets, rows=np.zeros((len(runs), width)))
        self.book.courses[["first_run", "finished", "begun"]] = runs.start, 0, False

    def _slice(self, most: int = UNLIMITED) -> int:
        """A step costs from nanoseconds to seconds, so the clock sets how many make a slice."""
        self.book.courses["allowance"], start = min(self._allowance, most), time.monotonic()
        status = self._play(*self._arguments())
        elapsed = time.monotonic() - start
        if elapsed > 4 * _SLICE_SECONDS:
            self._allowance = self._allowance // 2 + 1
        elif status == loop.PAUSED and elapsed < _SLICE_SECONDS and self._allowance < most:
            self._allowance *= 2
        return status

    def _arguments(self) -> tuple[Any, ...]:
        return *self._rules, self._cache.tiles, self._mind, self._fresh, self._world, self.book


def _book(design: Design, scenario: Scenario, steps: int, keep_all: bool) -> loop.Book:
    courses, scores = np.zeros(1, loop.COURSE), np.zeros(2, SCORE)
    courses["steps"] = min(steps, design.horizon or steps)
    courses[["batch", "delay"]] = scenario.batch, scenario.delay
    courses["discount"], scores["weight"] = policy_discount(design) or 0, 1
    if design.silence and design.silence.means == "missing":
        courses["silence"] = loop.GOES_MISSING
    elif design.silence:
        courses[["silence", "silent_value"]] = loop.COUNTS_AS, design.silence.means
    kept = steps if keep_all else min(steps, scenario.batch + scenario.delay)
    return loop.Book(
        courses,
        scores,
        flights=np.zeros(1 << (kept - 1).bit_length(), loop.FLIGHT),
        chosen=np.zeros(scenario.batch, np.int64),
        strata=np.zeros((len(design.strata or ()), len(design.arms) + 1), np.int64),
        marks=curve_marks(steps),
        secrets=np.zeros((0, 2), np.uint64),
        rows=np.zeros((0, 0)),
    )
