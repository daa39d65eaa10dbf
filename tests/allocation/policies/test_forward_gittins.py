"""The forward-looking Gittins rule, against exact sums and its authors' figures."""

import numpy as np
import pytest
from scipy.stats import norm

from allocation import bernoulli_index, normal_index
from allocation.simulation import Scenario, simulate
from tests.allocation.engines import (
    allocate,
    make_design,
    make_engine,
    record,
    redraw,
    report,
    sample,
    tally,
)

FORWARD = {"name": "forward_gittins", "discount": 0.9}


def exact_places(states, left):
    """Each arm's expected places among the next `left`, over every path of outcomes."""
    places = np.zeros(len(states))
    if not left:
        return places
    indices = [bernoulli_index(*state, 0.9) for state in states]
    leaders = np.flatnonzero(np.isclose(indices, max(indices)))
    for arm in leaders:
        alpha, beta = states[arm]
        places[arm] += 1
        for after, weight in [((alpha + 1, beta), alpha), ((alpha, beta + 1), beta)]:
            following = [*states[:arm], after, *states[arm + 1 :]]
            places += weight / (alpha + beta) * exact_places(following, left - 1)
    return places / len(leaders)


def average_shares(engine, count=1):
    return np.mean([engine.shares(count) for _ in redraw(engine, 300, count)], axis=0)


@pytest.mark.parametrize(
    "records", [[(1, 1), (0, 0)], [(3, 1), (2, 1), (0, 0)], [(0, 0)] * 3, [(30, 2), (1, 5)]]
)
@pytest.mark.parametrize(("block", "count"), [({"block_size": 5}, 1), ({}, 5)])
def test_a_probability_is_the_expected_share_of_the_block(records, block, count):
    engine = make_engine(FORWARD, [record(*pair) for pair in records], **block)
    exact = exact_places([(wins + 1, losses + 1) for wins, losses in records], 5) / 5
    assert average_shares(engine, count) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_numeric_leader_keeps_the_second_place_as_often_as_its_outcome_allows(sign):
    outcome = {"type": "numeric", "sd": 3, "goal": "maximize" if sign > 0 else "minimize"}
    arms = [sample(4, sign * 10), sample(9, sign * 10.2)]
    engine = make_engine(FORWARD, arms, outcome=outcome, block_size=2)
    lead = 10 + 3 * normal_index(5, 0.9) - 10.2 - 3 * normal_index(9, 0.9)
    stays = norm.cdf(lead / (3 / np.sqrt(4 * 5)))
    assert average_shares(engine) == pytest.approx([(1 + stays) / 2, (1 - stays) / 2], abs=0.005)


@pytest.mark.parametrize("kind", ["binary", "numeric"])
@pytest.mark.parametrize("batch", [1, 8, 1000])
def test_equal_arms_share_evenly(kind, batch):
    engine = make_engine(FORWARD, 4, outcome={"type": kind})
    arms = [arm for _ in range(1000 // batch) for arm in allocate(engine, batch)]
    assert tally(engine, arms) == pytest.approx([250] * 4, abs=50)


def test_more_equal_arms_than_a_block_can_reach_all_have_their_chance():
    assert make_engine(FORWARD, 8, block_size=2).shares() == pytest.approx(1 / 8)


def test_the_draw_is_from_the_very_estimate_that_is_recorded():
    engine = make_engine(FORWARD, [record(3, 1), record(2, 1), record(0, 0)])
    weights = np.zeros(3)
    for (arm,), (probability,) in redraw(engine, 4000):
        assert probability == engine.shares()[arm]
        weights[arm] += 1 / probability / 4000
    assert weights == pytest.approx(1, abs=0.12)


def test_a_full_arm_is_given_no_more_and_a_sure_thing_is_weighed():
    engine = make_engine(FORWARD, [record(50, 0) | {"capacity": 3}, {"known_value": 0.8}, {}])
    report(engine, 2, [0, 0])
    assert tally(engine, allocate(engine, 10)) == [3, 7, 0]


@pytest.mark.parametrize(("rails", "published"), [({}, 179.6), ({"control_share": 0.25}, 166.4)])
def test_the_417_patient_design_has_the_published_successes(rails, published):
    """Villar, Wason and Bowden (2015), as quoted in the R package RARtrials."""
    arms, policy = [{"control": True}, {}, {}, {}], FORWARD | {"discount": 0.99}
    design = make_design(policy, arms, horizon=417, block_size=9, **rails)
    (result,) = simulate(design, Scenario(means=[0.29, 0.458, 0.168, 0.24], runs=10_000)).designs
    assert result.total_outcome.mean == pytest.approx(published, abs=1)
