"""Tiny trials that reach the kernels which a server calls, to get those compiled or loaded."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from allocation.combinations.engine import engine_for
from allocation.combinations.population import Score
from allocation.design import Design
from allocation.engine import Engine
from allocation.inference.answers import analyse
from allocation.policies.registry import POLICIES, policy_name

_ARMS = [{"key": "a"}, {"key": "b"}]
_NEEDED = {"explore_then_commit": {"m": 1}}


def of_the_default() -> None:
    _play({"arms": _ARMS})


def of_everything() -> None:
    """The likeliest to be wanted come first."""
    for design in _designs():
        engine = _play(design)
        if not (engine.population or engine.design.outcome.type == "staged"):
            analyse(engine)


def _designs() -> Iterator[dict[str, Any]]:
    names = [policy_name(policy) for policy in POLICIES]
    outcomes = [{"type": "binary"}, {"type": "numeric"}]
    for name, outcome in product(names, outcomes):
        policy = {"name": name, **_NEEDED.get(name, {})}
        yield {"arms": _ARMS, "policy": policy, "outcome": outcome, "horizon": 100}
    yield {"arms": _ARMS, "block_size": 2, "burn_in": 2, "min_probability": 0.1}
    stages = [{"key": "on", "reward": 1, "next": {"on": 0.5}}]
    yield {"arms": [arm | {"stages": stages} for arm in _ARMS], "outcome": {"type": "staged"}}
    yield {
        "schedule": {"slots": 4, "activities": ["a", "b"]},
        "policy": {"name": "genetic", "population": 2},
    }


def _play(design: dict[str, Any]) -> Engine:
    engine = engine_for(Design.model_validate(design), bytes(32))
    for count in (1, 2, 2, 1):
        arms = engine.decide(count).arms
        values = [float(at * (design.get("outcome") != {"type": "staged"})) for at in range(count)]
        members = engine.population.next_members(count) if engine.population else []
        first = engine.sequence + 1
        engine.enrol(arms)
        engine.observe(arms, values)
        if engine.population:
            engine.population.enrol(members)
            engine.population.score(
                Score(first + at, member, values[at], False, False)
                for at, member in enumerate(members)
            )
    engine.load_arm(0, engine.dump_arm(0))
    engine.describe()
    engine.upcoming_tiles()
    return engine
