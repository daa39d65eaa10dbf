"""Arrays that compiled code can pass around without counting references."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.extending import intrinsic

Array = TypeVar("Array")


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
