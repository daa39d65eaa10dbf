"""How far the Bernoulli indices that decide lie from the exact ones, over random states."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from allocation import bernoulli_finite_index, bernoulli_index, bernoulli_table
from allocation.indices.bernoulli_search import climb
from allocation.indices.bernoulli_tiles import bernoulli_lookup, bernoulli_rough, leaping_problem
from allocation.indices.cache import IndexCache
from allocation.indices.ladder import LADDER, ladder_height, snap_discount

Index = Callable[[float, float, float], float]
State = tuple[float, float]


def from_tiles(lookup: Callable[..., float]) -> Index:
    cache = IndexCache()

    def index(alpha: float, beta: float, discount: float) -> float:
        while math.isnan(found := lookup(cache.tiles, alpha, beta, discount)):
            cache.fill()
        return found

    return index


def random_states(count: int) -> Iterator[State]:
    """Mostly under 10,000 outcomes, where errors are largest, and some up to 1e9.

    Even chances have the sharpest kinks, and rare outcomes the smallest sd, so both are favoured.
    """
    random = np.random.default_rng(count)
    for number in range(count):
        n = 10 ** random.uniform(*[(0, 3), (2.7, 3), (2.7, 4), (3, 9)][number % 4])
        rare = 10 ** random.uniform(-5, -1)
        share = random.choice([random.uniform(), random.normal(0.49, 0.02), rare, 1 - rare])
        prior = random.choice([1.0, 1.0, 0.5, 10 ** random.uniform(-3, 0.5)])
        yield prior + round(n * share), prior + round(n * (1 - share))


def report(label: str, index: Index, exact: Index, discount: float, count: int) -> None:
    worst = relative = 0.0
    for alpha, beta in random_states(count):
        error = abs(index(alpha, beta, discount) - exact(alpha, beta, discount))
        sd = math.sqrt(alpha * beta / (alpha + beta + 1)) / (alpha + beta)
        worst, relative = max(worst, error), max(relative, error / sd)
    print(f"{label}, {count} states: at most {worst:.1e}, and {relative:.2%} of the sd", flush=True)


def finely(alpha: float, beta: float, discount: float) -> float:
    """Where no exact index is in reach: leaps eight times shorter than a tile's, a wider band."""
    problem = leaping_problem(alpha, beta, discount, 1 / 192)._replace(deviations=9.0)
    return climb(problem, alpha / (alpha + beta), 1e-5)


def report_deadlines(index: Index) -> None:
    for remaining in (2, 10, 100, 1000):
        report(
            f"{remaining} left, against the finite-horizon index",
            index,
            lambda alpha, beta, _, left=remaining: bernoulli_finite_index(alpha, beta, left),  # type: ignore[misc]
            snap_discount(float(remaining)),
            100,
        )


def report_between_rungs(index: Index) -> None:
    def blended(alpha: float, beta: float, discount: float) -> float:
        height = ladder_height(1 / (1 - discount))
        below, above = (index(alpha, beta, LADDER[int(height) + up]) for up in (0, 1))
        return below + height % 1 * (above - below)

    for discount in (0.15, 0.4, 0.895, 0.9907):  # each midway between two rungs
        report(f"Between rungs at {discount}", blended, bernoulli_index, discount, 250)


def report_table() -> None:
    table, random = bernoulli_table(1000, 1000, 0.99, total=1000), np.random.default_rng(0)
    cells = random.permutation(np.argwhere(np.isfinite(table)))[:5000].tolist()
    worst = max(abs(table[w, f] - bernoulli_index(1 + w, 1 + f, 0.99)) for w, f in cells)
    print(f"The table up to 1,000 outcomes at 0.99, {len(cells)} states: at most {worst:.1e}")


def main() -> None:
    lookup, rough = from_tiles(bernoulli_lookup), from_tiles(bernoulli_rough)
    for discount, count in ((0.5, 2000), (0.9, 2000), (0.99, 2000), (0.999, 1000), (0.9999, 400)):
        report(f"Discount {discount}", lookup, bernoulli_index, discount, count)
    for discount in (0.9, 0.99, 0.999):
        report(f"Smooth tiles alone at {discount}", rough, bernoulli_index, discount, 1000)
    for power in (5, 7, 10):
        report(f"Discount 1 − 1e-{power}", lookup, finely, 1 - 10.0**-power, 200)
    report_deadlines(lookup)
    report_between_rungs(lookup)
    report_table()


if __name__ == "__main__":
    main()
