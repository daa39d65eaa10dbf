"""Plays a script under any seed, with every subject's outcome and its timing held fixed."""

from collections.abc import Callable

import numpy as np

from allocation.amending import keeps_permuted_blocks
from allocation.closed import Closed
from allocation.engine import Engine
from allocation.inference.performing import END, STEP, Take, perform
from allocation.inference.scores import SCORE, Scores
from allocation.inference.script import FIRST, KIND, OBSERVED, PENDING, NoAnswer, Scene, Script
from allocation.limits import MISSING, OK
from allocation.loops import Mind, taking_rules
from allocation.progress import Progress
from allocation.randomness import secret_key
from allocation.records import Ints

_SLICE = 20_000  # steps × arms between two reports of progress
_NO_SCORES = np.zeros(0, SCORE)


class Replay:
    def __init__(self, script: Script) -> None:
        self.tape, self._script = script.tape(), script
        self._ends = script.scene_ends()
        self._engine = Engine(script.scenes[0].design, b"")
        self._perform: Callable[..., int] | None = None

    def confirm(self, seed: bytes, progress: Progress, scores: Scores = _NO_SCORES) -> None:
        """Under the trial's own seed a replay must be the trial, or it is of some other design."""
        differences = np.flatnonzero(self.play(seed, progress, scores) != self.tape.arms)
        if len(differences):
            raise NoAnswer(
                "not_reproduced",
                f"A replay under the trial's own seed departs from the record at allocation "
                f"{differences[0] + 1:,}. `nextarm verify` says why.",
            )

    def play(self, seed: bytes, progress: Progress, scores: Scores = _NO_SCORES) -> Ints:
        """Each allocation's arm."""
        count, key = len(self.tape.arms), secret_key(seed)
        statuses, blocks = np.full(count, PENDING, np.int8), self._no_blocks(self._script.scenes[0])
        cursor = np.zeros(3, np.int64)
        take = Take(self.tape.arms.copy(), statuses, np.zeros(count), blocks, scores, cursor)
        self._restart()
        for scene, end in zip(self._script.scenes, self._ends, strict=True):
            take = self._set_stage(scene, take)
            self._engine.state.trial["key0"], self._engine.state.trial["key1"] = key
            while cursor[STEP] < end:
                cursor[END] = min(cursor[STEP] + _SLICE // len(scene.design.arms), end)
                self._advance(take)
                progress(cursor[STEP] / len(self.tape.steps))
        return take.arms

    def _restart(self) -> None:
        engine, first = self._engine, self._script.scenes[0].design
        if engine.design is first:
            engine.load_shared(b"")
            for arm in range(len(first.arms)):
                engine.load_arm(arm, b"")
        else:
            self._engine = Engine(first, b"")
            self._engine.cache = engine.cache

    def _set_stage(self, scene: Scene, take: Take) -> Take:
        engine = self._engine
        if scene.design is not engine.design:
            before = engine.state
            engine.amend(scene.design)
            if not keeps_permuted_blocks(before, engine.state):
                take = take._replace(blocks=self._no_blocks(scene))
        if engine.order_matters and scene.start:
            order = self._counted(scene.start)
            engine.relearn(take.arms[order], take.values[order])
        return take

    def _counted(self, end: int) -> list[int]:
        """The allocations whose outcomes count by then. A corrected one keeps its turn."""
        counted: dict[int, None] = {}
        for kind, allocation in self.tape.steps[:end, [KIND, FIRST]].tolist():
            if kind == OBSERVED:
                counted[allocation] = None
            elif kind >= PENDING:
                counted.pop(allocation, None)
        return list(counted)

    def _no_blocks(self, scene: Scene) -> Ints:
        return np.zeros((len(self._script.strata), len(scene.design.arms) + 1), np.int64)

    def _advance(self, take: Take) -> None:
        state, cache = self._engine.state, self._engine.cache
        mind = Mind(state.trials, state.arms, state.memory, state.constants)
        arguments = cache.tiles, mind, self.tape, take
        self._perform = self._perform or taking_rules(perform, *arguments)
        status = self._perform(state.plan, state.choose, *arguments)
        if status == MISSING:
            cache.fill()
        elif status != OK:
            raise NoAnswer(
                "length_depends_on_arms",
                "Under another draw, one of the subjects could not have been given an arm. "
                f"{Closed.from_status(status)} Use the confidence sequences.",
            )
