"""From the same seed and outcomes, the server makes the very allocations that were simulated."""

from unittest.mock import patch

import pytest

from allocation.simulation import Scenario, trace
from tests.allocation.engines import make_design
from tests.allocation.simulation.test_same_as_engine import RULES
from tests.allocation.simulation.worlds import PROJECT, projects

TIMINGS = {"single": {"steps": 10, "delay": 1}, "batch": {"batch": 6, "delay": 3, "lost": 0.1}}


def repeat(api, slug, design, scenario):
    run, made = trace(design, scenario), {}
    # The hash chain starts from the seed, so it cannot be swapped afterwards.
    with patch("trials.models.trial.secrets", token_hex=lambda _: run.seed.hex()):
        api.create_trial(slug, **design.model_dump(mode="json", exclude_none=True))
    for asked, reported in run.rounds():
        many = len(asked) > 1
        answers = api.allocate_batch(slug, count=len(asked)) if many else [api.allocate(slug)]
        assert [each["arm"] for each in answers] == [design.arms[each.arm].key for each in asked]
        made |= {each["sequence"]: each["id"] for each in answers}
        outcomes = [
            {"allocation": made[each.sequence], "value": design.show_value(each.arm, each.value)}
            for each in reported
            if not each.lost
        ]
        if outcomes:
            api.report_batch(slug, outcomes)
    assert len(made) >= 6


@pytest.mark.parametrize("kind", ["binary", "numeric"])
def test_every_policy(api, kind):
    for name, rule in RULES.items():
        design = make_design(rule, 3, outcome={"type": kind}, horizon=24)
        for pace, timing in TIMINGS.items():
            repeat(api, f"{name}-{pace}", design, Scenario(means="random", seed=5, **timing))


def test_staged_projects(api):
    repeat(api, "projects", projects([{"stages": PROJECT}] * 6), Scenario(batch=2))
