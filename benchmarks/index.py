"""The Bernoulli index beside the index baseline: plain bisection over the whole triangle."""

import math
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from allocation import bernoulli_index, bernoulli_table
from allocation.compiled import kernel
from allocation.indices.bernoulli_tiles import bernoulli_lookup, lattice_tile, smooth_tile
from allocation.indices.cache import IndexCache
from allocation.indices.tiles import Tiles
from allocation.records import Floats

DEPTHS = {0.99: 600, 0.999: 5000}
STATES = [
    (1.0, 1.0),
    (0.5, 0.5),
    (1.0, 3.0),
    (10.0, 7.0),
    (50.0, 2.0),
    (2.0, 50.0),
    (61.0, 41.0),
    (31.0, 971.0),
    (500.0, 500.0),
    (20_000.0, 80_000.0),
]


@kernel
def baseline_index(alpha: float, beta: float, discount: float, depth: int) -> float:
    """Bisect from the posterior mean to 1, with one backward induction for each rate."""
    low, high = alpha / (alpha + beta), 1.0
    later, values = np.empty(depth + 1), np.empty(depth + 1)
    while high - low > 1e-6:
        rate = (low + high) / 2
        for wins in range(depth + 1):
            mean = (alpha + wins) / (alpha + beta + depth)
            later[wins] = max(mean - rate, 0.0) / (1 - discount)
        for steps in range(depth - 1, -1, -1):
            _baseline_row(alpha, 1 / (alpha + beta + steps), discount, rate, steps, later, values)
            later, values = values, later
        low, high = (rate, high) if later[0] > 0 else (low, rate)
    return (low + high) / 2


@kernel
def _baseline_row(
    alpha: float,
    share: float,
    discount: float,
    rate: float,
    steps: int,
    later: Floats,
    values: Floats,
) -> None:
    for wins in range(steps + 1):
        p = (alpha + wins) * share
        value = p - rate + discount * (later[wins] + p * (later[wins + 1] - later[wins]))
        values[wins] = value if value > 0.0 else 0.0


@kernel
def _look_up_all(tiles: Tiles, states: Floats, discount: float) -> float:
    total = 0.0
    for state in range(len(states)):
        total += bernoulli_lookup(tiles, states[state, 0], states[state, 1], discount)
    return total


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """Processor time of the quickest of several runs, after one that compiles."""
    work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def compare_single(discount: float) -> float:
    """Print each state's times; return the baseline's for Beta(1, 1)."""
    ratios, baselines = [], []
    for alpha, beta in STATES:
        baseline = seconds(partial(baseline_index, alpha, beta, discount, DEPTHS[discount]))
        ours = seconds(partial(bernoulli_index, alpha, beta, discount))
        ratios.append(baseline / ours)
        baselines.append(baseline)
        print(
            f"  Beta({alpha:g}, {beta:g}): baseline {baseline * 1e3:.2f} ms, "
            f"nextarm {ours * 1e3:.3f} ms, {baseline / ours:.1f}×"
        )
    print(f"One index at {discount}: median {statistics.median(ratios):.1f}×, ", end="")
    print(f"least {min(ratios):.1f}×")
    return baselines[0]


def compare_table(baseline: float) -> None:
    table = partial(bernoulli_table, 1000, 1000, 0.99, total=1000)
    states, taken = np.isfinite(table()).sum(), seconds(table, 2)
    print(f"{states:,} states at 0.99: {taken:.2f} s, {baseline * states / taken:,.0f}× a state")


def time_tiles() -> None:
    for name, most in (("lattice", 256), ("smooth", 100_000)):
        states = np.random.default_rng(0).integers(1, most, (100_000, 2)).astype(np.float64)
        cache = IndexCache()
        while math.isnan(_look_up_all(cache.tiles, states, 0.99)):
            cache.fill()
        taken = seconds(partial(_look_up_all, cache.tiles, states, 0.99))
        print(f"A lookup in {name} tiles: {taken / len(states) * 1e9:.0f} ns")
    for discount in (0.9, 0.99, 0.999, 0.9999, 1 - 1e-10):
        tiles = {"smooth": partial(smooth_tile, discount, 3.0, 3.0)}
        if discount <= 0.9999:
            tiles["first lattice"] = partial(lattice_tile, discount, 1.0, 1.0)
            tiles["later lattice"] = partial(lattice_tile, discount, 65.0, 129.0)
        times = (f"{name} {seconds(tile, 2) * 1e3:.1f} ms" for name, tile in tiles.items())
        print(f"A cold tile at {discount}: {', '.join(times)}")


def main() -> None:
    baseline = compare_single(0.99)
    compare_single(0.999)
    print(f"One index at 0.9999: {seconds(partial(bernoulli_index, 1, 1, 0.9999)) * 1e3:.0f} ms")
    compare_table(baseline)
    time_tiles()


if __name__ == "__main__":
    main()
