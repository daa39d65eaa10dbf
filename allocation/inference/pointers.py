"""Compiling a loop once for every policy."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba


def taking_rules(loop: Any, tiles: Any, mind: Any, *more: Any) -> Callable[..., int]:
    """`loop(plan, choose, tiles, mind, *more)`, with the policy's rules passed as pointers.

    One copy on disk then serves every policy. Left to itself, Numba would compile the loop again
    for each policy in each process.
    """
    return _compiled(loop, tuple(map(numba.typeof, (tiles, mind, *more))))


@cache
def _compiled(loop: Any, types: tuple[Any, ...]) -> Callable[..., int]:
    tiles, (trials, arms, _, constants, *_) = types[:2]
    rule = numba.types.FunctionType(numba.int64(trials.dtype, arms, constants, tiles, numba.int64))
    entry: Callable[..., int] = loop.compile((rule, rule, *types))
    return entry
