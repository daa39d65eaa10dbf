"""The part of the Gittins policy that knows about yes-or-no outcomes."""

from allocation.compiled import kernel
from allocation.indices.bernoulli_tiles import bernoulli_lookup, bernoulli_rough
from allocation.indices.tiles import Tiles
from allocation.records import BLOCKS, EXPONENTIAL, Arm, Trial


@kernel
def binary_index(trial: Trial, arm: Arm, awaited: float, discount: float, tiles: Tiles) -> float:
    """An arm's index, or NaN for want of a tile.

    Awaited outcomes count as if they had come in at the arm's mean. That leaves the mean as it is
    and shrinks the bonus, which spreads a batch.
    """
    if awaited == 0.0:
        return _index(trial, arm.alpha, arm.beta, discount, tiles)
    growth = 1.0 + awaited / (arm.alpha + arm.beta)
    return bernoulli_rough(tiles, arm.alpha * growth, arm.beta * growth, discount)


@kernel
def _index(trial: Trial, alpha: float, beta: float, discount: float, tiles: Tiles) -> float:
    # Faded counts never repeat, so each would need a lattice tile of its own.
    if trial.recall == BLOCKS or trial.recall == EXPONENTIAL:
        return bernoulli_rough(tiles, alpha, beta, discount)
    return bernoulli_lookup(tiles, alpha, beta, discount)


@kernel
def touch_binary_tiles(trial: Trial, arm: Arm, steps: int, discount: float, tiles: Tiles) -> None:
    """Look up the states that the arm may be in after about `steps` more allocations."""
    for awaited in (0, 1, arm.pending + steps):
        binary_index(trial, arm, float(awaited), discount, tiles)
    for wins, losses in ((steps, 0), (0, steps), (steps, steps)):
        _index(trial, arm.alpha + wins, arm.beta + losses, discount, tiles)
        bernoulli_rough(tiles, arm.alpha + wins, arm.beta + losses, discount)
