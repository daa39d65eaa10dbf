"""The part of the Gittins policy that knows about numeric outcomes."""

import math

from allocation.beliefs import Belief, Pool, numeric_belief
from allocation.indices.lean import lean_kernel
from allocation.indices.normal_tiles import normal_lookup
from allocation.indices.tiles import Tiles
from allocation.records import Arm, Trial


@lean_kernel
def numeric_index(
    trial: Trial, arm: Arm, pool: Pool, awaited: float, discount: float, exact: bool, tiles: Tiles
) -> float:
    """An arm's index, or NaN for want of a tile. Awaited outcomes count towards n.

    Only an `exact` index prices what is still to be learned of the variance. That takes several
    times as many tiles, and lowers no measured regret.
    """
    belief: Belief = numeric_belief(trial, arm, pool)
    dof = belief.dof if exact else math.inf
    return belief.mean + belief.sd * normal_lookup(tiles, belief.n + awaited, dof, discount)
