"""How often the intervals cover, how wide they are, and how often the test rejects a true null.

`python -m benchmarks.coverage [widths | exact | intervals | size | weighted] [TRIALS]`
"""

import math
import sys
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from allocation.design import Design
from allocation.inference.betting import Sample, least_lead, lower_bound, plan_bets, upper_bound
from allocation.inference.replaying import Replay
from allocation.inference.rerandomisation import rerandomise
from allocation.inference.script import Script
from allocation.inference.weighting import weighted_estimates
from allocation.presets import clinical_trial
from allocation.records import Floats, Ints
from allocation.simulation import Experiment, Scenario, trace
from allocation.simulation.characteristics import marked
from allocation.simulation.results import Coverage

POLICIES = "gittins", "forward_gittins", "thompson", "epsilon_greedy"
RATES = [0.29, 0.458, 0.168, 0.24]


def design_of(policy: str, arms: int, **settings: Any) -> Design:
    keys = [{"key": str(number), "control": number == 0} for number in range(arms)]
    return Design.model_validate({"policy": {"name": policy}, "arms": keys, **settings})


def binary(ones: int, count: int) -> Sample:
    return Sample(float(count), ones / count, ones * (1 - ones / count))


def width_ratios(ones: int, count: int, horizon: int | None) -> str:
    """Over Wald's width: for one arm, and for the difference between two such arms."""
    arm, bets = binary(ones, count), plan_bets(True, horizon)
    if not arm.scatter:
        return "-"
    naive = 2 * 1.96 * math.sqrt(arm.scatter) / count
    own = upper_bound(bets, arm, 0.025) - lower_bound(bets, arm, 0.025)
    return f"{own / naive:.2f} ({-math.sqrt(2) * least_lead(bets, arm, arm, 0.025) / naive:.2f})"


def widths(trials: int) -> None:
    for horizon in (None, 417):
        counts = [10, 30, 100, 200] if horizon else [10, 100, 1000, 10**4, 10**5, 10**6, 10**7]
        print(f"Width over the naive one, horizon {horizon}, after", *counts)
        for rate in (0.5, 0.1, 0.02, 0.001):
            cells = [width_ratios(int(rate * n + 1e-9), n, horizon) for n in counts]
            print(f"| {rate} |", " | ".join(cells), "|")


def chance_of_ever_missing(rate: float, count: int, horizon: int | None = None) -> float:
    """Exactly, looking after each of one arm's outcomes. No policy can make it larger."""
    bets, alive, least, most = plan_bets(True, horizon), np.ones(1), 0, 0
    for n in range(1, count + 1):
        alive, most = np.convolve(alive, [1 - rate, rate]), most + 1
        while upper_bound(bets, binary(least, n), 0.025) < rate:
            alive, least = alive[1:], least + 1
        while lower_bound(bets, binary(most, n), 0.025) > rate:
            alive, most = alive[:-1], most - 1
    return float(1 - alive.sum())


def exact(trials: int) -> None:
    for rate in (0.5, 0.1, 0.01):
        missed = chance_of_ever_missing(rate, 100_000), chance_of_ever_missing(rate, 417, 417)
        print(f"Rate {rate}: ever missed in 100,000 looks {missed[0]:.2%}, in 417 {missed[1]:.2%}")


def intervals(trials: int) -> None:
    print("Least coverage, sequence and naive, and greatest width over naive: arms, differences")
    preset = clinical_trial(4, control=True, horizon=417)
    for rails, policy in product(({}, preset), POLICIES):
        batch = 9 if policy == "forward_gittins" else 1
        scenario = Scenario(means=RATES, runs=trials, batch=batch)
        design = design_of(policy, 4, horizon=417, **rails)
        arms = marked(Experiment(design, scenario), threads=1)
        differences = [arm.difference for arm in arms if arm.difference]
        cells = worst([arm.mean for arm in arms]) + worst(differences)
        name = f"{policy}, preset" if rails else policy
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


def worst(found: list[Coverage]) -> list[str]:
    return [
        f"{min(each.coverage.mean for each in found if each.coverage):.1%}",
        f"{min(each.naive_coverage.mean for each in found):.1%}",
        f"{max(each.width_ratio or 0 for each in found):.2f}",
    ]


def scripted(design: Design, arms: Ints, values: Floats, batch: int, chance: float) -> Script:
    script = Script(design)
    for first in range(0, len(arms), batch):
        given = arms[first : first + batch].tolist()
        script.allocate(given, [chance] * len(given))
        for sequence, value in enumerate(values[first : first + batch].tolist(), first + 1):
            script.settle(sequence, "observed", value)
    return script


def rejections(design: Design, drift: float, trials: int, batch: int = 1) -> tuple[float, float]:
    """Of the re-randomisation test and of the z test, for two arms that make no difference.

    The subjects' rate rises by `drift` over the trial. The script calls every allocation one of
    chance, so that a nearly deterministic trial is tested too, not refused.
    """
    count, valid, naive = design.horizon or 0, 0, 0
    random, rates = np.random.default_rng(0), 0.5 + drift * np.linspace(-0.5, 0.5, count)
    for _ in range(trials):
        values, seed = (random.random(count) < rates).astype(float), random.bytes(32)
        blank = scripted(design, np.zeros(count, np.int64), values, batch, 0.5)
        arms = Replay(blank).play(seed, lambda share: None)
        valid += rerandomise(scripted(design, arms, values, batch, 0.5), seed, 19).p_value <= 0.05
        groups = [values[arms == arm] for arm in (0, 1)]
        if min(map(len, groups)):
            se = math.sqrt(values.var() * sum(1 / len(group) for group in groups))
            naive += bool(abs(groups[0].mean() - groups[1].mean()) > 1.96 * se)
    return valid / trials, naive / trials


def size(trials: int) -> None:
    print("Rejections of a true null, re-randomised and by z: steady, then drifting")
    for policy in POLICIES:
        design, batch = design_of(policy, 2, horizon=90), 9 if policy == "forward_gittins" else 1
        shares = [share for drift in (0, 0.6) for share in rejections(design, drift, trials, batch)]
        print(f"| {policy} |", " | ".join(f"{share:.1%}" for share in shares), "|", flush=True)


def weighted_coverage(design: Design, means: list[float], trials: int) -> float:
    """Of the intervals that are given, over all arms."""
    covered: list[bool] = []
    for run in range(trials):
        seed, made = trace(design, Scenario(means=means), run)
        arms, values = np.array([a.arm for a in made]), np.array([a.value for a in made])
        found = weighted_estimates(scripted(design, arms, values, 1, 0.5), seed)
        for arm, mean in zip(found.arms, means, strict=True):
            if arm.mean:
                covered.append(abs(arm.mean.estimate - mean) <= 1.96 * arm.mean.se)
    return float(np.mean(covered))


def weighted(trials: int) -> None:
    for policy in ("gittins", "epsilon_greedy"):
        for block in (None, 9):
            design = design_of(policy, 4, horizon=417, min_probability=0.1, block_size=block)
            share = weighted_coverage(design, RATES, trials // 5)
            print(f"Weighted intervals, {policy}, block size {block}: {share:.1%}", flush=True)


def main() -> None:
    parts: list[Callable[[int], None]] = [widths, exact, intervals, size, weighted]
    for part in parts:
        if sys.argv[1:2] in ([], [part.__name__]):
            part(int(sys.argv[2]) if sys.argv[2:] else 10_000)


if __name__ == "__main__":
    main()
