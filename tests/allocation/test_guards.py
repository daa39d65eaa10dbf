"""Floors, caps, the control's share, and shares that are held for a block."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy.optimize import brentq

from allocation.design import faults
from allocation.engine import Closed, Engine
from allocation.presets import clinical_trial
from tests.allocation.engines import (
    CLASSIC,
    GREEDY,
    allocate,
    dumps,
    load,
    make_design,
    make_engine,
    play,
    record,
    redraw,
    report,
    tally,
)

EVERY = CLASSIC | {name: {"name": name, "discount": 0.9} for name in ("gittins", "forward_gittins")}
THOMPSON = {"name": "thompson"}
CONTROL = {"control": True}
RANKED = [record(90, 10), record(50, 50), record(10, 90)]


def test_a_floor_is_paid_for_by_the_arms_above_it():
    policy = {"name": "epsilon_greedy", "epsilon": 0.03}
    assert make_engine(policy, RANKED).shares() == pytest.approx([0.98, 0.01, 0.01])
    floored = make_engine(policy, RANKED, min_probability=0.1)
    assert floored.shares() == pytest.approx([0.8, 0.1, 0.1])


def test_what_a_cap_takes_from_a_sure_choice_is_spread_evenly():
    engine = make_engine(GREEDY, RANKED, max_probability=0.7)
    assert engine.shares() == pytest.approx([0.7, 0.15, 0.15])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=2, max_size=7),
    st.floats(0, 0.99),
    st.floats(0.01, 0.99),
    st.sampled_from([1, 13]),
)
def test_arms_between_floor_and_cap_keep_their_ratios(records, below, above, count):
    arms, even = [record(*pair) for pair in records], 1 / len(records)
    low, high = below * even, even + above * (1 - even)
    raw = make_engine(THOMPSON, arms).shares()
    scale = brentq(lambda x: np.clip(np.exp(x) * raw, low, high).sum() - 1, -50, 50)
    engine = make_engine(THOMPSON, arms, min_probability=low, max_probability=high)
    assert engine.shares(count) == pytest.approx(np.clip(np.exp(scale) * raw, low, high), abs=1e-9)


@pytest.mark.parametrize("block", [{}, {"block_size": 5}])
@pytest.mark.parametrize("policy", EVERY)
def test_every_policy_keeps_to_the_rails(policy, block):
    rails = {"control_share": 0.3, "min_probability": 0.1, "max_probability": 0.45, "burn_in": 8}
    engine = make_engine(EVERY[policy], [CONTROL, {}, {}, {}], **rails, **block)
    assert tally(engine, play(engine, lambda arm: arm == 1, 8)) == [2, 2, 2, 2]
    for count in [1, 1, 7, 1] * 5:
        shares = engine.shares(count)
        assert (shares[0], shares.sum()) == pytest.approx((0.3, 1))
        assert 0.1 - 1e-12 < shares.min() <= shares.max() < 0.45 + 1e-12
        play(engine, lambda arm: arm == 1, count, count)


def test_the_others_share_the_rest_as_if_there_were_no_control():
    others = [record(3, 2), record(2, 3)]
    engine = make_engine(THOMPSON, [CONTROL | record(99, 1), *others], control_share=0.4)
    assert engine.shares() == pytest.approx([0.4, *0.6 * make_engine(THOMPSON, others).shares()])


@pytest.mark.parametrize(
    ("eligible", "shares"),
    [
        ([0], [1, 0, 0, 0]),
        ([3], [0, 0, 0, 1]),
        ([0, 2], [0.25, 0, 0.75, 0]),
        ([1, 3], [0, 0.5, 0, 0.5]),
        ([1, 2, 3], [0, 0.4, 0.3, 0.3]),
    ],
)
def test_among_few_arms_the_cap_gives_way_before_the_controls_share(eligible, shares):
    rails = {"control_share": 0.25, "min_probability": 0.1, "max_probability": 0.4}
    engine = make_engine(GREEDY, [CONTROL, *RANKED], **rails)
    assert engine.shares(1, eligible) == pytest.approx(shares)


def test_capacity_comes_before_any_rail():
    arms = [CONTROL | {"capacity": 10}, RANKED[0], RANKED[1], RANKED[2] | {"capacity": 2}]
    engine = make_engine(GREEDY, arms, control_share=0.25, min_probability=0.1)
    assert tally(engine, allocate(engine, 100)) == [10, 78, 10, 2]


@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("policy", ["thompson", "gittins"])
def test_arms_are_drawn_as_often_as_the_record_says(policy, count):
    arms = [CONTROL, record(6, 2), record(4, 3), record(0, 9)]
    engine = make_engine(EVERY[policy], arms, control_share=0.2, min_probability=0.1, burn_in=4)
    allocate(engine, 4 if count == 1 else 1)
    shares, decisions = engine.shares(count), list(redraw(engine, 3000, count))
    assert all((each.probabilities == shares[each.arms]).all() for each in decisions)
    firsts = tally(engine, [each.arms[0] for each in decisions])
    assert np.array(firsts) / 3000 == pytest.approx(shares, abs=0.03)


def test_probabilities_move_only_between_blocks():
    engine, seen = make_engine(THOMPSON, block_size=5, burn_in=3), []
    play(engine, lambda arm: arm == 0, 3)
    for step in range(20):
        seen.append(tuple(engine.shares()))
        play(engine, lambda arm: arm == 0, 1)
        report(engine, 1, [step % 2])
    assert [len(set(seen[at : at + 5])) for at in range(0, 20, 5)] == [1, 1, 1, 1]
    assert len(set(seen)) == 4


@pytest.mark.parametrize("first", [{"eligible": [2]}, "by hand"])
def test_a_block_does_not_depend_on_who_came_first(first):
    arms = [record(3, 1), record(2, 2), record(1, 3)]
    engine, raw = make_engine(THOMPSON, arms, block_size=4), make_engine(THOMPSON, arms).shares()
    engine.enrol([2] if first == "by hand" else engine.decide(**first).arms)
    engine.observe([2], [1])
    assert engine.shares() == pytest.approx(raw)
    assert engine.shares(1, [1, 2])[1:] == pytest.approx(raw[1:] / raw[1:].sum())


def test_a_batch_finishes_the_block_before_it_takes_fresh_shares():
    engine = make_engine(GREEDY, [record(2, 1), record(1, 1)], block_size=4)
    allocate(engine)
    report(engine, 1, [1] * 9)
    assert tally(engine, allocate(engine, 5)) == [3, 2]
    report(engine, 0, [1] * 99)
    assert [allocate(engine)[0] for _ in range(3)] == [1, 1, 0]


def test_a_new_arm_ends_the_block_and_a_new_label_does_not():
    arms = [record(2, 1), record(1, 1)]
    engine = make_engine(GREEDY, arms, block_size=9)
    allocate(engine)
    report(engine, 1, [1] * 9)
    engine.amend(make_design(GREEDY, [arms[0] | {"label": "A"}, arms[1]], block_size=9))
    assert engine.shares().tolist() == [1, 0]
    engine.amend(make_design(GREEDY, [*arms, record(99, 0)], block_size=9))
    assert engine.shares().tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("arms", "rails", "field"),
    [
        (3, {"min_probability": 0.34}, "min_probability"),
        (3, {"max_probability": 0.33}, "max_probability"),
        ([{}, {"retired": True}], {"max_probability": 0.9}, "max_probability"),
        ([CONTROL, {}, {}], {"control_share": 0.7, "min_probability": 0.2}, "min_probability"),
        ([CONTROL, {}, {}], {"control_share": 0.1, "max_probability": 0.4}, "max_probability"),
        ([CONTROL, {}], {"control_share": 0.1, "min_probability": 0.2}, "control_share"),
        (3, {"control_share": 0.3}, "control_share"),
        ([CONTROL], {"control_share": 0.3}, "control_share"),
        ([CONTROL | {"retired": True}, {}], {"control_share": 0.3}, "control_share"),
        ([CONTROL, CONTROL], {}, "arms[1].control"),
        (3, {"burn_in": 11, "horizon": 10}, "burn_in"),
        (3, {"block_size": 0}, "block_size"),
        (3, {"random_block_sizes": True}, "random_block_sizes"),
        (3, {"strata": ["north"]}, "strata"),
        (3, {"strata": ["north", "north"], "burn_in": 6}, "strata[1]"),
        (5001, {"strata": ["north", "south"], "burn_in": 6}, "strata"),
    ],
)
def test_rails_that_cannot_hold_are_refused_by_name(arms, rails, field):
    with pytest.raises(ValidationError) as refused:
        make_design(THOMPSON, arms, **rails)
    assert [fault.field for fault in faults(refused.value)] == [field]


@pytest.mark.parametrize("horizon", [None, 1, 50])
@pytest.mark.parametrize("arms", [1, 2, 3, 7, 6000])
def test_the_clinical_preset_fits_any_number_of_arms(arms, horizon):
    rails = clinical_trial(arms, control=True, horizon=horizon)
    design = make_design(THOMPSON, [CONTROL] + [{}] * (arms - 1), horizon=horizon, **rails)
    assert design.burn_in and design.min_probability and design.random_block_sizes


@pytest.mark.parametrize("policy", EVERY)
def test_a_copy_kept_up_by_changed_arms_decides_alike_whatever_happens(policy):
    rng = np.random.default_rng(3)

    def design():
        arms = [CONTROL | {"capacity": 70}, {"effort": 2}, {"capacity": 25}, {}]
        arms[3] |= {"retired": bool(rng.random() < 0.3)}
        rails = {"control_share": 0.3, "min_probability": 0.05, "block_size": 6}
        kept = {name: value for name, value in rails.items() if rng.random() < 0.7}
        blocks = {"burn_in": 90, "random_block_sizes": True, "strata": ["x", "y"]}
        return make_design(EVERY[policy], arms, budget=400, **blocks, **kept)

    engine = Engine(design(), bytes(32))
    copy = Engine(engine.design, bytes(32))
    for _ in range(200):
        eligible = rng.choice(4, 2).tolist() if rng.random() < 0.3 else None
        asked = int(rng.choice([1, 1, 1, 9])), eligible, str(rng.choice(["x", "y"]))
        try:
            before, arms = dumps(engine), engine.decide(*asked).arms.tolist()
        except Closed:
            continue
        assert engine.shares(*asked).sum() == pytest.approx(1)
        assert engine.shares(*asked).tolist() == copy.shares(*asked).tolist()
        assert set(arms) <= set(eligible or arms) and dumps(engine) == before
        engine.enrol(arms, stratum=asked[2])
        engine.observe(arms[1:], rng.integers(2, size=len(arms) - 1))
        engine.close(arms[0], "void" if rng.random() < 0.3 else "missing")
        if rng.random() < 0.05:
            engine.amend(design())
            copy = load(Engine(engine.design, bytes(32)), dumps(copy))
        copy.load_shared(engine.dump_shared())
        for arm in engine.take_changed():
            copy.load_arm(arm, engine.dump_arm(arm))
        assert dumps(copy) == dumps(engine)
    assert engine.enrolled > 150
