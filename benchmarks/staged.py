"""The staged index beside markovianbandit-pkg: `python -m benchmarks.staged`.

Needs the `compare` extra. The chains are endless with effort 1, which is all that the peer takes.
"""

import timeit
from functools import partial

import numpy as np
from markovianbandit.markovianbandit import rested_bandit_from_P1_R1

from allocation.indices.staged import staged_indices
from allocation.records import Floats

DISCOUNT = 0.95


def chain(size: int, shape: str, generator: np.random.Generator) -> tuple[Floats, Floats]:
    weights = generator.exponential(size=(size, size))
    if shape == "pipeline":  # each stage is repeated, or leads to the next or back to the first
        weights *= np.eye(size) + np.eye(size, k=1) + (np.arange(size) == 0)
    return generator.normal(size=size), weights / weights.sum(axis=1, keepdims=True)


def ours(rewards: Floats, transitions: Floats) -> Floats:
    return staged_indices(rewards, np.ones(len(rewards)), transitions, DISCOUNT)


def theirs(rewards: Floats, transitions: Floats) -> Floats:
    return np.asarray(rested_bandit_from_P1_R1(transitions, rewards).gittins_indices(DISCOUNT))


def main() -> None:
    generator = np.random.default_rng(1)
    for shape in ("dense", "pipeline"):
        chains = [chain(size, shape, generator) for size in (*range(2, 52), 200, 1000)]
        gap = max(np.abs(ours(*each) - theirs(*each)).max() for each in chains)
        print(f"{shape}: largest difference over {len(chains)} chains {gap:.1e}")
        mine, peer = (
            min(timeit.repeat(partial(solver, *chains[-1]), number=1, repeat=3))
            for solver in (ours, theirs)
        )
        print(f"  1,000 stages: {mine:.3f} s against {peer:.3f} s, {peer / mine:.1f}× the speed")


if __name__ == "__main__":
    main()
