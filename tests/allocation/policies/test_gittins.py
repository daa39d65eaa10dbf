"""The Gittins policy on yes-or-no outcomes."""

import numpy as np
import pytest
from pydantic import ValidationError

from allocation import bernoulli_finite_index, bernoulli_index
from allocation.engine import Engine
from allocation.indices.cache import compute_tile, recent_tiles
from tests.allocation.engines import (
    allocate,
    chances,
    dumps,
    load,
    make_engine,
    record,
    report,
    tally,
)
from tests.allocation.indices.test_cache import Store

DEFAULT = {"name": "gittins"}
PATIENT = {"name": "gittins", "discount": 0.9}


def indices(engine):
    return [view.index for view in engine.describe()]


@pytest.mark.parametrize("known", [record(9, 6), record(60, 40)])
def test_a_little_known_arm_beats_a_better_known_one_until_it_loses_again(known):
    engine = make_engine(PATIENT, [known, record(1, 1)])
    assert chances(engine) == [0, 1]
    report(engine, 1, [0])
    assert chances(engine) == [1, 0]


def test_where_lower_is_better_the_lowest_index_wins():
    engine = make_engine(PATIENT, 2, outcome={"goal": "minimize"})
    report(engine, 1, [1])
    first, second = engine.describe()
    assert (first.index, first.bonus) == pytest.approx((0.2971, -0.2029), abs=1e-4)
    assert second.index == pytest.approx(1 - 0.5001, abs=1e-4)
    assert chances(engine) == [1, 0]


def test_prior_history_and_outcomes_all_count():
    engine = make_engine(PATIENT, [{"prior": {"alpha": 0.5, "beta": 2.25}} | record(1, 3)])
    report(engine, 0, [1, 0, 0])
    assert indices(engine) == pytest.approx([0.3198052], abs=5e-5)  # Beta(2.5, 7.25)


def test_the_highest_exact_index_wins_throughout_a_trial():
    engine, random = make_engine(PATIENT, 4), np.random.default_rng(0)
    counts = np.ones((4, 2))
    for _ in range(200):
        exact = [bernoulli_index(wins, losses, 0.9) for losses, wins in counts]
        [arm] = allocate(engine)
        assert exact[arm] >= max(exact) - 1e-4
        value = int(random.uniform() < 0.4 + 0.03 * arm)
        engine.observe([arm], [value])
        counts[arm, value] += 1


def test_equal_arms_share_the_chance_and_are_taken_in_turn():
    engine = make_engine(DEFAULT, 4)
    assert chances(engine) == [0.25] * 4
    assert tally(engine, [allocate(engine)[0] for _ in range(1000)]) == [250] * 4


def test_pending_allocations_shrink_the_bonus_but_not_the_index_that_is_shown():
    engine = make_engine(PATIENT, [{}, record(9, 6)])
    # Beta(1.5, 1.5) has the index 0.66, and Beta(2.5, 2.5) 0.61, against 0.63.
    engine.enrol([0])
    assert chances(engine) == [1, 0]
    engine.enrol([0, 0])
    assert chances(engine) == [0, 1]
    assert indices(engine) == pytest.approx([0.7029, 0.6300], abs=1e-4)


def test_a_batch_is_spread_as_single_allocations_would_be():
    arms = [{}, record(3, 2), record(9, 6), record(20, 30), record(5, 4)]
    together, singly = make_engine(PATIENT, arms), make_engine(PATIENT, arms)
    spread = tally(together, allocate(together, 96))
    assert spread == tally(singly, [allocate(singly)[0] for _ in range(96)])
    assert sum(places > 0 for places in spread) == 4


@pytest.mark.parametrize("fields", [{}, {"capacity": 1}])
def test_ten_thousand_subjects_are_spread_over_ten_thousand_arms(fields):
    arms = [record(arm % 50, arm % 67) | fields if fields else {} for arm in range(10_000)]
    engine = make_engine(PATIENT, arms)
    assert set(tally(engine, allocate(engine, 10_000))) == {1}


def test_a_batch_fills_the_best_arm_to_its_capacity_and_goes_on_to_the_next():
    engine = make_engine(
        PATIENT, [record(900, 100) | {"capacity": 7}, record(50, 50), record(1, 99)]
    )
    assert tally(engine, allocate(engine, 20)) == [7, 13, 0]


def test_effort_discounts_by_the_unit_and_is_not_a_plain_division():
    engine = make_engine({"name": "gittins", "discount": 0.9**0.5}, [{"effort": 2}])
    assert indices(engine) == pytest.approx([0.7028892 * (1 - 0.9**0.5) / 0.1], abs=5e-5)


def test_a_cheap_arm_beats_a_better_but_dearer_one():
    assert chances(make_engine(DEFAULT, [record(40, 60), record(60, 40) | {"effort": 2}])) == [1, 0]


def test_many_efforts_share_tiles_at_a_small_cost_in_accuracy(computed):
    efforts = np.linspace(0.5, 8, 300)
    engine = make_engine(PATIENT, [{"effort": effort} for effort in efforts.tolist()])
    exact = [bernoulli_index(1, 1, 0.9**d) * 0.1 / (1 - 0.9**d) for d in efforts]
    assert indices(engine) == pytest.approx(exact, rel=3e-3)
    assert len(computed) < 12


def test_many_fractional_priors_share_tiles_at_a_small_cost_in_accuracy(computed):
    priors = np.random.default_rng(0).uniform(0.5, 10, (300, 2)).tolist()
    engine = make_engine(PATIENT, [{"prior": {"alpha": a, "beta": b}} for a, b in priors])
    assert indices(engine) == pytest.approx([bernoulli_index(*p, 0.9) for p in priors], abs=2e-3)
    assert len(computed) < 12


def test_arms_are_judged_against_the_sure_thing():
    engine = make_engine(PATIENT, [{"known_value": 0.65}, {}, record(9, 6)])
    views = engine.describe()
    assert [view.advice for view in views] == [None, "go_on", "shelve"]
    assert [view.bonus for view in views] == pytest.approx([0, 0.2029, 0.6300 - 10 / 17], abs=1e-4)
    assert tally(engine, allocate(engine, 100)) == [98, 2, 0]


def test_exploration_fades_to_nothing_at_the_deadline():
    arms = [{}, record(55, 45)]
    assert chances(make_engine(DEFAULT, arms, horizon=50)) == [1, 0]
    last = make_engine(DEFAULT, arms, horizon=1)
    assert chances(last) == [0, 1]
    assert [view.bonus for view in last.describe()] == [0, 0]


@pytest.mark.parametrize("left", [10, 80, 1000])
def test_a_deadline_comes_close_to_the_finite_horizon_index(left):
    exact = [bernoulli_finite_index(1, 1, left), bernoulli_finite_index(10, 7, left)]
    by_horizon = indices(make_engine(DEFAULT, [{}, record(9, 6)], horizon=left))
    assert by_horizon == pytest.approx(exact, abs=0.02)
    assert indices(make_engine(DEFAULT, [{}, record(9, 6)], budget=left)) == pytest.approx(
        by_horizon
    )


def test_with_a_discount_the_horizon_only_closes_enrolment():
    assert indices(make_engine(PATIENT, 1, horizon=1)) == pytest.approx([0.7029], abs=1e-4)


def test_without_a_horizon_an_unlucky_arm_is_tried_again_as_the_trial_grows():
    arms = [record(0, 8), record(600, 400)]
    growing, fixed = make_engine(DEFAULT, arms), make_engine({**DEFAULT, "discount": 0.99}, arms)
    assert chances(growing) == [0, 1]
    for engine in (growing, fixed):
        report(engine, 1, [1, 1, 1, 0, 0] * 20_000)
    assert (chances(growing), chances(fixed)) == ([1, 0], [0, 1])


def test_a_learned_prior_does_not_take_an_untried_arm_for_far_better_than_the_rest():
    arms = [{}, record(30, 970), *[record(10, 990)] * 8]
    assert chances(make_engine(PATIENT, arms))[0] == 1
    learning = make_engine(PATIENT | {"learn_prior": True}, arms)
    assert chances(learning)[1] == 1
    assert learning.describe()[0].estimate == pytest.approx(0.012, rel=0.3)


def test_what_an_engine_remembers_of_past_lookups_changes_no_decision():
    policy = DEFAULT | {"learn_prior": True}
    used, random = make_engine(policy, 5, horizon=60), np.random.default_rng(0)
    for _ in range(30):
        assert chances(used) == chances(load(make_engine(policy, 5, horizon=60), dumps(used)))
        arms = allocate(used) + allocate(used)
        used.observe(arms[:1], [random.uniform() < 0.2])


@pytest.mark.parametrize(
    "fading", [{"mode": "exponential", "weight": 0.95}, {"mode": "random_walk"}]
)
def test_faded_counts_need_few_tiles(fading, computed):
    engine = make_engine(PATIENT | {"forgetting": fading}, 2)
    for step in range(200):
        engine.observe(allocate(engine), [step % 3 == 0])
    assert len(computed) < 12


@pytest.mark.parametrize(
    ("fields", "batch"),
    [({}, 1), ({"horizon": 400}, 1), ({}, 8), ({"outcome": {"type": "numeric"}}, 1)],
)
def test_a_worker_prepares_nearly_every_tile_and_changes_no_decision(fields, batch, computed):
    def run(store, prepared):
        recent_tiles.clear()
        engine = Engine(make_engine(DEFAULT, 4, **fields).design, bytes(32), store)
        random, chosen, computing = np.random.default_rng(0), [], 0
        for step in range(400 // batch):
            if prepared and step * batch % 8 == 0:
                wanted = set(engine.upcoming_tiles()) - set(store)
                store.update({name: compute_tile(name) for name in wanted})
            before, arms = len(computed), allocate(engine, batch)
            engine.observe(arms, [random.uniform() < 0.3 + 0.1 * arm for arm in arms])
            chosen, computing = chosen + arms, computing + (len(computed) > before)
        return chosen, computing * batch / 400

    (helped, share), (alone, share_alone) = run(Store(), True), run(Store(), False)
    assert helped == alone
    assert share < min(0.05, share_alone / 2)


@pytest.mark.parametrize("discount", [1, -0.1, 0.99999, "0.9"])
def test_an_impossible_discount_is_refused_by_name(discount):
    with pytest.raises(ValidationError, match="discount"):
        make_engine({"name": "gittins", "discount": discount})
