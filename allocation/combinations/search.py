"""Walking through the combinations that keep the rules, one at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

Gene = tuple[int, int]  # a factor's number, and the number of one of its levels
Foes = Mapping[Gene, Sequence[Gene]]

_PATIENCE = 300_000


class TooTangled(Exception):
    """The search gave up. Satisfying forbidden pairs is as hard as colouring a graph."""


def walk(allowed: Sequence[Sequence[int]], foes: Foes) -> Iterator[list[int]]:
    """Each allowed combination once, depth first, never listing more than are asked for.

    It takes the factor with the fewest levels left, and of those the one in the most rules, so
    that a contradiction shows before unrelated factors have multiplied it.
    """
    bans: Counter[Gene] = Counter()
    left = [len(levels) for levels in allowed]
    ruled = Counter(factor for factor, _ in foes)
    genes, unset = [0] * len(allowed), set(range(len(allowed)))
    steps = 0

    def ban(gene: Gene, change: int) -> None:
        for foe in foes.get(gene, ()):
            left[foe[0]] += (bans[foe] + change == 0) - (bans[foe] == 0)
            bans[foe] += change

    def extend() -> Iterator[list[int]]:
        nonlocal steps
        if not unset:
            steps = 0
            yield list(genes)
            return
        factor = min(unset, key=lambda each: (not ruled[each], left[each], -ruled[each], each))
        unset.remove(factor)
        for level in allowed[factor]:
            if not bans[factor, level]:
                steps += 1 + (len(unset) + len(foes.get((factor, level), ()))) // 4
                if steps > _PATIENCE:
                    raise TooTangled
                genes[factor] = level
                ban((factor, level), 1)
                yield from extend()
                ban((factor, level), -1)
        unset.add(factor)

    return extend()
