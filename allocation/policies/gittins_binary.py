"""The part of the Gittins policy that knows about yes-or-no outcomes."""

import math
from typing import TYPE_CHECKING

from allocation.compiled import lean_kernel
from allocation.indices.bernoulli_tiles import bernoulli_lookup, bernoulli_rough
from allocation.indices.tiles import Tiles
from allocation.records import BLOCKS, EXPONENTIAL, WALK

if TYPE_CHECKING:
    from allocation.design import Design

MOST_FRACTIONS = 256


def is_rough(design: "Design") -> bool:
    """Whether to do without lattice tiles, because hardly two states would share one.

    That is so when counts fade, or when hundreds of arms have fractional priors of their own.
    """
    priors = ((arm.prior.alpha, arm.prior.beta) for arm in design.arms if arm.prior)
    fractions = {(alpha % 1, beta % 1) for alpha, beta in priors if alpha and beta}
    fades = design.policy.recall(design).recall in (BLOCKS, EXPONENTIAL, WALK)
    return fades or len(fractions) > MOST_FRACTIONS


@lean_kernel
def binary_index(
    alpha: float, beta: float, awaited: float, discount: float, rough: bool, tiles: Tiles
) -> float:
    """The index of Beta(alpha, beta), or NaN for want of a tile.

    Awaited outcomes count as if they had come in at the arm's mean. That leaves the mean as it is
    and shrinks the bonus, which spreads a batch.
    """
    if awaited == 0.0 and not rough:
        return bernoulli_lookup(tiles, alpha, beta, discount)
    n = alpha + beta
    return bernoulli_rough(
        tiles, alpha + awaited * (alpha / n), beta + awaited * (beta / n), discount
    )


@lean_kernel
def touch_binary_tiles(
    alpha: float, beta: float, steps: int, discount: float, rough: bool, tiles: Tiles
) -> None:
    """Look up the states to which about `steps` more outcomes may lead."""
    n = alpha + beta
    expected = steps * alpha / n
    spread = 2 * math.sqrt(expected * beta / n * (n + steps) / (n + 1))  # two sd of the wins
    for wins in (max(math.floor(expected - spread), 0), min(math.ceil(expected + spread), steps)):
        if not rough:
            bernoulli_lookup(tiles, alpha + wins, beta + (steps - wins), discount)
        bernoulli_rough(tiles, alpha + wins, beta + (steps - wins), discount)
