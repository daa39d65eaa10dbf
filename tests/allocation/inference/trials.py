"""Small trials, made through the engine."""

import numpy as np

from allocation.design import Design
from allocation.engine import Engine
from allocation.inference.script import Script

SEED = bytes(32)


def design(arms="ab", policy="thompson", **settings):
    arms = [{"key": arm} if isinstance(arm, str) else arm for arm in arms]
    policy = {"name": policy} if isinstance(policy, str) else policy
    return Design.model_validate({"arms": arms, "policy": policy, **settings})


def with_outcomes(made, *outcomes):
    """Each of `outcomes` is one arm's: a list of values, or (ones, zeros)."""
    engine = Engine(made, SEED)
    for arm, given in enumerate(outcomes):
        values = [1] * given[0] + [0] * given[1] if isinstance(given, tuple) else list(given)
        if values:
            engine.enrol([arm] * len(values))
            engine.observe([arm] * len(values), values)
    return engine


def run(made, outcome, count, batch=1, seed=SEED):
    """The script of a trial in which subject n has `outcome(n, arm)`, reported after its batch."""
    engine, script = Engine(made, seed), Script(made)
    for first in range(0, count, batch):
        arms, chances = engine.decide(batch)
        engine.enrol(arms)
        script.allocate(arms.tolist(), chances.tolist())
        values = [float(outcome(first + at, arm)) for at, arm in enumerate(arms.tolist())]
        engine.observe(arms, values)
        for sequence, value in enumerate(values, first + 1):
            script.settle(sequence, "observed", value)
    return script


def coins(rates, seed=0):
    random = np.random.default_rng(seed)
    return lambda subject, arm: random.random() < rates[arm]
