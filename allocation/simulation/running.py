"""Shares the runs among threads, and adds them up in an order that does not depend on those."""

import os
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from queue import SimpleQueue

from allocation.progress import Progress
from allocation.simulation.experiment import Experiment
from allocation.simulation.player import Player
from allocation.simulation.tally import Tally

_CHUNK_WORK = 2_000_000  # steps × arms
_CHUNK_RUNS = 250


class _Stopped(Exception):
    """Unwinds a thread whose result is no longer wanted."""


def run_all(experiment: Experiment, threads: int | None, progress: Progress) -> list[Tally]:
    """A tally for each design."""
    runs, size = experiment.scenario.runs, _chunk_size(experiment)
    starts = range(0, runs, size)
    threads = min(threads or os.cpu_count() or 1, len(starts))
    crew = _Crew(experiment, threads, progress)
    with ThreadPoolExecutor(threads, "simulation") as pool:
        try:
            futures = (pool.submit(crew.play, range(at, min(at + size, runs))) for at in starts)
            results = map(crew.result, _ahead(futures, 4 * threads))
            totals = next(results)
            for tallies in results:
                for total, tally in zip(totals, tallies, strict=True):
                    total.merge(tally)
            return totals
        finally:
            crew.stopped.set()


def _chunk_size(experiment: Experiment) -> int:
    """It depends on the experiment alone, since rounding depends on it."""
    affordable = _CHUNK_WORK // (experiment.steps * len(experiment.first.arms))
    return max(1, min(affordable, _CHUNK_RUNS, experiment.scenario.runs // 64))


def _ahead(futures: Iterator[Future[list[Tally]]], most: int) -> Iterator[Future[list[Tally]]]:
    """The same futures, with only so many submitted early: memory does not grow with the runs."""
    waiting: deque[Future[list[Tally]]] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > most:
            yield waiting.popleft()
    yield from waiting


class _Crew:
    """A set of players for each thread, and how far they have all got."""

    def __init__(self, experiment: Experiment, threads: int, progress: Progress) -> None:
        self.stopped = threading.Event()
        self._progress, self._total = progress, experiment.allocations
        self._done, self._lock = 0, threading.Lock()
        self._idle: SimpleQueue[list[Player]] = SimpleQueue()
        for _ in range(threads):
            progress(0)
            self._idle.put([experiment.player(design) for design in experiment.designs.values()])

    def play(self, runs: range) -> list[Tally]:
        players = self._idle.get()
        try:
            self._tick(0)
            rows = [player.play(runs, self._tick) for player in players]
            return [Tally(own, rows[0]) for own in rows]
        finally:
            self._idle.put(players)

    def result(self, future: Future[list[Tally]]) -> list[Tally]:
        """Wait on the caller's thread, which is where Ctrl-C and the progress callback raise."""
        while True:
            finished = wait([future], timeout=0.1).done
            self._progress(self._done / self._total)
            if finished:
                return future.result()

    def _tick(self, steps: int) -> None:
        if self.stopped.is_set():
            raise _Stopped
        with self._lock:
            self._done += steps
