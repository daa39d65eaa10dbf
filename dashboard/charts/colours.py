"""An arm's colour and dashes follow from its number, so it keeps them in every chart."""

_COLOURS = 7  # --series-0 and so on, in charts.css
_DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3], [4, 7]]


def colour_of(number: int) -> int:
    return number % _COLOURS


def dashes_of(number: int) -> list[int]:
    return _DASHES[number // _COLOURS % len(_DASHES)]
