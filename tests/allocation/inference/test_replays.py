import itertools

import numpy as np
import pytest

from allocation.inference.rerandomisation import rerandomise
from allocation.inference.script import NoAnswer
from allocation.inference.weighting import weighted_estimates
from tests.allocation.inference.trials import SEED, coins, design, run

CONTROLLED = [{"key": "a", "control": True}, "b"]
NUMERIC = {"type": "numeric"}


def refused(method, script, seed=SEED):
    with pytest.raises(NoAnswer) as refusal:
        method(script, seed)
    return refusal.value.code


def test_for_one_even_batch_the_p_value_is_that_of_the_permutation_test():
    values = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3]
    script = run(design(policy="fixed", outcome=NUMERIC), lambda n, _: values[n], 10, batch=10)
    own = abs(np.dot(values, script.tape().arms) - sum(values) / 2)
    gaps = [abs(sum(half) - sum(values) / 2) for half in itertools.combinations(values, 5)]
    found = rerandomise(script, SEED, 3999)
    assert found.p_value == pytest.approx(np.mean(np.array(gaps) >= own), abs=0.025)
    assert found.p_value == (1 + found.as_extreme) / 4000
    assert rerandomise(script, SEED, 3999) == found


def test_a_large_effect_gets_the_smallest_p_value_and_none_gets_the_largest():
    made = design(min_probability=0.2)
    assert rerandomise(run(made, coins([0.1, 0.9]), 80), SEED, 99).p_value == 0.01
    assert rerandomise(run(made, lambda *_: 1, 80), SEED, 99).p_value == 1


@pytest.mark.parametrize("drift", [0, 0.8])
def test_a_true_null_is_rejected_at_most_five_percent_of_the_time(drift):
    from benchmarks.coverage import rejections

    made = design(policy={"name": "epsilon_greedy", "epsilon": 0.2}, horizon=60)
    valid, naive = rejections(made, drift, trials=600)
    assert 0.02 < valid < 0.05 + 2.5 * (0.05 * 0.95 / 600) ** 0.5
    assert naive > 0.12 or not drift


def test_a_test_that_cannot_be_made_says_why():
    greedy = design(policy={"name": "epsilon_greedy", "epsilon": 0})
    assert refused(rerandomise, run(greedy, lambda _, arm: arm, 40)) == "not_randomised"
    assert refused(rerandomise, run(design(), coins([0.5, 0.5]), 1)) == "too_few_outcomes"
    dear = design(["a", {"key": "b", "effort": 3}], budget=1000)
    assert refused(rerandomise, run(dear, coins([0.5, 0.5]), 30)) == "length_depends_on_arms"
    script = run(design(), coins([0.5, 0.5]), 30)
    assert refused(rerandomise, script, b"another seed") == "not_reproduced"


def test_with_even_batches_the_weighted_estimate_is_the_plain_mean():
    random = np.random.default_rng(0)
    made = design(CONTROLLED, "fixed", outcome=NUMERIC)
    script = run(made, lambda _, arm: 1e9 + arm + random.normal(), 800, batch=4)
    tape, (a, b) = script.tape(), weighted_estimates(script, SEED).arms
    assert b.mean.estimate == pytest.approx(tape.values[tape.arms == 1].mean(), abs=1e-5)
    assert (a.draws, b.mean.se) == (200, pytest.approx(400**-0.5, rel=0.15))
    assert b.difference.interval.low < 1 < b.difference.interval.high
    assert a.difference is None


@pytest.mark.parametrize("rails", [{}, {"block_size": 5, "burn_in": 8}])
def test_weighted_intervals_cover_about_as_often_as_they_claim(rails):
    from benchmarks.coverage import weighted_coverage

    made = design(policy="gittins", min_probability=0.15, horizon=300, **rails)
    assert 0.91 < weighted_coverage(made, [0.4, 0.5], trials=200) < 0.98


def test_weighted_estimates_need_a_floor_and_enough_draws():
    assert refused(weighted_estimates, run(design(), coins([0.5, 0.5]), 50)) == "no_floor"
    script = run(design(min_probability=0.2), coins([0.5, 0.5]), 500, batch=100)
    arm = weighted_estimates(script, SEED).arms[0]
    assert (arm.mean, arm.draws) == (None, 5)
    assert "one draw" in arm.no_estimate_because
