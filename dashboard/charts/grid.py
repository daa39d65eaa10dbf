"""Combinations as coloured cells. A level keeps its colour and its letters everywhere."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from allocation.combinations.codes import genes_of
from allocation.combinations.factors import level_text
from allocation.combinations.space import Space
from dashboard.charts.colours import colour_of, dashes_of

_MOST_IN_FULL = 8
_MOST_CELLS = 4_000


class Cell(NamedTuple):
    factor: str
    level: str
    letters: str
    style: str  # its classes in combinations.css


class Palette:
    """Colours come round again, so each cell also says its level in words or letters."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.compact = len(space.names) > _MOST_IN_FULL
        self.most_rows = max(10, min(50, _MOST_CELLS // len(space.names)))
        self._texts = [tuple(map(level_text, levels)) for levels in space.levels]

    def cell(self, factor: int, level: int) -> Cell:
        texts, style = self._texts[factor], f"series-{colour_of(level)}"
        style += " again" * bool(dashes_of(level))
        return Cell(self.space.names[factor], texts[level], _letters(texts)[level], style)

    def of_code(self, code: str) -> list[Cell]:
        return self._cells(enumerate(genes_of(code)))

    def of_levels(self, levels: Mapping[str, object]) -> list[Cell]:
        return self._cells(self.space.gene(name, level) for name, level in levels.items())

    def key(self) -> list[Cell]:
        """What the letters of a schedule stand for."""
        lettered = self.compact and self.space.is_schedule
        return self._cells((0, level) for level in range(len(self._texts[0]) * lettered))

    def _cells(self, genes: Iterable[tuple[int, int]]) -> list[Cell]:
        return [self.cell(*gene) for gene in genes]


@lru_cache(maxsize=1_000)
def _letters(texts: tuple[str, ...]) -> Sequence[str]:
    """The shortest start of each that no other has, which is also what a schema accepts."""
    found = list(texts)
    for length in (3, 2, 1):
        starts = Counter(text[:length].casefold() for text in texts)
        for at, text in enumerate(texts):
            if starts[text[:length].casefold()] == 1:
                found[at] = text[:length]
    return found
