import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from allocation.engine import Engine
from allocation.inference.answers import analyse
from allocation.inference.betting import STAKES, plan_bets
from tests.allocation.inference.trials import SEED, design, with_outcomes

CONTROLLED = [{"key": "a", "control": True}, "b"]
records = st.tuples(st.integers(0, 300), st.integers(0, 300))


def numeric(**outcome):
    return design(CONTROLLED, outcome={"type": "numeric", **outcome})


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(records, min_size=3, max_size=3), st.sampled_from(["maximize", "minimize"]))
def test_chances_and_losses_agree_with_draws_from_the_posteriors(counts, goal):
    arms = analyse(with_outcomes(design("abc", outcome={"goal": goal}), *counts)).arms
    draws = np.random.default_rng(0).beta(*(np.array(counts).T + 1), (200_000, 3))
    draws *= 1 if goal == "maximize" else -1
    best = draws.max(axis=1, keepdims=True)
    assert [arm.chance_best for arm in arms] == pytest.approx((draws == best).mean(0), abs=0.005)
    assert [arm.expected_loss for arm in arms] == pytest.approx((best - draws).mean(0), abs=0.003)


def test_ten_thousand_untried_arms_lose_what_the_largest_of_as_many_uniforms_would_gain():
    arms = analyse(Engine(design([str(n) for n in range(10_000)]), SEED)).arms
    assert arms[0].chance_best == pytest.approx(1e-4)
    assert arms[0].expected_loss == pytest.approx(10_000 / 10_001 - 0.5, abs=1e-4)


def test_the_loss_against_a_sure_thing_is_the_normal_partial_expectation():
    arms = [{"key": "a", "known_value": 100}, {"key": "b", "prior": {"mean": 99, "sd": 2}}]
    sure, risky = analyse(Engine(design(arms, outcome={"type": "numeric", "sd": 1}), SEED)).arms
    gain = 2 * stats.norm.pdf(0.5) - stats.norm.sf(0.5)
    assert (sure.expected_loss, risky.expected_loss) == pytest.approx((gain, gain + 1), abs=1e-4)
    assert (sure.interval.low, sure.interval.high) == (100, 100)


def test_a_retired_arm_is_out_of_the_running_but_keeps_its_interval():
    engine = with_outcomes(design("abc"), (30, 1), (5, 5), (5, 5))
    engine.amend(design([{"key": "a", "retired": True}, "b", "c"]))
    a, b, _ = analyse(engine).arms
    assert (a.chance_best, b.chance_best) == (None, pytest.approx(0.5))
    assert a.interval.low > 0.5


def test_a_policy_that_has_committed_does_not_hide_later_outcomes():
    made = design(policy={"name": "explore_then_commit", "m": 2})
    assert analyse(with_outcomes(made, (2, 50), (20, 20))).arms[1].chance_best > 0.999


@pytest.mark.parametrize("rate", [0.5, 0.2, 0.01])
def test_the_exact_chance_of_ever_missing_a_rate_is_under_five_percent(rate):
    from benchmarks.coverage import chance_of_ever_missing

    assert 0.005 < chance_of_ever_missing(rate, 600, horizon=600) <= 0.05


@pytest.mark.parametrize("count", [10, 30, 100, 1000, 100_000])
@pytest.mark.parametrize("rate", [0.5, 0.3, 0.1, 0.9])
def test_a_binary_interval_is_at_most_1_8_times_the_naive_one(count, rate):
    ones = round(count * rate)
    interval = analyse(with_outcomes(design(), (ones, count - ones))).arms[0].interval
    assert interval.high - interval.low <= 1.8 * 2 * 1.96 * math.sqrt(rate * (1 - rate) / count)


@pytest.mark.parametrize("counts", [(10, 10), (40, 300), (100, 100), (200, 200), (300, 20)])
def test_a_difference_within_a_planned_horizon_is_at_most_1_8_times_the_naive_one(counts):
    engine = with_outcomes(design(CONTROLLED), *((count // 2, count // 2) for count in counts))
    interval = analyse(engine, planned_horizon=417).arms[1].difference_interval
    naive = 2 * 1.96 * math.sqrt(sum(0.25 / count for count in counts))
    assert naive < interval.high - interval.low <= 1.8 * naive


@settings(derandomize=True, max_examples=60, deadline=None)
@given(records, records)
def test_a_difference_is_bounded_where_a_search_of_both_capitals_says(first, second):
    found = analyse(with_outcomes(design(CONTROLLED), first, second)).arms[1].difference_interval
    bets, grid = plan_bets(True, None), np.linspace(0, 1, 1001)

    def growths(ones, zeros):
        logs = ones * STAKES - (ones + zeros) * np.log1p(np.outer(grid, np.expm1(STAKES)))
        return np.exp(logs.clip(-300, 300))

    assert bets.pair_shares.sum() == pytest.approx(1)
    kept = growths(*second) @ bets.pair_shares @ growths(*first[::-1]).T < 40
    assert found.low == pytest.approx((grid[:, None] - 1 + grid)[kept].min(), abs=0.002)
    assert found.low <= (grid[:, None] - 1 + grid)[kept].min() + 1e-6


@pytest.mark.parametrize(
    ("outcome", "draw", "mean"),
    [
        ({"sd": 2.17}, lambda random: random.lognormal(), math.exp(0.5)),
        ({"sd": 1}, lambda random: 10 * (random.random() < 0.01), 0.1),
        ({"min": -5, "max": 95}, lambda random: 100 * random.beta(0.05, 0.95) - 5, 0),
    ],
)
def test_sequences_hold_at_every_look_on_skewed_outcomes(outcome, draw, mean):
    random, missed = np.random.default_rng(1), 0
    for _ in range(100):
        engine, misses = Engine(numeric(**outcome), SEED), False
        for size in (2, 2, 4, 8, 16, 32, 64, 128):
            engine.enrol([0, 1] * size)
            engine.observe([0, 1] * size, [draw(random) for _ in range(2 * size)])
            arm = analyse(engine).arms[1]
            for interval, truth in ((arm.interval, mean), (arm.difference_interval, 0)):
                misses |= not (interval.low or -math.inf) <= truth <= (interval.high or math.inf)
        missed += misses
    assert missed <= 5
    assert arm.interval.high - arm.interval.low < 25


def test_bounded_outcomes_that_vary_little_get_a_narrow_interval():
    values = np.random.default_rng(0).normal(50, 1, 1000)
    interval = analyse(with_outcomes(numeric(min=0, max=100), values)).arms[0].interval
    # Going by the range alone, as Hoeffding's inequality does, gives 8.6 even for one look.
    assert interval.low < 50 < interval.high < interval.low + 1.2


def test_unbounded_outcomes_of_unknown_spread_get_no_interval_but_a_way_out():
    found = analyse(with_outcomes(numeric(min=0), [1, 2, 3], [4, 5, 9]))
    assert [arm.interval for arm in found.arms] == [None, None]
    assert "a min and a max" in found.no_intervals_because
    assert not found.guaranteed
    assert found.arms[1].chance_best > 0.5


def test_a_known_sd_that_the_outcomes_contradict_voids_the_guarantee():
    values = np.random.default_rng(0).normal(0, 5, 50)
    assert analyse(with_outcomes(numeric(sd=5), values)).guaranteed
    assert not analyse(with_outcomes(numeric(sd=1), values)).guaranteed


@pytest.mark.parametrize("outcome", [{}, {"sd": 1}, {"min": 0, "max": 1e100}, {"sd": 1e-200}])
@pytest.mark.parametrize("values", [[], [0], [0, 0], [7, 7, 7], [1e100, 0, 1e-100]])
def test_too_little_data_gives_valid_json(outcome, values):
    found = analyse(with_outcomes(numeric(**outcome), values, values[:1]))
    assert found.model_validate_json(found.model_dump_json()) == found
    assert sum(arm.chance_best for arm in found.arms) == pytest.approx(1)
