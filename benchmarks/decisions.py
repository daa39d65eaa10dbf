"""What one decision costs, beside one request to the serving baseline. Needs PostgreSQL and wrk.

The aim is a tenth of a request or less, with 1,000 arms or with a million outcomes on each of five.
"""

import time

import numpy as np

from allocation.design import Design
from allocation.engine import Engine
from allocation.records import Floats, Ints
from benchmarks.load import serving_baseline
from tests.harness.programs import Postgres

POLICIES = ["gittins", "epsilon_greedy", "thompson", "ucb", "holland", "win_stay", "fixed"]
SIZES = [(5, 10), (5, 1_000_000), (1000, 10)]  # arms, and outcomes on each
_DECISIONS = 200


def microseconds(policy: str, kind: str, arm_count: int, outcomes_each: int) -> float:
    """The median for `decide` and `enrol`, so without the few decisions that compute a tile.

    An outcome comes in before each decision, as in a live trial.
    """
    arms = [{"key": str(number)} for number in range(arm_count)]
    fields = {"policy": {"name": policy}, "outcome": {"type": kind}, "arms": arms}
    design = Design.model_validate(fields | {"horizon": 10**7 if policy == "holland" else None})
    engine, random = Engine(design, bytes(32)), np.random.default_rng(0)
    means = random.uniform(0.2, 0.4, arm_count)

    def outcomes(chosen: Ints) -> Floats:
        if kind == "numeric":
            return random.normal(means[chosen])
        return (random.random(len(chosen)) < means[chosen]).astype(np.float64)

    for arm in range(arm_count):
        numbers = np.full(outcomes_each, arm)
        engine.enrol(numbers, external=True)
        engine.observe(numbers, outcomes(numbers))
    seconds = []
    for _ in range(_DECISIONS):
        start = time.perf_counter()
        chosen = engine.decide().arms
        engine.enrol(chosen)
        seconds.append(time.perf_counter() - start)
        engine.observe(chosen, outcomes(chosen))
    return float(np.median(seconds)) * 1e6


def main() -> None:
    with Postgres(durable=True) as postgres, serving_baseline(postgres) as target:
        request = 1e6 / target.load("ask", "s").rate
    print(f"A request to the serving baseline, at 16 connections: one every {request:,.0f} µs")
    print(f"{'':24}" + "".join(f"{f'{arms:,} arms × {each:,}':>22}" for arms, each in SIZES))
    for policy in POLICIES:
        for kind in ("binary", "numeric"):
            costs = [microseconds(policy, kind, *size) for size in SIZES]
            cells = "".join(f"{cost:11,.0f} µs {cost / request:6.3f}×" for cost in costs)
            print(f"{policy:16}{kind:8}{cells}")


if __name__ == "__main__":
    main()
