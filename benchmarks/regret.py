"""The regret figures in the docs, as Markdown: `python -m benchmarks.regret TABLE [--runs R]`.

These are counts, not timings: a seed gives the same figures on any number of cores.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from allocation.design import Design
from allocation.simulation import Result, Scenario, simulate
from allocation.simulation.figures import estimate, number
from trials.files.samples import read_samples

Json = dict[str, Any]
Rows = Iterator[list[str]]

EXAMPLES = Path(__file__).parent.parent / "examples" / "five-arms"
NUMERIC = {"outcome": {"type": "numeric"}}
# The arm's column, the outcome's, its kind, allocations, runs.
FILES: dict[str, tuple[str, str, Literal["binary", "numeric"], int, int]] = {
    "aryl-scope-ligand.csv": ("ligand_name", "yield", "numeric", 300, 2000),
    "rating_final.csv": ("placeID", "rating", "numeric", 365, 500),
    "strep_tb.csv": ("arm", "improved", "binary", 107, 5000),
    "obd_random_men.csv": ("item_id", "click", "binary", 10_000, 100),
}


def policy(name: str, **settings: Any) -> Json:
    return {"name": name, **settings}


def greedy(epsilon: float, **settings: Any) -> Json:
    return policy("epsilon_greedy", epsilon=epsilon, **settings)


def ucb(width: float, mode: str, **settings: Any) -> Json:
    return policy("ucb", width=width, forgetting={"mode": mode, **settings})


def _keys(arms: int | Iterable[str]) -> list[str]:
    return list(map(str, range(arms)) if isinstance(arms, int) else arms)


def design(rule: Json, arms: int | Iterable[str], **fields: Any) -> Design:
    listed = [{"key": key} for key in _keys(arms)]
    return Design.model_validate({"policy": rule, "arms": listed, **fields})


def example(name: str) -> Scenario:
    return Scenario.model_validate_json((EXAMPLES / f"{name}.json").read_bytes())


class Tables:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    def run(
        self, designs: list[Design], scenario: Scenario, runs: int, **data: Any
    ) -> list[Result]:
        scenario = scenario.model_copy(update={"runs": self.options.runs or runs})
        return simulate(designs, scenario, threads=self.options.threads, **data).designs

    def regrets(self, *arguments: Any, **data: Any) -> list[str]:
        return [estimate(result.regret) for result in self.run(*arguments, **data)]

    def five_arms(self) -> Rows:
        """ε-greedy on means 1 to 5 with sd 5; when they drift, from each arm's last 50 outcomes."""
        yield ["World", "ε = 0", "0.01", "0.1", "0.1 for 300 pulls, then 0"]
        rules = greedy(0), greedy(0.01), greedy(0.1), greedy(0.1, explore_for=300)
        for name, window in (("steady", None), ("drifting", {"mode": "window", "size": 50})):
            designs = [design(rule | {"forgetting": window}, 5, **NUMERIC) for rule in rules]
            yield [name, *self.regrets(designs, example(name), 20_000)]

    def testbed(self) -> Rows:
        """Sutton and Barto's ten-armed testbed, section 2.3."""
        yield ["ε", "Steps", "Best arm's mean", "Share on the best arm at the end"]
        for steps, runs in ((1000, 10_000), (20_000, 1000)):
            designs = [design(greedy(0.1), 10, **NUMERIC)]
            (result,) = self.run(designs, Scenario(means="random", steps=steps), runs)
            assert result.regret and result.curves.best_arm_share
            best = (result.regret.mean + result.total_outcome.mean) / steps
            share = result.curves.best_arm_share.mean[-1]
            yield ["0.1", f"{steps:,}", f"{best:.3f}", f"{share:.1%}"]

    def bound(self) -> Rows:
        """Explore-then-commit on two normal arms with sd 1, 1,000 pulls, m from the true gap."""
        yield ["Gap", "Regret", "Bound"]
        for gap in (0.1, 0.2, 0.5, 1.0):
            rule = policy("explore_then_commit", gap=gap, sd=1)
            designs = [design(rule, 2, horizon=1000, **NUMERIC)]
            (result,) = self.run(designs, Scenario(means=[0, gap]), 5000)
            yield [number(gap), estimate(result.regret), number(result.regret_bound)]

    def thompson(self) -> Rows:
        """Thompson sampling on true rates uniform on 0..1."""
        yield ["Arms × allocations, batch", "Regret"]
        for arms, steps, batch, runs in WORLDS:
            scenario = Scenario(means="random", steps=steps, batch=batch)
            regrets = self.regrets([design(policy("thompson"), arms)], scenario, 2 * runs)
            yield [f"{arms} × {steps:,}, {batch}", *regrets]

    def drift(self) -> Rows:
        """Ways of forgetting on the five drifting arms, by the chance of a change at each step."""
        rates, world = (0, 0.003, 0.01, 0.03, 0.1), example("drifting")
        assert world.drift
        yield ["Policy", *map(number, rates)]
        drifts = [world.drift.model_copy(update={"rate": rate}) for rate in rates]
        worlds = [world.model_copy(update={"drift": drift}) for drift in drifts]
        for name, rule in FOR_DRIFT.items():
            designs = [design(rule, 5, **NUMERIC)]
            yield [name, *(self.regrets(designs, world, 2000)[0] for world in worlds)]

    def contest(
        self, arms: int | Iterable[str], scenario: Scenario, runs: int, kind: str, **data: Any
    ) -> list[str]:
        """A figure for each of `COLUMNS`."""
        assert scenario.steps
        keys, fields = _keys(arms), {"outcome": {"type": kind}}
        rules = _rivals(len(keys), scenario.steps).values()
        designs = [design(rule, keys, horizon=scenario.steps, **fields) for rule in rules]
        designs.append(design(policy("gittins"), keys, **fields))
        if kind == "numeric":
            return [*self.regrets(designs, scenario, runs, **data), ""]
        designs.append(design(policy("gittins", learn_prior=True), keys, horizon=scenario.steps))
        return self.regrets(designs, scenario, runs, **data)

    def policies(self) -> Rows:
        """Every policy, on true rates uniform on 0..1."""
        yield ["Arms × allocations, batch", *COLUMNS]
        for arms, steps, batch, runs in WORLDS:
            scenario = Scenario(means="random", steps=steps, batch=batch)
            yield [f"{arms} × {steps:,}, {batch}", *self.contest(arms, scenario, runs, "binary")]

    def real(self) -> Rows:
        """Every policy, on the data files in --data."""
        yield ["Arms × allocations", *COLUMNS]
        for name, (arm, outcome, kind, steps, runs) in FILES.items():
            with (self.options.data / name).open("rb") as file:
                data = read_samples(file, arm, outcome, kind=kind)
            regrets = self.contest(data, Scenario(steps=steps), runs, kind, data=data)
            yield [f"{name}: {len(data)} × {steps:,}", *regrets]

    def awkward(self) -> Rows:
        """Every policy, on ten arms whose outcomes are not what the policies suppose."""
        yield ["World", *COLUMNS]
        for noise in ("skewed", "heavy_tailed"):
            scenario = Scenario(means="random", sd=2, noise=noise, steps=500)
            yield [noise, *self.contest(10, scenario, 1000, "numeric")]
        for name, rows in LUMPY.items():
            data = dict(zip(_keys(10), rows, strict=True))
            yield [name, *self.contest(10, Scenario(steps=2000), 300, "numeric", data=data)]
        scenario = Scenario(means="random", mean_range=[0.005, 0.02], steps=5000)
        yield ["rare successes", *self.contest(10, scenario, 200, "binary")]

    def million(self) -> Rows:
        """Five arms with rates from 2% to 3%, a million allocations in batches of 1,000."""
        yield ["Policy", "Regret", "99th percentile"]
        scenario = Scenario(means=[0.02, 0.0225, 0.025, 0.0275, 0.03], steps=10**6, batch=1000)
        designs = [design(policy(name), 5) for name in ("thompson", "gittins")]
        for result in self.run(designs, scenario, 2000):
            assert result.regret_percentiles
            yield [result.name, estimate(result.regret), number(result.regret_percentiles["99"])]


# Arms, allocations, batch, runs.
WORLDS = [
    (2, 60, 1, 50_000),
    (5, 150, 1, 10_000),
    (10, 1000, 1, 2000),
    (50, 1000, 1, 500),
    (10, 1000, 25, 2000),
    (50, 1000, 25, 500),
]
# Each arm's equally likely outcomes.
LUMPY = {
    "mostly zeros": [[10.0] * wins + [0.0] * (100 - wins) for wins in range(1, 11)],
    "a rare prize": [[100.0] * 2 + [0.0] * 98, *([0.0, arm / 5] for arm in range(2, 11))],
}
WALK = {"mode": "random_walk", "step": 0.02}
FOR_DRIFT = {
    **{
        f"UCB 0.9, random walk {step}": ucb(0.9, "random_walk", step=step)
        for step in (0.01, 0.02, 0.03, 0.06)
    },
    "UCB 0.4, exponential 0.99": ucb(0.4, "exponential", weight=0.99),
    "UCB 1, window 50": ucb(1, "window", size=50),
    "UCB 1, blocks 10 × 0.9": ucb(1, "blocks", size=10, weight=0.9),
    "UCB 1, change detection": ucb(1, "change_detection"),
    "UCB 1, no forgetting": policy("ucb"),
    "Thompson, random walk 0.02": policy("thompson", forgetting=WALK),
    "Gittins, random walk 0.02": policy("gittins", forgetting=WALK),
    "ε-greedy 0.1, window 50": greedy(0.1, forgetting={"mode": "window", "size": 50}),
}


def _rivals(arms: int, steps: int) -> dict[str, Json]:
    return {
        "Fixed": policy("fixed"),
        "Win-stay": policy("win_stay"),
        "ε-greedy 0.1": greedy(0.1),
        "Explore a fifth, commit": policy("explore_then_commit", m=max(1, steps // (5 * arms))),
        "Holland": policy("holland"),
        "UCB": policy("ucb"),
        "Thompson": policy("thompson"),
        "Gittins": policy("gittins"),
    }


COLUMNS = [*_rivals(1, 1), "Gittins, no horizon", "Gittins, learned prior"]
TABLES: dict[str, Callable[[Tables], Rows]] = {
    "five-arms": Tables.five_arms,
    "testbed": Tables.testbed,
    "bound": Tables.bound,
    "thompson": Tables.thompson,
    "drift": Tables.drift,
    "policies": Tables.policies,
    "real": Tables.real,
    "awkward": Tables.awkward,
    "million": Tables.million,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("--runs", type=int, help="in place of each figure's own number")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--data", type=Path, help=f"a folder that holds {', '.join(FILES)}")
    options = parser.parse_args()
    if options.table == "real" and not options.data:
        parser.error("the table of real data needs --data")
    table = TABLES[options.table]
    print(f"{table.__doc__}\n")
    for line, row in enumerate(table(Tables(options))):
        print(f"| {' | '.join(row)} |", flush=True)
        if line == 0:
            print("|---" + "|--:" * (len(row) - 1) + "|")


if __name__ == "__main__":
    main()
