"""The combinations that a design allows. A combination's genes are the numbers of its levels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from allocation.combinations.factors import (
    MOST_LEVELS,
    Combination,
    Level,
    Schedule,
    level_text,
)
from allocation.combinations.search import Gene, TooTangled, walk
from allocation.fields import refuse

Genes = NDArray[np.int16]  # one combination, or a row for each


class Rules(NamedTuple):
    """A space as kernels take it. Each `*_at` says where a part of the next array starts."""

    choices_at: NDArray[np.int64]  # by factor
    choices: Genes
    levels_at: NDArray[np.int64]  # by factor: where its levels start in `foes_at`
    foes_at: NDArray[np.int64]
    foes: Genes  # rows of factor and level
    example: Genes


class Space:
    """Raises `refuse(field, …)` for factors or rules that make no sense."""

    def __init__(
        self,
        factors: Mapping[str, Sequence[Level]] | Schedule,
        fixed: Combination | None = None,
        forbidden: Sequence[Combination] | None = None,
    ) -> None:
        self.is_schedule = isinstance(factors, Schedule)
        named = _slots(factors) if isinstance(factors, Schedule) else _checked(factors)
        self.names, self.levels = list(named), [list(levels) for levels in named.values()]
        self._factors = {name: number for number, name in enumerate(self.names)}
        self._levels = [{level_text(v): at for at, v in enumerate(each)} for each in self.levels]
        self.allowed = [list(range(len(levels))) for levels in self.levels]
        self.foes: dict[Gene, list[Gene]] = {}
        for factor, level in self._genes_in("fixed", fixed or {}):
            self.allowed[factor] = [level]
        self._forbid(forbidden or ())
        self.example = self._find_one()

    @property
    def factors(self) -> dict[str, list[Level]]:
        return dict(zip(self.names, self.levels, strict=True))

    @cached_property
    def rules(self) -> Rules:
        foes = [self.foes.get(gene, []) for gene in self.every_gene()]
        return Rules(
            _starts(self.allowed),
            np.array([level for levels in self.allowed for level in levels], np.int16),
            _starts(self.levels),
            _starts(foes),
            np.array([foe for each in foes for foe in each], np.int16).reshape(-1, 2),
            np.array(self.example, np.int16),
        )

    def every_gene(self) -> list[Gene]:
        return [(f, level) for f, levels in enumerate(self.levels) for level in range(len(levels))]

    def walk(self) -> Iterator[list[int]]:
        return walk(self.allowed, self.foes)

    def gene(self, name: str, level: object) -> Gene:
        """The numbers of a factor and a level, or a ValueError for people."""
        if name not in self._factors:
            raise ValueError(f'There is no factor "{name}".')
        factor = self._factors[name]
        if level_text(level) not in self._levels[factor]:
            raise ValueError(f'"{name}" has no level "{level_text(level)}".')
        return factor, self._levels[factor][level_text(level)]

    def read(self, combination: Mapping[str, object]) -> list[int]:
        """The genes of a whole combination, allowed or not; or a ValueError for people."""
        genes = dict(self.gene(name, level) for name, level in combination.items())
        for factor, name in enumerate(self.names):
            if factor not in genes:
                raise ValueError(f'Give a level for every factor. "{name}" has none.')
        return [genes[factor] for factor in range(len(genes))]

    def read_allowed(self, combination: Mapping[str, object]) -> list[int]:
        genes = self.read(combination)
        if objection := self.objection(genes):
            raise ValueError(objection)
        return genes

    def objection(self, genes: Sequence[int]) -> str | None:
        """The first rule that a combination breaks, in words."""
        for gene in enumerate(genes):
            if gene[1] not in self.allowed[gene[0]]:
                return f"The rules do not allow {self._say(gene)}."
            for foe in self.foes.get(gene, ()):
                if genes[foe[0]] == foe[1]:
                    return f"The rules forbid {self._say(gene)} with {self._say(foe)}."
        return None

    def show(self, genes: Iterable[int]) -> Combination:
        named = zip(self.names, self.levels, genes, strict=True)
        return {name: levels[gene] for name, levels, gene in named}

    def extends(self, earlier: "Space") -> bool:
        """Whether genes mean here what they meant there: levels were only added at the end."""
        return self.names == earlier.names and all(
            list(now)[: len(was)] == list(was)
            for now, was in zip(self._levels, earlier._levels, strict=True)
        )

    def _say(self, gene: Gene) -> str:
        return f'{self.names[gene[0]]} "{level_text(self.levels[gene[0]][gene[1]])}"'

    def _genes_in(self, field: str, combination: Combination) -> Iterator[Gene]:
        for name, level in combination.items():
            try:
                yield self.gene(name, level)
            except ValueError as error:
                raise refuse(f"{field}.{name}", str(error)) from None

    def _forbid(self, forbidden: Sequence[Combination]) -> None:
        pairs, open_levels = set(), [set(levels) for levels in self.allowed]
        for at, rule in enumerate(forbidden):
            field = f"forbidden[{at}]"
            if len(rule) not in (1, 2):
                raise refuse(field, "A rule names one level, or a pair of levels of two factors.")
            first, *others = self._genes_in(field, rule)
            if others:
                pairs |= {(first, others[0]), (others[0], first)}
                continue
            open_levels[first[0]].discard(first[1])
            if not open_levels[first[0]]:
                name = self.names[first[0]]
                raise refuse(field, f'Forbidding {self._say(first)} leaves "{name}" no level.')
        self.allowed = [sorted(levels) for levels in open_levels]
        foes = defaultdict(list)
        for gene, foe in sorted(pairs):
            if gene[1] in open_levels[gene[0]] and foe[1] in open_levels[foe[0]]:
                foes[gene].append(foe)
        self.foes = dict(foes)

    def _find_one(self) -> list[int]:
        try:
            return next(self.walk())
        except TooTangled:
            why = "No combination that keeps all these rules could be found. Remove some."
            raise refuse("forbidden", why, "limit") from None
        except StopIteration:
            names = [f'"{self.names[f]}"' for f in sorted({factor for factor, _ in self.foes})]
            why = f"The rules on {', '.join(names[:8])} forbid every combination. Remove some."
            raise refuse("forbidden", why) from None


def _starts(parts: Iterable[Sequence[object]]) -> NDArray[np.int64]:
    return np.array([0, *accumulate(map(len, parts))], np.int64)


def _slots(schedule: Schedule) -> Mapping[str, Sequence[Level]]:
    _check_levels("schedule.slots", schedule.slot_names, "slot")
    _check_levels("schedule.activities", schedule.activities, "activity")
    _check_size("schedule", len(schedule.slot_names) * len(schedule.activities))
    return dict.fromkeys(schedule.slot_names, schedule.activities)


def _checked(factors: Mapping[str, Sequence[Level]]) -> Mapping[str, Sequence[Level]]:
    if not factors:
        raise refuse("factors", 'Give at least one factor, such as {"base": ["KOH", "CsF"]}.')
    _check_size("factors", sum(map(len, factors.values())))
    for name, levels in factors.items():
        _check_levels(f"factors.{name}", levels, f'level of "{name}"')
    return factors


def _check_size(field: str, levels: int) -> None:
    if levels > MOST_LEVELS:
        raise refuse(field, f"All factors together have {MOST_LEVELS:,} levels at most.", "limit")


def _check_levels(field: str, levels: Sequence[Level], noun: str) -> None:
    if not levels:
        raise refuse(field, f"Give at least one {noun}.")
    seen = set()
    for at, text in enumerate(map(level_text, levels)):
        if text in seen:
            raise refuse(f"{field}[{at}]", f'"{text}" is repeated. Give each {noun} once.')
        seen.add(text)
