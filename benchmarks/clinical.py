"""The 417-patient design of Villar, Wason and Bowden (2015): its successes, and the time it takes.

The baseline is mabwiser's Thompson sampling on the same design, one block of patients at a call.
"""

import time

import numpy as np
from mabwiser.mab import MAB, LearningPolicy

from allocation.design import Design
from allocation.simulation import Scenario, simulate

RATES, PATIENTS, BLOCK = [0.29, 0.458, 0.168, 0.24], 417, 9
RUNS, BASELINE_RUNS = 10_000, 1_000
PUBLISHED = {"unprotected": ({}, 179.6), "control at a quarter": ({"control_share": 0.25}, 166.4)}


def design(rails: dict[str, float]) -> Design:
    arms = [{"key": "control", "control": True}, {"key": "a"}, {"key": "b"}, {"key": "c"}]
    policy = {"name": "forward_gittins", "discount": 0.99}
    settings = {"policy": policy, "horizon": PATIENTS, "block_size": BLOCK, "arms": arms}
    return Design.model_validate(settings | rails)


def mabwiser_run(seed: int) -> None:
    random, arms = np.random.default_rng(seed), list(range(len(RATES)))
    bandit = MAB(arms, LearningPolicy.ThompsonSampling(), seed=seed)
    bandit.fit([], [])
    for start in range(0, PATIENTS, BLOCK):
        # It makes one choice for each row of contexts, which this policy does not read.
        chosen = bandit.predict(np.zeros((min(BLOCK, PATIENTS - start), 1)))
        bandit.partial_fit(chosen, (random.random(len(chosen)) < np.take(RATES, chosen)) * 1)


def main() -> None:
    start = time.process_time()
    for seed in range(BASELINE_RUNS):
        mabwiser_run(seed)
    baseline = time.process_time() - start
    print(f"mabwiser, {BASELINE_RUNS:,} runs: {baseline:.1f} s of CPU")
    simulate(design({}), Scenario(means=RATES, runs=1), threads=1)
    for name, (rails, published) in PUBLISHED.items():
        start = time.process_time()
        (result,) = simulate(design(rails), Scenario(means=RATES, runs=RUNS), threads=1).designs
        seconds, successes = time.process_time() - start, result.total_outcome
        print(
            f"{name}, {RUNS:,} runs: {successes.mean:.1f} ± {successes.se:.1f} successes "
            f"(published {published}); {seconds:.1f} s, {seconds / baseline:.2f} of the baseline"
        )


if __name__ == "__main__":
    main()
