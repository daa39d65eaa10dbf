"""What each combination is truly worth, for simulations: made up, or read from a table."""

from collections import defaultdict
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from allocation.combinations.codes import codes_of
from allocation.combinations.space import Genes, Space
from allocation.records import Floats

Means = Callable[[Genes], Floats]

_PAIRS_A_FACTOR = 3
_MOST_IN_A_PAIR = 100_000


class Landscape(NamedTuple):
    means: Means
    draw: Callable[[Genes, Generator], Floats]
    every_mean: Floats | None = None  # of the allowed rows of a table; a made-up one is not listed


def made_up(space: Space, noise: float | None, random: Generator) -> Landscape:
    """Random combinations have mean about 0 and sd about 1, before normal noise of that sd.

    With `noise` None, that is the log odds of a binary outcome.
    """
    parts = _day(space, random) if space.is_schedule else _effects(space, random)
    sample = random.integers(
        [*map(len, space.levels)], size=(500, len(space.names)), dtype=np.int16
    )
    sizes = [float(part(sample).std()) or 1.0 for part in parts]

    def total(members: Genes) -> Floats:
        return np.asarray(sum(p(members) / size for p, size in zip(parts, sizes, strict=True)))

    centre, unit = float(total(sample).mean()), float(total(sample).std()) or 1.0

    def means(members: Genes) -> Floats:
        standard = (total(members) - centre) / unit
        return (1 + np.tanh(standard / 2)) / 2 if noise is None else standard

    if noise is None:
        return Landscape(means, lambda members, at: at.binomial(1, means(members)).astype(float))
    return Landscape(means, lambda members, at: at.normal(means(members), noise))


def from_rows(space: Space, members: Genes, scores: Floats) -> Landscape:
    """Each score is drawn from that combination's rows. It must have some."""
    rows = defaultdict(list)
    for code, score in zip(codes_of(members), scores.tolist(), strict=True):
        rows[code].append(score)

    def of(members: Genes) -> list[list[float]]:
        codes = codes_of(members)
        for genes, code in zip(members.tolist(), codes, strict=True):
            if code not in rows:
                named = ", ".join(f"{name} {level}" for name, level in space.show(genes).items())
                raise ValueError(f"The data has no row for {named}. Add one, or forbid it.")
        return [rows[code] for code in codes]

    def means(members: Genes) -> Floats:
        return np.array([sum(each) / len(each) for each in of(members)])

    def draw(members: Genes, random: Generator) -> Floats:
        return np.array([each[random.integers(len(each))] for each in of(members)])

    distinct = np.unique(members, axis=0)
    allowed = [space.objection(genes) is None for genes in distinct.tolist()]
    return Landscape(means, draw, means(distinct[allowed]))


def _effects(space: Space, random: Generator) -> list[Means]:
    """Half of the variance comes from single levels, and half from some pairs of factors."""
    sizes = [len(levels) for levels in space.levels]
    singles = [random.normal(size=size) * random.uniform(0.3, 1) for size in sizes]
    pairs = [
        (f, g)
        for f, g in combinations(range(len(sizes)), 2)
        if sizes[f] * sizes[g] <= _MOST_IN_A_PAIR
    ]
    chosen = [pairs[at] for at in random.permutation(len(pairs))[: _PAIRS_A_FACTOR * len(sizes)]]
    tables = {(f, g): random.normal(size=(sizes[f], sizes[g])) for f, g in chosen}

    def of_levels(members: Genes) -> Floats:
        return np.asarray(sum(each[members[:, f]] for f, each in enumerate(singles)))

    def of_pairs(members: Genes) -> Floats:
        effects = (table[members[:, f], members[:, g]] for (f, g), table in tables.items())
        return np.asarray(sum(effects, np.zeros(len(members))))

    return [of_levels, of_pairs]


def _day(space: Space, random: Generator) -> list[Means]:
    """In equal parts: what suits each slot, what follows what, and too much of one activity."""
    slots, activities = len(space.names), len(space.levels[0])
    suits = random.normal(size=(slots, activities))
    follows = random.normal(size=(activities, activities))
    enough = random.uniform(0.5, 1.5, activities) * slots / activities

    def of_slots(members: Genes) -> Floats:
        return np.asarray(suits[np.arange(slots), members].sum(axis=1))

    def of_neighbours(members: Genes) -> Floats:
        return np.asarray(follows[members[:, :-1], members[:, 1:]].sum(axis=1))

    def of_excess(members: Genes) -> Floats:
        cells = members + activities * np.arange(len(members))[:, None]
        amounts = np.bincount(cells.ravel(), minlength=activities * len(members))
        amounts = amounts.reshape(-1, activities)
        return np.asarray(-(np.maximum(amounts - enough, 0) ** 2).sum(axis=1))

    return [of_slots, of_neighbours, of_excess]
