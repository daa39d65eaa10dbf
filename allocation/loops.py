"""What the compiled loops, the simulator's and the replay's, need to run any policy quickly."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar, cast

import numba
from numba.extending import intrinsic
from numpy.typing import NDArray

from allocation.records import Arms, Floats

Array = TypeVar("Array")


class Mind(NamedTuple):
    """What the server knows: the arrays of a `State`."""

    trials: NDArray[Any]
    arms: Arms
    memory: Floats
    constants: Floats


def taking_rules(loop: Any, tiles: Any, mind: Mind, *more: Any) -> Callable[..., int]:
    """`loop(plan, choose, tiles, mind, *more)`, with the policy's rules passed as pointers.

    One copy on disk then serves every policy. Left to itself, Numba would compile the loop again
    for each policy in each process.
    """
    return _compiled(loop, tuple(map(numba.typeof, (tiles, mind, *more))))


@cache
def _compiled(loop: Any, types: tuple[Any, ...]) -> Callable[..., int]:
    tiles, (trials, arms, _, constants) = types[:2]
    rule = numba.types.FunctionType(numba.int64(trials.dtype, arms, constants, tiles, numba.int64))
    entry: Callable[..., int] = loop.compile((rule, rule, *types))
    return entry


def _borrowed(typing: Any, array: Any) -> tuple[Any, Callable[..., Any]]:
    """The same array with no owner. Sound only while the caller's caller holds the original.

    Numba counts references atomically at most calls, dozens of times in one decision, and skips
    that for an array that has no owner.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return array(array), build


borrowed = cast(Callable[[Array], Array], intrinsic(_borrowed))
