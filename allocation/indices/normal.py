"""The index of an arm with normal outcomes, at mean 0 and sd 1: any other is mean + sd × this."""

import math

from allocation.indices.normal_solver import solve

_COARSENESS = 0.125
MAX_DISCOUNT = 1 - 1e-12
MAX_REMAINING = 10**12


def normal_index(n: float, discount: float) -> float:
    """The Gittins index of an arm with mean 0 and known sd 1 after `n` observations.

    A normal prior counts as (sd / prior sd)² observations, so `n` need not be whole.
    """
    return normal_unknown_variance_index(n, discount, math.inf)


def normal_unknown_variance_index(n: float, discount: float, dof: float | None = None) -> float:
    """The Gittins index of an arm with mean 0 and estimated sd 1 after `n` observations.

    `dof` is the degrees of freedom of that estimate. It defaults to n − 1: a flat prior, and the
    sample sd with that divisor. Up to 1 the next outcome has no mean, and the index is infinite.
    """
    if not 0 <= discount <= MAX_DISCOUNT:
        raise ValueError(f"The discount must be from 0 to 1 − 1e-12, not {discount}.")
    return _index(n, max(n - 1, 0) if dof is None else dof, discount, math.inf)


def normal_finite_index(n: float, remaining: int, dof: float = math.inf) -> float:
    """The undiscounted index with `remaining` pulls left, this one included.

    The sd is known to be 1, unless `dof` gives the degrees of freedom of that estimate.
    """
    if not 1 <= remaining <= MAX_REMAINING or remaining % 1:
        raise ValueError(
            f"The pulls remaining must be a whole number from 1 to 1e12, not {remaining}."
        )
    return _index(n, dof, 1.0, remaining)


def _index(n: float, dof: float, discount: float, remaining: float) -> float:
    if not 0 < n < math.inf:
        raise ValueError(f"n must be a finite number of observations above 0, not {n}.")
    if not dof >= 0:
        raise ValueError(f"The degrees of freedom must be at least 0, not {dof}.")
    return solve(float(n), float(dof), float(discount), float(remaining), _COARSENESS)
