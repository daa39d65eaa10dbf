"""Designs and short cuts that the simulator's tests share."""

import math
from pathlib import Path

import numpy as np

from allocation.simulation import Scenario, simulate, trace
from tests.allocation.engines import make_design

EXAMPLES = Path(__file__).parents[3] / "examples"
EVEN = {"name": "fixed", "repeats": 1}
PROJECT = [
    {"key": "screen", "reward": -1, "next": {"animal": 0.3}},
    {"key": "animal", "reward": -4, "effort": 2, "next": {"clinic": 0.5}},
    {"key": "clinic", "reward": -20, "effort": 3, "next": {"launch": 0.6}},
    {"key": "launch", "reward": 300},
]


def result(design, data=None, **scenario):
    return simulate(design, Scenario(**scenario), data=data, threads=1).designs[0]


def projects(arms, **fields):
    policy = {"name": "gittins", "discount": 0.95}
    return make_design(policy, arms, outcome={"type": "staged"}, **fields)


def outcomes(outcome, data=None, steps=40_000, **scenario):
    """Many outcomes of a lone arm."""
    design = make_design(EVEN, 1, outcome=outcome)
    run = trace(design, Scenario(steps=steps, **scenario), data=data)
    return np.array([allocation.value for allocation in run.allocations])


def agrees(estimate, expected, its_se=0.0):
    return abs(estimate.mean - expected) <= 4 * math.hypot(estimate.se, its_se) + 1e-9
