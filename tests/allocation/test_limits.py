"""Horizon, capacity and budget, alone and inside batches."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from allocation.engine import Closed
from tests.allocation.engines import (
    CLASSIC,
    GREEDY,
    allocate,
    chances,
    dumps,
    make_design,
    make_engine,
    record,
    redraw,
    tally,
)


def refusal(action, *arguments):
    with pytest.raises(Closed) as caught:
        action(*arguments)
    return caught.value.code


def test_the_horizon_is_exact_and_a_batch_is_all_or_nothing():
    engine = make_engine(horizon=5)
    engine.enrol([0] * 9, external=True)
    arms = allocate(engine, 3)
    with pytest.raises(Closed, match="no room for 3 more") as closed:
        engine.decide(3)
    assert closed.value.room == 2
    allocate(engine, 2)
    assert refusal(engine.decide) == "trial_full"
    assert chances(engine) == [0, 0, 0]
    engine.close(arms[0], "missing")
    assert refusal(engine.decide) == "trial_full"
    engine.close(arms[1], "void")
    assert len(allocate(engine)) == 1


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"horizon": 2}, "trial_full"),
        ({"budget": 2.5}, "budget_spent"),
        ({"arms": [{"capacity": 1}, {}]}, "no_eligible_arm"),
    ],
)
def test_allocations_by_hand_pass_no_cap(fields, code):
    engine = make_engine(**fields)
    assert refusal(engine.enrol, [0, 1, 0]) == code
    assert not any(dumps(engine))


def test_no_eligible_arm_is_said_so_and_not_remembered():
    engine = make_engine(arms=[{"retired": True}, {}])
    assert refusal(engine.decide, 1, [0]) == refusal(engine.decide, 1, []) == "no_eligible_arm"
    assert allocate(engine) == [1]


@pytest.mark.parametrize(("effort", "budget", "places"), [(0.1, 0.3, 3), (0.7, 700, 1000)])
@pytest.mark.parametrize("at_once", [True, False])
def test_decimal_efforts_fill_a_budget_exactly(effort, budget, places, at_once):
    engine = make_engine(arms=[{"effort": effort}] * 7, budget=budget)
    for count in [places] if at_once else [1] * places:
        allocate(engine, count)
    assert engine.spent == budget
    assert refusal(engine.decide) == "budget_spent"


def test_an_arm_that_no_longer_fits_is_passed_over():
    engine = make_engine(arms=[record(9, 0) | {"effort": 4}, record(0, 9)], budget=10)
    assert [allocate(engine)[0] for _ in range(4)] == [0, 0, 1, 1]


def test_a_void_refunds_what_was_charged():
    engine = make_engine(arms=[{"effort": 2}], budget=10)
    allocate(engine, 2)
    engine.amend(make_design(arms=[{"effort": 5}], budget=10))
    engine.close(0, "void")
    assert engine.spent == 2


def test_what_overflows_a_capacity_goes_to_the_next_best():
    arms = [record(9, 0) | {"capacity": 2}, record(0, 9), record(5, 5) | {"capacity": 5}]
    engine = make_engine(arms=arms)
    assert tally(engine, allocate(engine, 10)) == [2, 3, 5]


def test_what_the_budget_cannot_buy_goes_to_the_best_of_the_cheaper():
    engine = make_engine(arms=[record(9, 0) | {"effort": 5}, record(0, 9), record(5, 5)], budget=23)
    assert tally(engine, allocate(engine, 10)) == [3, 0, 7]


def test_a_batch_rounds_each_share_up_or_down():
    engine = make_engine(
        {"name": "epsilon_greedy", "epsilon": 0.4}, [record(n, 1) for n in range(3)]
    )
    seen = {tuple(tally(engine, decision.arms)) for decision in redraw(engine, 100, 10)}
    assert seen == {(2, 1, 7), (1, 2, 7), (1, 1, 8)}  # from 1⅓, 1⅓ and 7⅓


ARMS = st.lists(
    st.tuples(st.integers(1, 30), st.integers(0, 12), st.integers(0, 5)), min_size=1, max_size=6
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.sampled_from(list(CLASSIC.values())), ARMS, st.integers(1, 300), st.integers(1, 20))
def test_a_batch_is_made_whenever_one_fits_and_never_overspends(policy, arms, budget, count):
    fields = [{"effort": tenths / 10, "capacity": n} | record(wins, 2) for tenths, n, wins in arms]
    engine = make_engine(policy, fields, budget=budget / 10)
    cheapest = sorted(tenths for tenths, capacity, _ in arms for _ in range(capacity))[:count]
    if len(cheapest) < count:
        assert refusal(engine.decide, count) == "no_eligible_arm"
    elif sum(cheapest) > budget:
        assert refusal(engine.decide, count) == "budget_spent"
    else:
        for decision in redraw(engine, 5, count):
            counts = tally(engine, decision.arms)
            assert sum(arms[arm][0] for arm in decision.arms) <= budget
            assert all(given <= arm[1] for given, arm in zip(counts, arms, strict=True))
            for arm, probability in zip(*decision, strict=True):
                assert abs(counts[arm] - probability * count) < 1
        cost = Fraction(sum(arms[arm][0] for arm in allocate(engine, count)), 10)
        assert engine.spent == float(cost)


@pytest.mark.parametrize("name", ["epsilon_greedy", "thompson", "ucb"])
def test_a_large_batch_over_many_dear_arms_fits_and_uses_its_budget(name):
    arms = [record(n % 31, n // 31) | {"effort": 1 + n % 31 + n / 1000} for n in range(300)]
    engine = make_engine(CLASSIC[name], arms, budget=9000)
    assert len(allocate(engine, 1000)) == 1000
    assert 6000 < engine.spent <= 9000


@pytest.mark.parametrize("policy", [GREEDY, CLASSIC["explore_then_commit"], CLASSIC["holland"]])
def test_a_batch_over_arms_of_one_place_takes_the_best_of_them(policy):
    wins = np.random.default_rng(0).permutation(3000)
    engine = make_engine(policy, [record(k, 3000 - k) | {"capacity": 1} for k in wins.tolist()])
    assert sorted(wins[allocate(engine, 1000)]) == list(range(2000, 3000))
