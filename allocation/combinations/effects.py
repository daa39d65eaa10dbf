"""The effects of levels and of pairs of levels, from a model of the scores.

An effect is how far a level moves the score from the average over all levels, with the other
factors spread evenly over theirs. A pair's is what is left beyond its two levels' own. They are
posterior means and standard deviations, given the variances that the model has fitted.
"""

from typing import NamedTuple

import numpy as np

from allocation.combinations.factors import Combination
from allocation.combinations.model import Model
from allocation.combinations.search import Gene
from allocation.combinations.similarity import LEVELS, PAIRS
from allocation.combinations.space import Genes, Space
from allocation.records import Floats

_FEWEST_SCORES = 3


class Effect(NamedTuple):
    """On the score's own scale. None until the scores differ."""

    levels: Combination
    tries: int
    mean: float | None  # of the scores of the combinations that contain it
    effect: float | None
    sd: float | None


class Effects(NamedTuple):
    levels: list[Effect]
    pairs: list[Effect]  # the strongest first


def effects(space: Space, members: Genes, scores: Floats, pairs: int = 20) -> Effects:
    genes = space.every_gene()

    def describe(pattern: list[Gene], estimate: tuple[float, float] | None) -> Effect:
        found = scores[np.all([members[:, f] == level for f, level in pattern], axis=0)]
        named = {space.names[f]: space.levels[f][level] for f, level in pattern}
        mean = float(found.mean()) if len(found) else None
        return Effect(named, len(found), mean, *(estimate or (None, None)))

    if len(scores) < _FEWEST_SCORES or scores.min() == scores.max():
        return Effects([describe([gene], None) for gene in genes], [])
    fit = _Fit(Model(space, members, scores, 0))
    return Effects(
        [describe([gene], fit.estimate([gene])) for gene in genes],
        [describe(pair, fit.estimate(pair)) for pair in fit.strongest(pairs)],
    )


class _Fit:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.chances = np.array([1 / len(levels) for levels in model.space.levels])
        spread = 1 - self.chances
        totals = spread.sum(), (spread.sum() ** 2 - np.square(spread).sum()) / 2
        # The prior variance of one level's effect, and of one pair's, before they are centred.
        self.scales = [
            model.weights[way] / (total or 1)
            for way, total in zip((LEVELS, PAIRS), totals, strict=True)
        ]

    def estimate(self, pattern: list[Gene]) -> tuple[float, float]:
        model, scale = self.model, self.scales[len(pattern) - 1]
        contrasts = [(model.members[:, f] == level) - self.chances[f] for f, level in pattern]
        link = scale * np.prod(contrasts, axis=0)
        prior = scale * np.prod([1 - self.chances[f] for f, _ in pattern])
        variance = max(prior - link @ model.precision @ link, 0)
        return float(link @ model.pull * model.unit), float(np.sqrt(variance) * model.unit)

    def strongest(self, count: int) -> list[list[Gene]]:
        """Among levels that have been tried, a factor at a time, so that no table holds all."""
        members, found = self.model.members, []
        tried = [np.unique(column) for column in members.T]
        genes = [(f, level) for f, levels in enumerate(tried) for level in levels.tolist()]
        contrasts = np.array(
            [(members[:, f] == level) - self.chances[f] for f, level in genes], np.float32
        )
        pull, end = self.model.pull.astype(np.float32), 0
        for levels in tried[:-1]:
            start, end = end, end + len(levels)
            sizes = np.abs((contrasts[start:end] * pull) @ contrasts[end:].T)
            for at in np.argpartition(-sizes, min(count, sizes.size) - 1, axis=None)[:count]:
                row, column = divmod(int(at), sizes.shape[1])
                found.append((-sizes[row, column], [genes[start + row], genes[end + column]]))
        return [pair for size, pair in sorted(found)[:count] if size]
