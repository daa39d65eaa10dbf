"""The mathematics of adaptive allocation: indices, policies, simulation and inference."""

from allocation.indices.bernoulli import (
    bernoulli_bounds,
    bernoulli_finite_index,
    bernoulli_index,
    bernoulli_table,
)
from allocation.indices.normal import (
    normal_finite_index,
    normal_index,
    normal_unknown_variance_index,
)
from allocation.indices.staged import staged_indices

__all__ = [
    "bernoulli_bounds",
    "bernoulli_finite_index",
    "bernoulli_index",
    "bernoulli_table",
    "normal_finite_index",
    "normal_index",
    "normal_unknown_variance_index",
    "staged_indices",
]
