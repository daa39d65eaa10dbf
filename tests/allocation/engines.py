"""Engines for tests, made and driven as a user of the package would."""

import numpy as np

from allocation.design import Design
from allocation.engine import Engine

CLASSIC = {
    "epsilon_greedy": {"name": "epsilon_greedy"},
    "thompson": {"name": "thompson"},
    "top_two": {"name": "thompson", "top_two": True},
    "ucb": {"name": "ucb"},
    "explore_then_commit": {"name": "explore_then_commit", "m": 3},
    "holland": {"name": "holland"},
    "win_stay": {"name": "win_stay"},
    "fixed": {"name": "fixed"},
}
GREEDY = {"name": "epsilon_greedy", "epsilon": 0}
NUMERIC = {"type": "numeric"}


def make_design(policy=GREEDY, arms=3, **fields):
    """`arms` is how many, or a list of their fields; keys are supplied."""
    arms = [{}] * arms if isinstance(arms, int) else arms
    keyed = [{"key": f"arm{number}"} | arm for number, arm in enumerate(arms)]
    if policy["name"] == "holland":
        fields.setdefault("horizon", 100_000)
    return Design.model_validate({"policy": policy, "arms": keyed, **fields})


def make_engine(policy=GREEDY, arms=3, seed=0, **fields):
    return Engine(make_design(policy, arms, **fields), seed.to_bytes(32, "little"))


def record(successes, failures):
    return {"history": {"successes": successes, "failures": failures}}


def sample(count, mean, sd=1):
    return {"history": {"count": count, "mean": mean, "sd": sd}}


def report(engine, arm, values):
    """Outcomes that were gathered elsewhere."""
    engine.enrol([arm] * len(values), external=True)
    engine.observe([arm] * len(values), values)


def allocate(engine, count=1, eligible=None):
    arms = engine.decide(count, eligible).arms
    engine.enrol(arms)
    return arms.tolist()


def play(engine, outcome, steps, batch=1):
    """Allocate and report `outcome(arm)` at once; returns the arms in order."""
    chosen = []
    for _ in range(steps // batch):
        arms = allocate(engine, batch)
        engine.observe(arms, [float(outcome(arm)) for arm in arms])
        chosen += arms
    return chosen


def tally(engine, arms):
    return np.bincount(arms, minlength=len(engine.design.arms)).tolist()


def chances(engine):
    return [view.probability for view in engine.describe()]


def redraw(engine, times, count=1):
    """Decisions from one and the same state, each under another sequence number."""
    for _ in range(times):
        yield engine.decide(count)
        engine.enrol([0], external=True)
        engine.close(0, "void", external=True)


def dumps(engine):
    return [engine.dump_shared(), *map(engine.dump_arm, range(len(engine.design.arms)))]


def load(engine, saved):
    engine.load_shared(saved[0])
    for arm, data in enumerate(saved[1:]):
        engine.load_arm(arm, data)
    return engine
