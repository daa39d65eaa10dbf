"""A trial's generations: which member is next, and what each event does to them."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, cast

from allocation.closed import Closed
from allocation.combinations.breeding import breed, warm_up
from allocation.combinations.codes import codes_of, genes_of
from allocation.combinations.memory import Memory
from allocation.combinations.policy import Genetic
from allocation.combinations.space import Space
from allocation.design import Design
from allocation.method import METHOD

RECORDED = 0  # the generation of a combination that was not bred


class Member(NamedTuple):
    combination: str
    generation: int = RECORDED


class Score(NamedTuple):
    """Where the outcome log has left one allocation."""

    sequence: int
    member: Member
    value: float | None
    pending: bool = False
    corrected: bool = False


class Archive(Protocol):
    """What is stored outside the population's bounded memory."""

    def load(self, keys: Sequence[str]) -> Mapping[str, bytes]:
        """Those of the broods that a worker has left."""

    def tried(self, combinations: Sequence[str], sequence: int) -> Collection[str]:
        """Those that an allocation up to this sequence number has."""


class Population:
    """Without an archive it keeps every combination that it has seen."""

    def __init__(self, design: Design, seed: bytes, archive: Archive | None = None) -> None:
        self.design, self.memory, self.sequence = design, Memory(), 0
        self._seed, self._archive = seed, archive
        self._unarchived: set[str] = set()
        self._last_brood: tuple[str, list[str]] = ("", [])

    @property
    def space(self) -> Space:
        return cast(Space, self.design.space)

    @property
    def policy(self) -> Genetic:
        return cast(Genetic, self.design.policy)

    def next_members(self, count: int) -> list[Member]:
        """Changes nothing. Raises `Closed` if too few are left that have not been tried."""
        codes = self._queue(count)[:count]
        if len(codes) < count:
            left = "Too few allowed combinations are" if codes else "None is"
            detail = f'{left} left untried. Add levels, or set "repeats" to true.'
            raise Closed("combinations_exhausted", detail, room=len(codes))
        return [Member(code, self._place(at)[0]) for at, code in enumerate(codes)]

    def rest_of_generation(self) -> list[Member]:
        """Those that are next, as things stand: a whole generation, if the last is all out."""
        generation = self._place(0)[0]
        return [Member(code, generation) for code in self._queue(1)]

    def enrol(self, members: Sequence[Member]) -> None:
        """One decision's members, or recorded ones, which take the next sequence numbers."""
        memory = self.memory
        for member in members:
            self._check(member.combination)
        if members[0].generation == RECORDED:
            memory.upcoming = []
        else:
            upcoming = self._queue(len(members))[len(members) :]
            memory.generation, memory.handed_out = self._place(len(members) - 1)
            memory.upcoming = upcoming
        codes = [member.combination for member in members]
        memory.waiting.update(enumerate(codes, self.sequence + 1))
        memory.trim(self.policy.population)
        self._unarchived.update(codes)
        self.sequence += len(codes)

    def score(self, scores: Iterable[Score]) -> None:
        """News of anything but the present generation has the rest of it bred anew."""
        memory = self.memory
        for sequence, (code, generation), value, pending, corrected in scores:
            before = memory.scored.pop(sequence, None)
            if value is not None:
                memory.scored[sequence] = code, generation, value + 0.0
            if not pending:
                memory.waiting.pop(sequence, None)
            is_news = before != memory.scored.get(sequence)
            if is_news and (corrected or generation != memory.generation):
                memory.upcoming = []
        memory.trim(self.policy.population)

    def amend(self, design: Design) -> None:
        if _breeding_settings(design) != _breeding_settings(self.design):
            self.memory.upcoming = []
        self.design = design

    def archived(self) -> None:
        """Every allocation so far can now be found in the archive."""
        if self._archive:
            self._unarchived.clear()

    def breed_ahead(self) -> dict[str, bytes]:
        """For the archive: what the next request would have to breed, once the scores are in."""
        warm_up()
        count, memory = self._lacking(1), self.memory
        all_out = memory.handed_out >= self.policy.population
        scores_due = max(memory.waiting, default=0) > self.sequence - memory.handed_out
        if not count or (all_out and scores_due):
            return {}
        return {self._key(count): "\n".join(self._brood(count)).encode()}

    def _place(self, ahead: int) -> tuple[int, int]:
        """The generation of the member so many places on, and its place there, from 1."""
        size, memory = self.policy.population, self.memory
        later, place = divmod(min(memory.handed_out, size) + ahead, size)
        return max(memory.generation, 1) + later, place + 1

    def _lacking(self, count: int) -> int:
        """How many to breed for `count` requests, up to the end of a generation."""
        if count <= len(self.memory.upcoming):
            return 0
        beyond = self.policy.population - self._place(count - 1)[1]
        return count + beyond - len(self.memory.upcoming)

    def _queue(self, count: int) -> list[str]:
        lacking = self._lacking(count)
        return self.memory.upcoming + self._brood(lacking) if lacking else self.memory.upcoming

    def _brood(self, count: int) -> list[str]:
        key = self._key(count)
        if key != self._last_brood[0]:
            stored = self._archive.load([key]).get(key) if self._archive else None
            brood = self._breed(count) if stored is None else stored.decode().splitlines()
            self._last_brood = key, brood
        return self._last_brood[1]

    def _key(self, count: int) -> str:
        """A digest of all that a brood depends on, so that a stale one is never found."""
        known = f"{METHOD} {self.sequence} {count} {_breeding_settings(self.design)}".encode()
        return "brood/" + hashlib.sha256(self._seed + known + self.memory.dump()).hexdigest()

    def _breed(self, count: int) -> list[str]:
        space, policy, memory = self.space, self.policy, self.memory
        evidence = memory.evidence(len(space.names), self.design.outcome.goal == "minimize")
        secret = self._seed + f"brood {self.sequence}".encode()
        listed = (policy.start or []) if memory.generation <= 1 else []
        given = memory.handed_out + len(memory.upcoming) if policy.repeats else 0
        start = [space.read(combination) for combination in listed[given:]]
        return codes_of(breed(space, policy, evidence, count, secret, self._tried, start))

    def _tried(self, codes: Sequence[str]) -> set[str]:
        stored = self._archive.tried(codes, self.sequence) if self._archive else ()
        return {*self._unarchived.intersection(codes), *self.memory.upcoming, *stored}

    def _check(self, code: str) -> None:
        """Compiled code does not look before it indexes."""
        genes, levels = genes_of(code), self.space.levels
        if len(genes) != len(levels) or not all(
            0 <= g < len(levels[f]) for f, g in enumerate(genes)
        ):
            raise ValueError(f'"{code}" is not a combination of this trial\'s levels.')


def _breeding_settings(design: Design) -> str:
    """In genes, since a database may reorder a rule's keys or respell its numbers."""
    space, policy = cast(Space, design.space), cast(Genetic, design.policy)
    shape = space.is_schedule, [*map(len, space.levels)], space.allowed, space.foes
    start = [*map(space.read, policy.start or ())]
    return repr((shape, start, policy.model_dump(exclude={"start"}), design.outcome.goal))
