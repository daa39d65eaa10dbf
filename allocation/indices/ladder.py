"""The fixed ladder that moving discounts snap to, so that trials and runs share their tiles."""

import numpy as np

from allocation.compiled import kernel

RUNGS_PER_DOUBLING = 2
# Discounts that look 1, √2, 2, … allocations ahead, up to a little over 1e10.
LADDER = 1 - 2.0 ** (-np.arange(68) / RUNGS_PER_DOUBLING)


@kernel
def ladder_height(lookahead: float) -> float:
    """Where the discount 1 − 1 / lookahead lies on the ladder, counted in rungs."""
    return float(min(RUNGS_PER_DOUBLING * np.log2(max(lookahead, 1.0)), len(LADDER) - 1.0))


@kernel
def snap_discount(lookahead: float) -> float:
    """The rung nearest to the discount 1 − 1 / lookahead."""
    return float(LADDER[int(ladder_height(lookahead) + 0.5)])
