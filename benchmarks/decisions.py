"""What one decision costs through `Engine`, beside the same policy on a small, young trial."""

import timeit

import numpy as np

from allocation.design import Design
from allocation.engine import Engine

POLICIES = ["gittins", "epsilon_greedy", "thompson", "ucb", "holland", "win_stay", "fixed"]


def microseconds(policy: str, arm_count: int, outcomes_each: int) -> float:
    """For one `decide` and its `enrol`, with the indices already computed."""
    arms = [{"key": str(number)} for number in range(arm_count)]
    design = Design.model_validate({"policy": {"name": policy}, "horizon": 10_000, "arms": arms})
    engine, random = Engine(design, bytes(32)), np.random.default_rng(0)
    for arm in range(arm_count):
        numbers = np.full(outcomes_each, arm)
        engine.enrol(numbers, external=True)
        engine.observe(numbers, (random.random(outcomes_each) < 0.3).astype(np.float64))
    return min(timeit.repeat(lambda: engine.enrol(engine.decide().arms), number=50)) / 50 * 1e6


def main() -> None:
    print(f"{'':16}{'5 arms × 10':>14}{'5 × 1,000,000':>22}{'1,000 × 10':>22}")
    for policy in POLICIES:
        baseline = microseconds(policy, 5, 10)
        others = [microseconds(policy, 5, 1_000_000), microseconds(policy, 1000, 10)]
        cells = "".join(f"{cost:11.0f} µs {cost / baseline:6.1f}×" for cost in others)
        print(f"{policy:16}{baseline:11.0f} µs{cells}")


if __name__ == "__main__":
    main()
