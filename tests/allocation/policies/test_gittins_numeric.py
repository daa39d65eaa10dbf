"""The Gittins policy on numeric outcomes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from allocation import normal_index, normal_unknown_variance_index
from tests.allocation.engines import NUMERIC, allocate, chances, make_engine, play, report, sample

DEFAULT = {"name": "gittins"}
quick = settings(derandomize=True, deadline=None, max_examples=30, database=None)


def rated(ratings, untried=20, outcome=NUMERIC, **fields):
    engine = make_engine(DEFAULT, len(ratings) + untried, outcome=outcome, **fields)
    for arm, values in enumerate(ratings):
        report(engine, arm, values)
    return engine


def course(outcomes, batch, outcome=NUMERIC, **fields):
    """The arms chosen when each arm's outcomes come from its row, in order."""
    engine = make_engine(DEFAULT, len(outcomes), outcome=outcome, **fields)
    rows = [iter(row) for row in outcomes]
    return play(engine, lambda arm: next(rows[arm]), outcomes.shape[1], batch)


def world(seed, whole):
    random = np.random.default_rng(seed)
    means = random.uniform(0.2, 0.9, (5, 1))
    return random.binomial(2, means, (5, 40)) if whole else random.normal(means, 0.5, (5, 40))


@quick
@given(
    seed=st.integers(0, 1000),
    unit=st.sampled_from([1e-9, 0.37, 1000.0, 3e12]),
    origin=st.sampled_from([0.0, -7.3, 1e4]),
    batch=st.sampled_from([1, 8]),
    horizon=st.sampled_from([None, 40]),
)
def test_decisions_depend_on_neither_unit_nor_origin(seed, unit, origin, batch, horizon):
    outcomes = world(seed, whole=False)
    moved = course((outcomes + origin) * unit, batch, horizon=horizon)
    assert moved == course(outcomes, batch, horizon=horizon)


@quick
@given(seed=st.integers(0, 1000), unit=st.sampled_from([1e-9, 0.37, 25.0]), origin=st.just(3.3))
def test_nor_do_the_indices_of_ratings_whose_ties_rounding_may_break(seed, unit, origin):
    random = np.random.default_rng(seed)
    ratings = [np.array([0, 2]), *(row[: random.integers(1, 4)] for row in world(seed, True))]
    plain = rated(ratings, 3).describe()
    moved = rated([(row + origin) * unit for row in ratings], 3).describe()
    assert [view.index / unit - origin for view in moved] == pytest.approx(
        [view.index for view in plain]
    )


@quick
@given(seed=st.integers(0, 1000), whole=st.booleans())
def test_minimizing_a_cost_is_maximizing_its_negative(seed, whole):
    outcomes = np.minimum(world(seed, whole), 2)
    costs = course(-outcomes, 1, NUMERIC | {"goal": "minimize", "min": -2})
    assert costs == course(outcomes, 1, NUMERIC | {"max": 2})


@quick
@given(seed=st.integers(0, 1000), whole=st.booleans(), horizon=st.sampled_from([None, 40]))
def test_with_nothing_pending_the_highest_index_wins(seed, whole, horizon):
    outcomes = world(seed, whole)
    engine = rated([[0.0, 2.0]], 4, horizon=horizon)
    for step in range(40):
        shown = [view.index for view in engine.describe()]
        [arm] = allocate(engine)
        assert shown[arm] == max(shown)
        engine.observe([arm], [outcomes[arm, step]])


def test_a_discount_gives_the_index_of_the_conjugate_posterior():
    arm = {"prior": {"mean": 10, "sd": 3}, "effort": 2} | sample(3, 14)
    engine = make_engine(DEFAULT | {"discount": 0.95}, [arm], outcome=NUMERIC | {"sd": 3})
    expected = (13 + 3 * normal_index(4, 0.95**2)) / (1 + 0.95)
    assert engine.describe()[0].index == pytest.approx(expected, rel=1e-4)


def test_a_discount_also_prices_an_unknown_variance():
    engine = make_engine(DEFAULT | {"discount": 0.99}, [sample(100, 5, 2)], outcome=NUMERIC)
    # The learned prior adds 1.5 observations, and the pooled variance 8 degrees of freedom.
    expected = 2 * normal_unknown_variance_index(101.5, 0.99, dof=107)
    assert engine.describe()[0].bonus == pytest.approx(expected, rel=2e-3)


def test_a_hundred_arms_need_not_each_be_tried():
    random = np.random.default_rng(0)
    means, engine = random.normal(size=130), rated([], 130, horizon=100)
    assert len(set(play(engine, lambda arm: random.normal(means[arm]), 100))) < 65


def test_no_index_passes_a_stated_maximum():
    views = rated([[9.5, 1], [8.0]], outcome=NUMERIC | {"max": 10}, horizon=10_000).describe()
    assert all(view.estimate < view.index < 10 for view in views)


@pytest.mark.parametrize("horizon", [None, 1000])
def test_an_arm_with_nothing_but_top_marks_is_kept(horizon):
    engine = rated([[2] * 6, [2, 0], [2, 1], [0], [1], [2, 2, 0]], horizon=horizon)
    assert chances(engine)[0] == 1


def test_what_looks_like_the_top_of_the_scale_does_not_hide_untried_arms_for_good():
    engine = rated([[2], [2, 0], [2, 1], [0], [1]], untried=3)
    means = [2, 1, 1, 0, 1, 9, 9, 9]
    assert set(play(engine, means.__getitem__, 100)[-20:]) <= {5, 6, 7}


def test_a_quiet_arm_with_a_rare_large_prize_is_found_in_the_end():
    engine, prizes = rated([[1.0], [0.0]], untried=0), iter([0.0] * 5 + [100.0] * 10_000)
    chosen = play(engine, lambda arm: next(prizes) if arm else 1.0, 10_000, batch=50)
    assert set(chosen[-50:]) == {1}


def test_an_unlucky_arm_is_tried_again_as_the_trial_grows():
    engine = make_engine(DEFAULT, [sample(4, -1), sample(200, 0.5)], outcome=NUMERIC | {"sd": 1})
    assert chances(engine) == [0, 1]
    report(engine, 1, [-0.5, 1.5] * 50_000)
    assert chances(engine) == [1, 0]


def test_untried_arms_go_on_against_a_sure_thing_that_is_all_there_is_to_go_by():
    offer, venture = make_engine(DEFAULT, [{"known_value": 70}, {}], outcome=NUMERIC).describe()
    assert (offer.index, venture.advice, venture.probability) == (70, "go_on", 1)
