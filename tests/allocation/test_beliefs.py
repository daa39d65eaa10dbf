"""What a trial believes about its arms, from the state that an engine keeps."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from allocation.beliefs import beta_belief, learn_beta, learn_pool, numeric_belief
from allocation.state import State
from tests.allocation.engines import NUMERIC, make_design, record, sample

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def state(arms, **fields):
    made = State(make_design(arms=arms, **fields), bytes(32))
    made.refresh()
    return made


def beliefs(arms, **outcome):
    made = state(arms, outcome=NUMERIC | outcome)
    pool = learn_pool(made.trial, made.arms)
    return [numeric_belief(made.trial, arm, pool) for arm in made.arms]


def seen(*values):
    if len(values) < 2:
        return {"history": {"count": 1, "mean": values[0]}} if values else {}
    return sample(len(values), float(np.mean(values)), float(np.std(values, ddof=1)))


def test_a_given_prior_and_sd_give_the_conjugate_posterior():
    arm = {"prior": {"mean": 10, "sd": 2}} | sample(5, 16)
    precision = 1 / 2**2 + 5 / 3**2
    expected = ((10 / 2**2 + 5 * 16 / 3**2) / precision, precision * 3**2, 3, math.inf)
    assert beliefs([arm, sample(9, -50)], sd=3)[0] == pytest.approx(expected)


def test_a_given_prior_keeps_its_width_while_the_variance_is_unknown():
    for others in ([], [sample(20, 3, 100)]):
        belief = beliefs([{"prior": {"mean": 10, "sd": 2}}, *others])[0]
        assert (belief.mean, belief.sd / math.sqrt(belief.n)) == pytest.approx((10, 2))


def test_an_untried_arm_is_centred_on_the_arms_and_not_on_the_favourite():
    assert beliefs([{}, sample(1000, 9), sample(2, 1), sample(2, 2)])[0].mean == pytest.approx(4)


def test_the_learned_prior_is_never_worth_more_than_one_and_a_half_outcomes():
    assert beliefs([{}, *[sample(50, 7, 10)] * 30])[0].n == pytest.approx(1.5)


def test_arms_far_apart_are_not_drawn_together_or_thought_noisy():
    low, high = beliefs([sample(200, 0), sample(200, 1000)])
    assert (low.mean, high.mean) == pytest.approx((0, 1000), abs=1e-3)
    assert low.sd == pytest.approx(1, rel=0.05)


def test_with_many_outcomes_each_arm_has_its_own_sd():
    quiet, wild = beliefs([sample(10**8, 0, 1), sample(10**8, 0, 100)])
    assert (quiet.sd, wild.sd) == pytest.approx((1, 100), rel=0.01)


def test_equal_outcomes_do_not_make_an_arm_certain():
    assert beliefs([seen(2, 2, 2), sample(20, 1, 0.8)])[0].sd > 0.5


def test_one_bad_result_leaves_an_untried_arm_a_chance_against_the_sure_thing():
    sure, _, untried = beliefs([{"known_value": 0}, seen(-10), {}], sd=1)
    assert (sure.mean, sure.sd) == (0, 0)
    assert untried.mean + untried.sd / math.sqrt(untried.n) > 0


def test_lower_is_better_turns_the_beliefs_over():
    arms = [{"prior": {"mean": 3, "sd": 1}}, seen(1, 5), seen(9), {"known_value": 4}]
    turned = [belief._replace(mean=-belief.mean) for belief in beliefs(arms, goal="minimize")]
    assert turned == beliefs(arms)


awkward = st.sampled_from([0.0, 0.1, 1.0, -3.0, 1e-300, 1e-160, 1e99, -1e99])
widths = st.sampled_from([1e-300, 1.0, 1e100])
priors = st.just({}) | st.builds(lambda m, s: {"prior": {"mean": m, "sd": s}}, awkward, widths)


@quick
@given(st.lists(st.tuples(st.lists(awkward, max_size=3), priors), min_size=1), st.none() | widths)
def test_any_evidence_gives_a_finite_belief_with_room_to_learn(arms, sd):
    for belief in beliefs([seen(*values) | prior for values, prior in arms], sd=sd):
        assert abs(belief.mean) < 2e99
        assert 0 < belief.n < math.inf
        assert 0 < belief.sd < math.inf
        assert belief.dof > 2


@pytest.mark.parametrize("value", [0.0, 0.1, -7e20])
def test_when_all_is_equal_only_the_counts_tell_arms_apart(value):
    found = beliefs([{}, seen(value), sample(3, value, 0)])
    errors = [belief.sd / math.sqrt(belief.n) for belief in found]
    assert {belief.mean for belief in found} == {value}
    assert value + errors[0] > value + errors[1] > value + errors[2] > value


@quick
@given(
    st.lists(st.lists(st.integers(-9, 9), max_size=4), max_size=5),
    st.sampled_from([1e-9, 2.54, 1e12]),
    st.integers(-1000, 1000),
)
def test_beliefs_follow_the_unit_and_the_origin(arms, unit, origin):
    arms = [[1], [2], *arms]
    plain = beliefs([seen(*values) for values in arms])
    moved = beliefs([seen(*(unit * (value + origin) for value in values)) for values in arms])
    for before, after in zip(plain, moved, strict=True):
        back = after._replace(mean=after.mean / unit - origin, sd=after.sd / unit)
        assert back == pytest.approx(before, rel=1e-6, abs=1e-9)


def test_the_learned_beta_prior_starts_uniform():
    assert learn_beta(state([{}, {}]).arms) == (1, 1)


@pytest.mark.parametrize("rate", [0.001, 0.01, 0.3, 0.99])
def test_the_learned_beta_prior_is_weak_and_near_the_usual_rate(rate):
    wins = round(rate * 10_000)
    alpha, beta = learn_beta(state([record(wins, 10_000 - wins)] * 20).arms)
    assert min(alpha, beta) == 1
    assert alpha / beta == pytest.approx(rate / (1 - rate), rel=0.2)


def test_a_favourite_with_most_of_the_outcomes_moves_the_beta_prior_one_rung_at_most():
    others = [record(2, 198)] * 30
    _, alone = learn_beta(state(others).arms)
    _, beside = learn_beta(state([record(5000, 95_000), *others]).arms)
    assert 1 <= alone / beside < 1.5


def test_learned_beta_priors_take_few_values_all_whole():
    found = {learn_beta(state([record(20, losses)] * 9).arms) for losses in range(1000, 4000, 50)}
    assert len(found) <= 5
    assert all(beta.is_integer() for _, beta in found)


def test_only_an_arm_without_a_prior_takes_the_learned_one():
    plain, own = state([record(3, 40), record(3, 40) | {"prior": {"alpha": 2, "beta": 5}}]).arms
    assert beta_belief(plain, 1.0, 91.0) == (4, 131)
    assert beta_belief(own, 1.0, 91.0) == (5, 45)
