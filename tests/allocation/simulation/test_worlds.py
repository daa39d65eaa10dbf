import math

import numpy as np
import pytest
from scipy import stats

from allocation.simulation import Drift, Scenario, simulate, trace
from tests.allocation.engines import GREEDY, NUMERIC, make_design
from tests.allocation.simulation.worlds import EVEN, PROJECT, agrees, outcomes, projects, result

LOGNORMAL_SD = math.sqrt(math.e * (math.e - 1))


@pytest.mark.parametrize(
    ("outcome", "noise", "expected"),
    [
        ({}, "normal", stats.norm(3, 2)),
        ({}, "heavy_tailed", stats.t(3, 3, 2 / math.sqrt(3))),
        (
            {},
            "skewed",
            stats.lognorm(1, 3 - 2 * math.sqrt(math.e) / LOGNORMAL_SD, 2 / LOGNORMAL_SD),
        ),
        ({"min": 0, "max": 10}, "normal", stats.beta(1.275, 2.975, 0, 10)),
        ({"min": 1}, "normal", stats.lognorm(math.sqrt(math.log(2)), 1, math.sqrt(2))),
    ],
)
def test_numeric_outcomes_have_the_stated_shape_mean_and_sd(outcome, noise, expected):
    assert (expected.mean(), expected.std()) == pytest.approx((3, 2))
    values = outcomes(NUMERIC | outcome, means=[3], sd=2, noise=noise)
    assert stats.kstest(values, expected.cdf).pvalue > 1e-4


@pytest.mark.parametrize("bounds", [{"max": 1}, {"min": 0, "max": 1}])
def test_bounds_hold_without_moving_the_mean(bounds):
    values = outcomes(NUMERIC | bounds, means=[0.9], sd=0.4)
    assert bounds.get("min", -np.inf) <= values.min() and values.max() <= 1
    assert values.mean() == pytest.approx(0.9, abs=0.01)


def test_the_designs_own_sd_is_the_default():
    assert outcomes(NUMERIC | {"sd": 7}, means=[0]).std() == pytest.approx(7, rel=0.02)


def test_data_are_drawn_evenly_from_the_arms_own_rows():
    values = outcomes(NUMERIC, data={"other": [99], "arm0": [1, 1, 2, 7]})
    kinds, counts = np.unique(values, return_counts=True)
    assert kinds.tolist() == [1, 2, 7]
    assert counts / len(values) == pytest.approx([0.5, 0.25, 0.25], abs=0.01)


@pytest.mark.parametrize(
    ("outcome", "world", "gap"),
    [
        ({}, {"means": "random"}, 1 / 3),
        ({}, {"mean_range": [0.02, 0.03]}, 0.01 / 3),
        (NUMERIC, {"means": "random"}, 2 / math.sqrt(math.pi)),
        (NUMERIC | {"min": 0, "max": 6}, {"means": "random"}, 2),
    ],
)
def test_random_means_lie_as_far_apart_as_they_should(outcome, world, gap):
    found = result(make_design(EVEN, 2, outcome=outcome), steps=2, runs=5000, **world)
    assert agrees(found.regret, gap)


def test_an_even_split_has_the_figures_that_arithmetic_gives():
    found = result(make_design(EVEN, 2, horizon=100), means=[0.3, 0.5], runs=2000)
    assert found.regret.mean == pytest.approx(10)
    assert found.best_arm_share.mean == 0.5
    assert [arm.pulls.mean for arm in found.arms] == [50, 50]
    assert agrees(found.total_outcome, 40) and agrees(found.ends_on_best, 0.5)
    assert found.total_outcome.se == pytest.approx(math.sqrt(23 / 2000), rel=0.06)
    assert found.curves.regret.mean[1::2] == pytest.approx(np.arange(1, 51) * 0.2)
    wins = np.arange(51)
    worse, better = stats.binom(50, 0.3), stats.binom(50, 0.5)
    assert agrees(found.finds_best, better.pmf(wins) @ (worse.cdf(wins) - worse.pmf(wins) / 2))


@pytest.mark.parametrize("kind", ["binary", "numeric"])
def test_where_lower_is_better_the_lowest_mean_is_best(kind):
    design = make_design(GREEDY, 2, outcome={"type": kind, "goal": "minimize"})
    found = result(design, means=[1, 0], steps=10, runs=5, sd=0 if kind == "numeric" else None)
    assert (found.regret.mean, found.best_arm_share.mean, found.finds_best.mean) == (1, 0.9, 1)


def test_a_retired_arm_is_not_the_best():
    design = make_design(GREEDY, [{"retired": True}, {}])
    assert result(design, means=[0.9, 0.1], steps=10, runs=2).regret.mean == 0


def test_drift_moves_a_mean_at_its_rate():
    drift = Drift(rate=0.1, mean=[-1, 2])
    design = make_design(EVEN, 1, outcome=NUMERIC)
    found = result(design, means=[0], sd=0, drift=drift, steps=100, runs=3000)
    assert agrees(found.total_outcome, 0.1 * 0.5 * sum(range(100)))


def test_drift_keeps_the_sd_above_its_floor_and_a_rate_within_its_bounds():
    shrinking = Drift(rate=1, mean=[0, 0], sd=[-1, -1], min_sd=0.5)
    assert outcomes(NUMERIC, means=[0], drift=shrinking).std() == pytest.approx(0.5, rel=0.02)
    rising = Drift(rate=1, mean=[0.5, 0.5])
    found = result(make_design(EVEN, 2), means=[0, 1], drift=rising, steps=50, runs=100)
    assert found.regret.mean <= 1.5


def test_outcomes_arrive_after_their_delay_at_the_end_of_a_batch():
    run = trace(make_design(), Scenario(means="random", steps=11, batch=3, delay=2))
    assert [each.decided_after for each in run.allocations] == [0, 0, 0, 3, 3, 3, 6, 6, 6, 9, 9]
    assert [each.reported_after for each in run.allocations] == [3, 6, 6, 6, 9, 9, 9] + [11] * 4


def test_lost_outcomes_teach_nothing_but_still_happen():
    found = result(make_design(GREEDY, 2), means=[0, 1], steps=50, lost=1, runs=300)
    assert agrees(found.best_arm_share, 0.5) and agrees(found.total_outcome, 25)
    run = trace(make_design(), Scenario(means="random", steps=10_000, lost=0.2))
    assert np.mean([each.lost for each in run.allocations]) == pytest.approx(0.2, abs=0.02)


def test_a_run_ends_at_the_horizon_and_its_curves_stay_level():
    found = result(make_design(EVEN, 2, horizon=10), means=[0, 1], steps=20, batch=4, runs=3)
    assert found.allocations.mean == 10
    assert found.curves.total_outcome.mean[9:] == [5] * 11


def test_the_best_arm_is_the_best_for_its_effort():
    design = make_design(EVEN, [{"effort": 1}, {"effort": 4}], budget=50)
    found = result(design, means=[0.3, 0.8], runs=10)
    assert (found.effort.mean, found.allocations.mean) == (50, 20)
    assert found.regret.mean == pytest.approx(10 * 0.5)
    assert found.effort_regret.mean == pytest.approx(50 * 0.3 - 10 * 1.1)


def test_a_sure_thing_pays_its_known_value():
    design = make_design(GREEDY, [{"known_value": 50}, {}], outcome=NUMERIC)
    found = result(design, means=[0], sd=0, steps=10, runs=3)
    assert found.total_outcome.mean == 450
    assert result(design, data={"arm1": [0]}, steps=10, runs=3).total_outcome.mean == 450


def test_a_project_follows_its_own_chain():
    found = result(projects([{"stages": PROJECT}]), runs=20_000)
    reached, starts = np.array([1, 0.3, 0.15, 0.09]), np.array([0, 1, 3, 6])
    rewards = reached * [-1, -4, -20, 300]
    assert agrees(found.allocations, reached.sum())
    assert agrees(found.effort, reached @ [1, 2, 3, 1])
    assert agrees(found.total_outcome, rewards.sum())
    assert agrees(found.discounted_outcome, rewards @ 0.95**starts)
    assert found.regret is None


def test_a_project_that_is_not_worth_funding_gets_nothing():
    found = result(projects([{"stages": [{"key": "waste", "reward": -1}]}]), runs=3)
    assert (found.allocations.mean, found.total_outcome.mean) == (0, 0)


def test_designs_side_by_side_meet_the_same_luck():
    designs = {"one": make_design(EVEN, 2), "other": make_design(EVEN | {"repeats": 5}, 2)}
    first, second = simulate(designs, Scenario(means="random", steps=50, runs=100)).designs
    assert first.total_outcome.se > 0
    assert second.difference.total_outcome.model_dump() == {"mean": 0, "se": 0}
