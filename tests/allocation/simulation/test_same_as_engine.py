"""The simulator makes the very allocations that the server's engine would."""

import pytest

from allocation.engine import Closed, Engine
from allocation.policies.registry import POLICIES
from allocation.simulation import Scenario, simulate, trace
from tests.allocation.engines import CLASSIC, make_design
from tests.allocation.simulation.worlds import PROJECT, projects

RULES = CLASSIC | {
    "gittins": {"name": "gittins", "discount": 0.9},
    "gittins_by_horizon": {"name": "gittins"},
    "forward_gittins": {"name": "forward_gittins", "discount": 0.9},
    "window": {"name": "epsilon_greedy", "forgetting": {"mode": "window", "size": 5}},
    "fading": {"name": "ucb", "forgetting": {"mode": "exponential", "weight": 0.9}},
    "changes": {"name": "thompson", "forgetting": {"mode": "change_detection", "threshold": 2}},
}
TIMINGS = {"singles": {}, "late": {"delay": 3}, "batches": {"batch": 7, "delay": 9, "lost": 0.1}}


def replay(design, run):
    engine = Engine(design, run.seed)
    for asked, reported in run.rounds():
        stratum = design.strata and design.strata[asked[0].stratum]
        arms = engine.decide(len(asked), stratum=stratum).arms
        assert arms.tolist() == [allocation.arm for allocation in asked]
        engine.enrol(arms, stratum=stratum)
        for allocation in reported:
            if not allocation.lost:
                engine.observe([allocation.arm], [allocation.value])
            elif design.silence and design.silence.means == "missing":
                engine.close(allocation.arm, "missing")
            elif design.silence:
                engine.observe([allocation.arm], [design.silence.means])
    return engine


def test_every_policy_is_compared():
    names = {policy.model_fields["name"].annotation.__args__[0] for policy in POLICIES}
    assert names == {rule["name"] for rule in RULES.values()}


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("kind", ["binary", "numeric"])
@pytest.mark.parametrize("rule", RULES)
def test_an_engine_repeats_a_run(rule, kind, timing):
    design = make_design(RULES[rule], 4, outcome={"type": kind}, horizon=60)
    run = trace(design, Scenario(means="random", seed=5, **TIMINGS[timing]), run=3)
    assert replay(design, run).enrolled == 60


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("block_size", [None, 8])
@pytest.mark.parametrize("rule", ["forward_gittins", "changes", "fixed"])
def test_an_engine_repeats_a_run_under_guard_rails(rule, block_size, timing):
    rails = {"burn_in": 45, "random_block_sizes": True, "strata": ["x", "y", "z"]}
    rails |= {"block_size": block_size, "control_share": 0.3, "min_probability": 0.1}
    design = make_design(RULES[rule], [{"control": True}, {}, {}, {}], horizon=120, **rails)
    run = trace(design, Scenario(means="random", seed=5, **TIMINGS[timing]), run=3)
    assert replay(design, run).enrolled == 120
    assert {allocation.stratum for allocation in run.allocations} == {0, 1, 2}


@pytest.mark.parametrize("silence", ["missing", 0])
def test_an_engine_repeats_a_run_in_which_silence_means_something(silence):
    design = make_design(RULES["thompson"], silence={"window": 60, "means": silence})
    engine = replay(design, trace(design, Scenario(means="random", steps=80, lost=0.4)))
    assert sum(engine.counts(arm).pending for arm in range(3)) == 0


def test_batches_shrink_to_use_up_a_budget():
    arms = [{"effort": 3}, {"effort": 1, "capacity": 9}, {"known_value": 0.4, "effort": 2}]
    design = make_design(RULES["thompson"], arms, budget=101)
    engine = replay(design, trace(design, Scenario(means=[0.9, 0.5], batch=16)))
    with pytest.raises(Closed):
        engine.decide()


@pytest.mark.parametrize("timing", TIMINGS)
def test_an_engine_repeats_a_run_of_projects(timing):
    design = projects([{"stages": PROJECT}] * 6)
    engine = replay(design, trace(design, Scenario(**TIMINGS[timing])))
    with pytest.raises(Closed):
        engine.decide()


@pytest.mark.parametrize("rule", ["window", "changes", "win_stay", "fixed"])
def test_a_trace_is_the_run_that_was_simulated(rule):
    """Nothing of one run is left over for the next, which a trace starts afresh."""
    design, means = make_design(RULES[rule]), [0.2, 0.5, 0.6]
    scenario = Scenario(means=means, steps=31, runs=200, delay=2)
    traced = [each for run in range(200) for each in trace(design, scenario, run).allocations]
    (result,) = simulate(design, scenario).designs
    assert result.total_outcome.mean == pytest.approx(sum(each.value for each in traced) / 200)
    assert result.regret.mean == pytest.approx(sum(0.6 - means[each.arm] for each in traced) / 200)
