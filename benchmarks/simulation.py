"""The simulator on one core beside mabwiser: `python -m benchmarks.simulation`.

Needs the `compare` extra. Both make one decision and learn one outcome at a time, on ten binary
arms. mabwiser has no Gittins index, so that is set beside its cheapest policy, ε-greedy.
"""

import time
import timeit
import tracemalloc
from functools import partial
from typing import Any

import numpy as np
from mabwiser.mab import MAB, LearningPolicy

from allocation.design import Design
from allocation.simulation import Scenario, simulate

ARMS, STEPS, RUNS = 10, 1000, 1000


def ours(policy: str, runs: int = RUNS, steps: int = STEPS, threads: int | None = 1) -> None:
    arms = [{"key": str(arm)} for arm in range(ARMS)]
    design = Design.model_validate({"policy": {"name": policy}, "horizon": steps, "arms": arms})
    simulate(design, Scenario(means="random", runs=runs), threads=threads)


def theirs(policy: Any) -> None:
    generator = np.random.default_rng(1)
    means, draws = generator.random(ARMS).tolist(), generator.random(STEPS).tolist()
    bandit = MAB(list(range(ARMS)), policy)
    bandit.fit([], [])
    for draw in draws:
        arm = bandit.predict()
        bandit.partial_fit([arm], [int(draw < means[arm])])


def peak_bytes(runs: int) -> int:
    tracemalloc.start()
    ours("epsilon_greedy", runs, steps=20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    greedy, thompson = LearningPolicy.EpsilonGreedy(0.1), LearningPolicy.ThompsonSampling()
    for name, peer in (("epsilon_greedy", greedy), ("gittins", greedy), ("thompson", thompson)):
        ours(name)  # compiles, and computes the index tiles
        mine = RUNS * STEPS / min(timeit.repeat(partial(ours, name), number=1, repeat=3))
        other = STEPS / min(timeit.repeat(partial(theirs, peer), number=1, repeat=5))
        print(f"{name}: {mine:,.0f} steps a second against {other:,.0f}, {mine / other:.0f}×")
    seconds = []
    for threads in (1, None):
        start = time.perf_counter()
        ours("thompson", 4 * RUNS, threads=threads)
        seconds.append(time.perf_counter() - start)
    print(f"all cores against one: {seconds[0] / seconds[1]:.2f}×")
    few, many = peak_bytes(20_000), peak_bytes(200_000)
    print(f"peak memory with ten times the runs: {many / few:.2f}× of {few / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
