"""The best that a made-up landscape offers, as far as a search that sees its truth can find."""

import numpy as np

from allocation.combinations.landscapes import Means
from allocation.combinations.operators import new_dice, offspring, scatter
from allocation.combinations.space import Genes, Space

_PARENTS, _LITTER, _ROUNDS = 30, 300, 40


def summit(space: Space, worth: Means, known: Genes) -> float:
    """At least the worth of the best of `known`. Only a lower bound: no space is ever listed."""
    dice, rules = new_dice(b"summit"), space.rules
    members = np.concatenate([known, scatter(dice, rules, 10 * _LITTER, True)])
    mutation = 1 / max(len(space.names), 2)
    for _ in range(_ROUNDS):
        parents = members[np.argsort(-worth(members))[:_PARENTS]]
        children = offspring(dice, rules, parents, np.ones(_PARENTS), _LITTER, 0.7, False, mutation)
        members = np.concatenate([parents, children])
    return float(worth(members).max())
