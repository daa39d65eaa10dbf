"""Each mode of forgetting, seen through the estimates and the choices that it leads to."""

import numpy as np
import pytest

from tests.allocation.engines import (
    NUMERIC,
    chances,
    dumps,
    make_design,
    make_engine,
    play,
    record,
    report,
    sample,
)

MODES = ["window", "blocks", "exponential", "random_walk", "change_detection"]


def forgetful(mode, name="epsilon_greedy", **settings):
    return {"name": name, "forgetting": {"mode": mode, **settings}}


def posterior_mean(values, weights):
    return (1 + np.dot(values, weights)) / (2 + np.sum(weights))


def estimate(engine, arm=0):
    return engine.describe()[arm].estimate


VALUES = [1, 1, 0, 1, 0, 0, 1]


@pytest.mark.parametrize(
    ("policy", "weights"),
    [
        (forgetful("window", size=3), [0, 0, 0, 0, 1, 1, 1]),
        (forgetful("blocks", size=3, weight=0.5), [0.25] * 3 + [0.5] * 3 + [1]),
        (forgetful("exponential", weight=0.9), 0.9 ** np.arange(6, -1, -1)),
    ],
)
def test_outcomes_are_weighted_as_the_mode_says(policy, weights):
    engine = make_engine(policy)
    report(engine, 0, VALUES)
    assert estimate(engine) == pytest.approx(posterior_mean(VALUES, weights))
    assert engine.describe()[0].mean == 4 / 7


def test_a_random_walk_is_a_kalman_filter():
    engine = make_engine(forgetful("random_walk", step=0.3), [sample(4, 2), {}], outcome=NUMERIC)
    mean, variance = 2, 1 / 4
    for value, idle in [(3, 0), (-1, 5), (7, 2)]:
        report(engine, 1, [0] * idle)
        report(engine, 0, [value])
        variance += 0.09 * (idle + 1)
        gain = variance / (variance + 1)
        mean, variance = mean + gain * (value - mean), variance * (1 - gain)
        assert estimate(engine) == pytest.approx(mean)


def test_history_leaves_the_window_first():
    engine = make_engine(forgetful("window", size=10), [record(100, 0)])
    report(engine, 0, [0] * 4)
    assert estimate(engine) == pytest.approx(7 / 12)


def test_a_value_that_has_left_the_window_leaves_nothing_behind():
    engine = make_engine(forgetful("window", size=3), 2, outcome=NUMERIC)
    report(engine, 0, [1e90, 0.1, 0.1, 0.1])
    report(engine, 1, [0.1])
    assert chances(engine) == [0.5, 0.5]


def test_an_idle_arm_grows_uncertain_without_being_rewritten():
    engine = make_engine(forgetful("exponential", weight=0.9))
    report(engine, 0, VALUES)
    before = engine.describe()[0].estimate_sd
    engine.take_changed()
    report(engine, 1, [1] * 5)
    assert engine.take_changed() == [1]
    assert estimate(engine) == pytest.approx(posterior_mean(VALUES, 0.9 ** np.arange(11, 4, -1)))
    assert engine.describe()[0].estimate_sd > before


def test_a_shift_drops_old_results_and_explores_for_a_while():
    policy = forgetful("change_detection", explore=0.4, explore_for=20) | {"epsilon": 0}
    engine = make_engine(policy, [record(500, 0), record(1, 1)])
    report(engine, 0, [1] * 40)
    assert chances(engine) == [1, 0]
    report(engine, 0, [0] * 6)
    assert estimate(engine) == pytest.approx(1 / 8)
    assert chances(engine) == pytest.approx([0.2, 0.8])
    report(engine, 1, [1] * 20)
    assert chances(engine) == [0, 1]


@pytest.mark.parametrize("outcome", [{}, NUMERIC, NUMERIC | {"sd": 1}])
def test_steady_arms_seldom_look_shifted(outcome):
    engine = make_engine(forgetful("change_detection"), 20, outcome=outcome)
    random = np.random.default_rng(1)
    for arm in range(20):
        report(engine, arm, random.normal(size=500) if outcome else random.integers(2, size=500))
    assert engine.state.arms["changes"].sum() <= 10  # one in 1,000 outcomes


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["epsilon_greedy", "thompson", "ucb"])
@pytest.mark.parametrize("outcome", [{}, NUMERIC])
def test_a_leader_that_has_gone_bad_is_left(mode, name, outcome):
    engine, random = (
        make_engine(forgetful(mode, name), 2, outcome=outcome),
        np.random.default_rng(1),
    )
    report(engine, 0, random.random(3000) < 0.9)
    report(engine, 1, random.random(3000) < 0.6)
    arms = play(engine, lambda arm: random.random() < [0.1, 0.6][arm], 300)
    assert np.mean(arms[150:]) > 0.7


ORDERED = [*map(forgetful, MODES), {"name": "win_stay"}, {"name": "explore_then_commit", "m": 9}]


@pytest.mark.parametrize("policy", ORDERED)
def test_relearning_after_a_correction_equals_never_having_erred(policy):
    random = np.random.default_rng(2)
    arms, values = random.integers(3, size=300), random.normal(size=300)
    right, corrected = (make_engine(policy, outcome=NUMERIC) for _ in range(2))
    for engine, first in ((right, values[0]), (corrected, 1e90)):
        engine.enrol(arms)
        engine.observe(arms, [first, *values[1:]])
    corrected.reopen(arms[0], "observed", 1e90)
    corrected.observe(arms[:1], values[:1])
    assert corrected.order_matters
    corrected.relearn(arms, values)
    assert dumps(corrected) == dumps(right)
    assert corrected.describe() == right.describe()


@pytest.mark.parametrize("before", [{"name": "ucb"}, forgetful("window", size=2)])
@pytest.mark.parametrize("after", [{"name": "ucb"}, forgetful("window", size=5)])
def test_a_change_of_policy_equals_having_always_had_it(before, after):
    amended, always = make_engine(before), make_engine(after)
    for engine in (amended, always):
        report(engine, 1, VALUES)
    amended.amend(make_design(after))
    if amended.order_matters:
        amended.relearn([1] * 7, VALUES)
    assert dumps(amended) == dumps(always)
