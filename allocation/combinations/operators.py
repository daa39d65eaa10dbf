"""Drawing, selecting, crossing and mutating combinations, always within the rules."""

import hashlib
from typing import Any, TypeAlias

import numpy as np

from allocation.combinations.space import Genes, Rules
from allocation.compiled import kernel
from allocation.randomness import uniform
from allocation.records import Floats

Dice: TypeAlias = Any  # a record with the one field that `uniform` uses

_REPAIR_ROUNDS = 20


def new_dice(secret: bytes) -> Dice:
    word = hashlib.sha256(secret).digest()[:8]
    # Without a field of its own, Numba would take a trial's record for a subtype, and warn.
    return np.frombuffer(bytearray(word) * 2, [("random", "<u8"), ("unused", "<u8")])[0]


@kernel
def _below(dice: Dice, limit: int) -> int:
    return int(uniform(dice) * limit)


@kernel
def _clashes(rules: Rules, genes: Genes, factor: int, level: int) -> int:
    at, count = rules.levels_at[factor] + level, 0
    for foe in range(rules.foes_at[at], rules.foes_at[at + 1]):
        count += genes[rules.foes[foe, 0]] == rules.foes[foe, 1]
    return count


@kernel
def _place(rules: Rules, factor: int, level: int) -> int:
    """Where the level stands among its factor's choices, or -1 if it is not allowed."""
    first, end = rules.choices_at[factor], rules.choices_at[factor + 1]
    for at in range(min(first + level, end - 1), first - 1, -1):
        if rules.choices[at] == level:
            return int(at - first)
    return -1


@kernel
def _least_clashing(dice: Dice, rules: Rules, genes: Genes, factor: int) -> int:
    best, fewest = 0, np.inf
    for at in range(rules.choices_at[factor], rules.choices_at[factor + 1]):
        # The noise breaks ties, and now and then accepts one clash more, to leave a dead end.
        clashes = _clashes(rules, genes, factor, rules.choices[at]) + 1.3 * uniform(dice)
        if clashes < fewest:
            best, fewest = rules.choices[at], clashes
    return best


@kernel
def repair(dice: Dice, rules: Rules, members: Genes) -> None:
    """Redraw the genes that break a rule. A member that resists becomes the one before it."""
    factors = members.shape[1]
    for row in range(len(members)):
        genes, rounds, broken = members[row], 0, True
        while broken and rounds < _REPAIR_ROUNDS:
            broken, rounds, start = False, rounds + 1, _below(dice, factors)
            for step in range(factors):
                factor = (start + step) % factors
                level = genes[factor]
                if _place(rules, factor, level) < 0 or _clashes(rules, genes, factor, level):
                    genes[factor], broken = _least_clashing(dice, rules, genes, factor), True
        if broken:
            for factor in range(factors):
                genes[factor] = members[row - 1, factor] if row else rules.example[factor]


@kernel
def scatter(dice: Dice, rules: Rules, count: int, evenly: bool) -> Genes:
    """Random members. `evenly` deals each factor's levels like cards, so that all get a turn."""
    members = np.empty((count, len(rules.example)), np.int16)
    for factor in range(members.shape[1]):
        deck = rules.choices[rules.choices_at[factor] : rules.choices_at[factor + 1]].copy()
        for row in range(count):
            dealt = row % len(deck) if evenly else 0
            pick = dealt + _below(dice, len(deck) - dealt)
            deck[dealt], deck[pick] = deck[pick], deck[dealt]
            members[row, factor] = deck[dealt]
    repair(dice, rules, members)
    return members


@kernel
def _select(dice: Dice, running_total: Floats) -> int:
    target = uniform(dice) * running_total[-1]
    return min(int(np.searchsorted(running_total, target, side="right")), len(running_total) - 1)


@kernel
def _mutant(dice: Dice, rules: Rules, factor: int, level: int) -> int:
    """One of the factor's other levels, each as likely as the next."""
    first = rules.choices_at[factor]
    count = rules.choices_at[factor + 1] - first
    other = _place(rules, factor, level) + 1 + _below(dice, count - 1)
    return int(rules.choices[first + other % count])


@kernel
def offspring(
    dice: Dice,
    rules: Rules,
    parents: Genes,
    fitness: Floats,
    count: int,
    crossover: float,
    one_point: bool,
    mutation: float,
) -> Genes:
    """Children of parents drawn in proportion to their fitness, which must have a positive sum.

    With probability `crossover` a child has two parents: it takes each gene from either, or with
    `one_point` those before a random cut from one. Each gene then changes with `mutation`.
    """
    factors, running_total = parents.shape[1], np.cumsum(fitness)
    children = np.empty((count, factors), np.int16)
    for row in range(count):
        mother = _select(dice, running_total)
        father = _select(dice, running_total) if uniform(dice) < crossover else mother
        cut = 1 + _below(dice, factors - 1)
        for factor in range(factors):
            hers = factor < cut if one_point else uniform(dice) < 0.5
            level = parents[mother if hers else father, factor]
            mutates = uniform(dice) < mutation
            children[row, factor] = _mutant(dice, rules, factor, level) if mutates else level
    repair(dice, rules, children)
    return children
