"""The normal index's errors and costs: `python -m benchmarks.normal`.

Errors are against the same solver with its steps made finer still, on seeded random states.
"""

import math
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np

from allocation.compiled import kernel
from allocation.indices.cache import IndexCache, compute_tile
from allocation.indices.normal import normal_index, normal_unknown_variance_index
from allocation.indices.normal_solver import solve
from allocation.indices.normal_tiles import normal_lookup
from allocation.indices.tiles import Tiles

STATES = 100
# The degrees of freedom that go with n, given a number drawn evenly from 0..1.
CASES: dict[str, Callable[[float, float], float]] = {
    "known sd": lambda n, draw: math.inf,
    "dof = n + 1 to n + 100": lambda n, draw: n + 100**draw,
    "dof from 1.1 to 1,100, whatever n": lambda n, draw: 1.1 * 1000**draw,
}


def look_up(cache: IndexCache, n: float, dof: float, discount: float) -> float:
    while math.isnan(index := normal_lookup(cache.tiles, n, dof, discount)):
        cache.fill()
    return index


def errors(freedom: Callable[[float, float], float]) -> str:
    cache, rows = IndexCache(), []
    for size, horizon, draw in np.random.default_rng(1).random((STATES, 3)).tolist():
        n, discount = 10 ** (11 * size - 2), 1 - 0.5 * 10 ** (-9.7 * horizon)
        dof = freedom(n, draw)
        exact = solve(n, dof, discount, math.inf, 0.06)
        solved = abs(normal_unknown_variance_index(n, discount, dof) - exact)
        tiled = abs(look_up(cache, n, dof, discount) - exact)
        rows.append((solved / exact, tiled / exact))
    (solved, tiled), (_, typical) = np.max(rows, axis=0), np.median(rows, axis=0)
    return f"function at most {solved:.4%}; tiles at most {tiled:.3%}, median {typical:.3%}"


@kernel
def _many_lookups(tiles: Tiles, dof: float, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += normal_lookup(tiles, 2 + i / count, dof, 0.999)
    return total


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=4))


def main() -> None:
    for name, freedom in CASES.items():
        print(f"{name}: {errors(freedom)}")
    baseline, cache = seconds(partial(normal_index, 2.5, 0.999)), IndexCache()
    print(f"one normal_index at 0.999: {baseline * 1e3:.1f} ms")
    for model, dof in (("normal-1", math.inf), ("student-1", 20.0)):
        look_up(cache, 2.0, dof, 0.999)
        tile = seconds(partial(compute_tile, f"{model}:0.999:0.0:0.0"))
        lookup = seconds(partial(_many_lookups, cache.tiles, dof, 10**6)) / 10**6
        print(f"{model}: a cold tile {tile * 1e3:.1f} ms ({tile / baseline:.1f}× that),", end=" ")
        print(f"a lookup {lookup * 1e9:.0f} ns ({baseline / lookup:,.0f}× the speed)")


if __name__ == "__main__":
    main()
