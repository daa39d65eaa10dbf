"""Quick versions of figures from other implementations; `benchmarks.regret` has the long ones."""

import math

import pytest
from scipy import stats

from allocation.simulation import Scenario
from tests.allocation.engines import NUMERIC, make_design
from tests.allocation.simulation.worlds import EXAMPLES, agrees, result

SETTINGS = [{"epsilon": 0}, {"epsilon": 0.01}, {"epsilon": 0.1}, {"explore_for": 300}]
FIVE_ARMS = {"steady": [697, 566, 448, 378], "drifting": [1572, 1209, 952, 991]}


def example(name, **changes):
    scenario = Scenario.model_validate_json((EXAMPLES / "five-arms" / f"{name}.json").read_bytes())
    return dict(scenario) | changes


@pytest.mark.parametrize("column", range(4))
@pytest.mark.parametrize("world", FIVE_ARMS)
def test_epsilon_greedy_on_five_normal_arms(world, column):
    window = {"mode": "window", "size": 50} if world == "drifting" else None
    rule = {"name": "epsilon_greedy", "forgetting": window} | SETTINGS[column]
    found = result(make_design(rule, 5, outcome=NUMERIC), **example(world, runs=800))
    assert agrees(found.regret, FIVE_ARMS[world][column], found.regret.se / 5)


def test_sutton_and_bartos_testbed():
    design = make_design({"name": "epsilon_greedy"}, 10, outcome=NUMERIC)
    found = result(design, means="random", steps=1000, runs=1000)
    assert (found.regret.mean + found.total_outcome.mean) / 1000 == pytest.approx(1.54, abs=0.07)
    assert 0.75 < found.curves.best_arm_share.mean[-1] < 0.91


@pytest.mark.parametrize(
    ("arms", "steps", "runs", "expected"),
    [(2, 60, 5000, 2.29), (5, 150, 2000, 9.6), (10, 1000, 300, 28.1)],
)
def test_thompson_on_uniform_rates(arms, steps, runs, expected):
    found = result(make_design({"name": "thompson"}, arms), means="random", steps=steps, runs=runs)
    assert agrees(found.regret, expected, expected / 200)


def commit(m, arms=2, **fields):
    return make_design({"name": "explore_then_commit", "m": m}, arms, horizon=200, **fields)


def test_explore_then_commit_has_its_exact_regret_and_stays_under_its_bound():
    found = result(commit(20, outcome=NUMERIC), means=[0, 0.5], runs=3000)
    assert agrees(found.regret, 10 + 160 * 0.5 * stats.norm.sf(0.5 * math.sqrt(10)))
    assert found.regret_bound == pytest.approx(10 + 160 * 0.5 * math.exp(-20 * 0.25 / 4))
    assert found.regret.mean < found.regret_bound


def test_the_bound_takes_binary_outcomes_to_have_an_sd_of_a_half():
    found = result(commit(10), means=[0.7, 0.3], runs=300)
    assert found.regret.mean < found.regret_bound == pytest.approx(4 + 72 * math.exp(-1.6))


@pytest.mark.parametrize(
    ("m", "arms", "world"),
    [
        (101, 2, {}),
        (5, 2, {"delay": 1}),
        (5, 2, {"batch": 2}),
        (5, 2, {"lost": 0.1}),
        (5, 2, {"noise": "heavy_tailed"}),
        (5, 2, {"drift": {"rate": 0.1, "mean": [0, 1]}}),
        (5, 2, {"means": "random"}),
        (5, [{}, {"capacity": 9}], {}),
    ],
)
def test_no_bound_is_shown_where_it_does_not_hold(m, arms, world):
    found = result(commit(m, arms, outcome=NUMERIC), **{"means": [0, 1], "runs": 2} | world)
    assert found.regret_bound is None


@pytest.mark.parametrize(
    "rules",
    [
        {"burn_in": 200},
        {"min_probability": 0.4},
        {"max_probability": 0.6},
        {"block_size": 200},
        {"stopping": {"drop": {"probability": 0.4}, "after": 2, "act": True}},
    ],
)
def test_no_bound_is_shown_where_the_policy_is_overruled(rules):
    assert result(commit(10, **rules), means=[0.9, 0.1], runs=2).regret_bound is None
