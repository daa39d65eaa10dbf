"""The engine of a trial of combinations: one arm for the counts, and a population beside it."""

from allocation.combinations.memory import Memory
from allocation.combinations.population import Archive, Population
from allocation.design import Design
from allocation.engine import Engine


class CombinationEngine(Engine):
    """The population's memory is stored with the arm, which every event changes."""

    population: Population

    def __init__(self, design: Design, seed: bytes, archive: Archive | None = None) -> None:
        super().__init__(design, seed)
        self.population = Population(design, seed, archive)

    def amend(self, design: Design) -> None:
        space = design.space
        if space is None or (self.sequence and not space.extends(self.population.space)):
            raise ValueError("Once there are allocations, levels can only be added, at the end.")
        super().amend(design)
        self.population.amend(design)
        self._changed.add(0)

    def take_changed(self) -> list[int]:
        self.population.archived()
        return super().take_changed()

    def dump_arm(self, arm: int) -> bytes:
        totals, memory = super().dump_arm(arm), self.population.memory.dump()
        return len(totals).to_bytes(4, "little") + totals + memory if totals else b""

    def load_arm(self, arm: int, data: bytes) -> None:
        end = 4 + int.from_bytes(data[:4], "little")
        super().load_arm(arm, data[4:end])
        self.population.memory = Memory.load(data[end:])

    def load_shared(self, data: bytes) -> None:
        super().load_shared(data)
        self.population.sequence = self.sequence


def engine_for(design: Design, seed: bytes, archive: Archive | None = None) -> Engine:
    """The engine that suits the design."""
    return (CombinationEngine if design.space else Engine)(design, seed, archive)
