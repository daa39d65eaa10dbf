"""The next members, as a function of the scores so far and a secret."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from allocation.combinations.codes import codes_of
from allocation.combinations.guided import guided, unseen
from allocation.combinations.operators import new_dice, offspring, scatter
from allocation.combinations.policy import Genetic
from allocation.combinations.search import TooTangled
from allocation.combinations.space import Genes, Space
from allocation.records import Floats, Ints

Tried = Callable[[Sequence[str]], Collection[str]]  # which of these codes have been handed out

CLASSIC_MUTATION = 0.05
_ATTEMPTS = 8


class Evidence(NamedTuple):
    """Scored members, oldest first, and those that await a score."""

    members: Genes
    scores: Floats
    generations: Ints
    waiting: Genes
    minimize: bool = False


def breed(
    space: Space,
    policy: Genetic,
    evidence: Evidence,
    count: int,
    secret: bytes,
    tried: Tried,
    start: Sequence[Sequence[int]] = (),
) -> Genes:
    """`count` members, led by `start`. Without repeats there are fewer once none is left."""
    dice, brood = new_dice(secret), _Brood(space, count, None if policy.repeats else tried)
    brood.add(np.array(start, np.int16).reshape(-1, len(space.names)))
    scores = evidence.scores
    if policy.method == "classic" and len(scores):
        rows = _last_generations(evidence.generations, policy.population)
        parents, weights = evidence.members[rows], fitness(scores[rows], evidence.minimize)
        mutation = CLASSIC_MUTATION if policy.mutation is None else policy.mutation
        rates = policy.crossover, policy.crossing == "one_point", mutation
        brood.fill(lambda: offspring(dice, space.rules, parents, weights, count, *rates))
    elif brood.lacks and len(scores) and scores.min() < scores.max():
        scored = evidence.members, -scores if evidence.minimize else scores
        brood.add(guided(dice, space, policy, scored, evidence.waiting, brood.lacks, brood.usable))
    brood.fill(lambda: scatter(dice, space.rules, count, policy.method == "guided"))
    # Chance has stopped finding new ones, so few are left, and a walk soon passes the rest.
    rest = space.walk()
    with suppress(TooTangled):
        while brood.lacks and (some := list(islice(rest, 500))):
            brood.add(np.array(some, np.int16))
    return brood.members


@cache
def warm_up() -> None:
    """Compile every kernel now, so that the request for a second generation need not."""
    members, numbers = np.eye(2, dtype=np.int16), np.arange(2)
    evidence = Evidence(members, numbers.astype(float), numbers, members)
    breed(Space({"a": [0, 1], "b": [0, 1]}), Genetic(), evidence, 2, b"", lambda codes: ())


def fitness(scores: Floats, minimize: bool) -> Floats:
    """The scores themselves or, where that cannot be, each one's lead over the worst.

    If that leaves nothing to go by, all are equally fit.
    """
    lead = scores.max() - scores if minimize else scores - min(scores.min(), 0)
    return lead if lead.any() else np.ones(len(scores))


def _last_generations(generations: Ints, population: int) -> Ints:
    """The rows of the last generation, and of earlier ones while that is under half of one.

    A recorded combination, whose generation is 0, goes with the members that came before it.
    """
    generations = np.maximum.accumulate(generations)
    oldest = generations[-min((population + 1) // 2, len(generations))]
    return np.flatnonzero(generations >= oldest)


class _Brood:
    """The members so far. With `tried`, it takes each combination once, and only new ones."""

    def __init__(self, space: Space, count: int, tried: Tried | None) -> None:
        self.members: Genes = np.empty((0, len(space.names)), np.int16)
        self._count, self._tried = count, tried

    @property
    def lacks(self) -> int:
        return self._count - len(self.members)

    def usable(self, members: Genes) -> Genes:
        if self._tried is None:
            return members
        members = unseen(members, {genes.tobytes() for genes in self.members})
        codes = codes_of(members)
        tried = self._tried(codes)
        return members[[row for row, code in enumerate(codes) if code not in tried]]

    def add(self, members: Genes) -> None:
        self.members = np.concatenate([self.members, self.usable(members)[: self.lacks]])

    def fill(self, make: Callable[[], Genes]) -> None:
        for _ in range(_ATTEMPTS):
            if self.lacks:
                self.add(make())
