"""Kernels on the path of every lookup, compiled without reference counting."""

from typing import Any, cast

from allocation.compiled import Function, kernel


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no array, and calls none that does. Numba refuses it otherwise.

    Each call of a plain kernel counts references to its arrays, atomically. Through the layers of
    an index lookup that takes longer than the lookup.
    """
    compiled = kernel(function)
    cast(Any, compiled).targetoptions["_nrt"] = False
    return compiled
