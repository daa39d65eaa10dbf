"""A player that pauses for the design's looks, obeys its stopping rules, and marks its answers."""

from collections.abc import Callable

import numpy as np

from allocation.design import Design
from allocation.engine import Engine
from allocation.inference.stopping import Judge, Verdict, without
from allocation.inference.stopping_design import Stopping
from allocation.limits import MISSING, OK
from allocation.records import Floats
from allocation.simulation.player import Player
from allocation.simulation.scenario import Scenario
from allocation.simulation.world import World

_NOTHING = Verdict("go_on", [])


class Examiner(Player):
    """After each run, `verdict` is the first that called for a stop, whether or not it acted."""

    def __init__(
        self, design: Design, scenario: Scenario, world: World, steps: int, keep_all: bool = False
    ) -> None:
        super().__init__(design, scenario, world, steps, keep_all)
        assert design.stopping is not None
        self.design, self.rules = design, design.stopping
        self._judge = Judge(design, self.rules, design.horizon)
        self._steps = int(self.book.courses[0]["steps"])
        self.verdict, self.top_chance = _NOTHING, 0.0
        self.dropped: set[int] = set()

    def play(self, runs: range, tick: Callable[[int], None]) -> Floats:
        return np.array([self.run(run, tick) for run in runs])

    def run(self, run: int, tick: Callable[[int], None]) -> Floats:
        self._prepare(range(run, run + 1))
        self._mind = self._mind._replace(constants=self._fresh.constants)
        self.book.courses["steps"], self.verdict, self.top_chance = self._steps, _NOTHING, 0.0
        self.dropped, looks, outcomes = set(), 0, 0
        while (status := self._slice(_until_look(self.rules, outcomes))) != OK:
            tick(0)
            if status == MISSING:
                self._cache.fill()
            outcomes = int(self._mind.trials[0]["clock"])
            if self.rules.looks(outcomes) > looks:
                looks = self.rules.looks(outcomes)
                self._look(self.rules.act)
        if self.rules.looks(int(self._mind.trials[0]["clock"])) or self.rules.after >= self._steps:
            self._look(act=False)  # Everyone reads the advice once the last outcome is in.
        tick(int(self.book.marks[-1]))
        row: Floats = self.book.rows[0]
        return row

    def _look(self, act: bool) -> None:
        if self.verdict is not _NOTHING:
            return
        mind = self._mind
        verdict = self._judge.look(mind.trials[0], mind.arms, mind.memory)
        self.top_chance = max(self.top_chance, verdict.top_chance)
        if verdict.advice == "drop":
            self.dropped.update(verdict.arms)
            if act:
                self._retire(verdict.arms)
        elif verdict.advice != "go_on":
            self.verdict = verdict
            if act:
                self.book.courses["steps"] = self.book.scores[0]["made"]

    def _retire(self, arms: list[int]) -> None:
        """By way of an engine, so that blocks and tables follow as they do on the server."""
        mind, keys = self._mind, self._mind.trials[["key0", "key1"]].copy()
        engine = Engine(without(self.design, np.flatnonzero(mind.arms["retired"]).tolist()), b"")
        state = engine.state
        state.trials[:], state.arms[:], state.memory[:] = mind.trials, mind.arms, mind.memory
        engine.amend(without(engine.design, arms))
        state = engine.state
        mind.trials[:], mind.arms[:], mind.memory[:] = state.trials, state.arms, state.memory
        mind.trials[["key0", "key1"]], self.book.strata[:] = keys, 0
        self._mind = mind._replace(constants=state.constants)


def _until_look(rules: Stopping, outcomes: int) -> int:
    return rules.after + rules.looks(outcomes) * rules.every - outcomes
