"""The default method: breed many candidates, and keep those that the model rates most promising."""

import math
from collections.abc import Callable

import numpy as np

from allocation.combinations.algebra import times
from allocation.combinations.model import Model, pool
from allocation.combinations.operators import Dice, offspring, repair, scatter
from allocation.combinations.policy import Genetic
from allocation.combinations.similarity import activities_of
from allocation.combinations.space import Genes, Space
from allocation.records import Floats, Ints

_BEST, _MODELLED = 96, 256  # combinations that the model sees: the best, then the newest
_LITTER = 400  # candidates bred in a round
_ROUNDS = 6
_SHORTLIST = 500
_SPREAD_OVER = 64  # members that are chosen in the light of one another
_OPTIMISM = 1.5  # standard deviations
_BOREDOM = 0.05  # standard units off a candidate for each place that it already has


def guided(
    dice: Dice,
    space: Space,
    policy: Genetic,
    scored: tuple[Genes, Floats],
    waiting: Genes,
    count: int,
    usable: Callable[[Genes], Genes],
) -> Genes:
    """Up to `count` members. Higher scores are better; `usable` drops what may not be given."""
    model = Model(space, *_most_telling(*scored), activities_of(space))
    candidates = usable(_candidates(dice, model, policy, count))[: _SHORTLIST + count]
    if not len(candidates):
        return candidates
    count = count if policy.repeats else min(count, len(candidates))
    cost = _BOREDOM if policy.repeats else np.inf
    few = min(count, _SPREAD_OVER)
    chosen = _spread(model, waiting[-_SPREAD_OVER:], candidates[: _SHORTLIST + few], few, cost)
    if count > few:
        chosen = _top_up(model.means(model.links(candidates)), chosen, count, cost)
    return candidates[chosen]


def _most_telling(members: Genes, scores: Floats) -> tuple[Genes, Floats]:
    distinct, means, _, _ = pool(members[::-1], scores[::-1])
    wanted = dict.fromkeys([*_ranked(means)[:_BEST].tolist(), *range(len(distinct))])
    kept = {distinct[at].tobytes() for at in list(wanted)[:_MODELLED]}
    rows = [genes.tobytes() in kept for genes in members]
    return members[rows], scores[rows]


def _candidates(dice: Dice, model: Model, policy: Genetic, count: int) -> Genes:
    """Distinct candidates, best first: a short genetic run of its own, scored by the model."""
    rules, tried = model.space.rules, model.members.copy()
    free = sum(len(levels) > 1 for levels in model.space.allowed)
    mutation = 1 / max(free, 2) if policy.mutation is None else policy.mutation
    breeding = policy.crossover, policy.crossing == "one_point", mutation
    repair(dice, rules, tried)
    litter = np.concatenate([tried, scatter(dice, rules, _LITTER // 2, True)])
    members, means, seen = tried[:0], np.zeros(0), set[bytes]()
    for remaining in range(_ROUNDS, -1, -1):
        new = unseen(litter, seen)
        members = np.concatenate([members, new])
        means = np.concatenate([means, model.means(model.links(new))])
        if remaining:
            parents = members[_ranked(means)[:60]]
            fitness = np.arange(len(parents), 0.0, -1)
            litter = offspring(dice, rules, parents, fitness, max(_LITTER, count // 2), *breeding)
    return members[_ranked(means)]


def _spread(model: Model, waiting: Genes, candidates: Genes, count: int, cost: float) -> list[int]:
    """Take the highest mean + optimism × sd, again and again. Being taken costs a candidate.

    A member that is chosen or awaits its score counts as observed at its mean. That shrinks the
    sd of all that resemble it, and so spreads the generation.
    """
    members = np.concatenate([waiting, candidates])
    links, panel = model.links(members), model.panel(members)
    means, variances = model.means(links), model.variances(members, links)
    means[: len(waiting)] = -np.inf
    explained = np.zeros((len(members), len(waiting) + count))
    chosen = []
    for step in range(len(waiting) + count):
        at = step
        if step >= len(waiting):
            at = int(np.argmax(means + _OPTIMISM * np.sqrt(np.maximum(variances, 0))))
            means[at] -= cost
            chosen.append(at - len(waiting))
        shared = model.prior(members[at : at + 1], panel)[0]
        shared -= times(links, times(model.precision, links[at]))
        shared -= times(explained, explained[at])
        explained[:, step] = shared / math.sqrt(max(variances[at], 0) + model.noise)
        variances -= explained[:, step] * explained[:, step]
    return chosen


def _top_up(means: Floats, first: list[int], count: int, cost: float) -> list[int]:
    """The rest of a large generation goes by means alone: spreading costs its size squared."""
    chosen = list(first)
    for step in range(count):
        if step == len(chosen):
            chosen.append(int(np.argmax(means)))
        means[chosen[step]] -= cost
    return chosen


def unseen(members: Genes, seen: set[bytes]) -> Genes:
    """Those that are not in `seen`, once each. They are added to it."""
    rows = []
    for row, key in enumerate(map(np.ndarray.tobytes, members)):
        if key not in seen:
            seen.add(key)
            rows.append(row)
    return members[rows]


def _ranked(values: Floats) -> Ints:
    # Stable, since NumPy's default sort orders ties by the processor's instruction set.
    return np.argsort(-values, kind="stable")
