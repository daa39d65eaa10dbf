"""The burn-in's permuted blocks, and strata."""

from collections import Counter

import numpy as np
import pytest

from allocation.engine import BadStratum
from tests.allocation.engines import (
    GREEDY,
    allocate,
    dumps,
    make_design,
    make_engine,
    play,
    record,
    report,
    tally,
)

FIXED = {"name": "fixed"}


def allocate_in(engine, stratum, count=1):
    arms = engine.decide(count, stratum=stratum).arms
    engine.enrol(arms, stratum=stratum)
    return arms.tolist()


@pytest.mark.parametrize(("block", "size"), [({}, 6), ({"block_size": 9}, 9)])
def test_the_burn_in_is_even_in_every_block_and_then_the_policy_takes_over(block, size):
    engine = make_engine(GREEDY, burn_in=90, **block)
    blocks = np.reshape(play(engine, lambda arm: arm == 1, 90), (-1, size)).tolist()
    assert all(tally(engine, each) == [size // 3] * 3 for each in blocks)
    assert len(set(map(tuple, blocks))) > 7
    assert engine.shares().tolist() == [0, 1, 0]


def test_a_probability_is_the_arms_share_of_the_places_left():
    engine = make_engine(GREEDY, burn_in=60, min_probability=0.2)
    for _ in range(10):
        left = np.array([2, 2, 2])
        while left.sum():
            assert engine.shares() == pytest.approx(left / left.sum())
            left[allocate(engine)] -= 1


@pytest.mark.parametrize("batch", [1, 5, 60])
def test_random_blocks_end_the_burn_in_in_balance(batch):
    for seed in range(20):
        engine = make_engine(GREEDY, seed=seed, burn_in=60, random_block_sizes=True)
        assert tally(engine, play(engine, lambda arm: arm == 0, 60, batch)) == [20, 20, 20]


def test_random_blocks_come_in_three_sizes_equally_often():
    engine, sizes = make_engine(FIXED, 2, random_block_sizes=True), Counter()
    for _ in range(600):
        (first,) = allocate(engine)
        # After one of r places each, the same arm has r − 1 of 2r − 1.
        same = engine.shares()[first]
        size = 2 * round((1 - same) / (1 - 2 * same))
        block = [first] + [allocate(engine)[0] for _ in range(size - 1)]
        assert tally(engine, block) == [size // 2] * 2
        sizes[size] += 1
    assert sizes == pytest.approx({2: 200, 4: 200, 6: 200}, abs=40)


def test_a_batch_that_ends_the_burn_in_gives_the_policy_the_rest():
    engine = make_engine(GREEDY, [record(9, 0), record(0, 9)], burn_in=8, min_probability=0.25)
    assert tally(engine, allocate(engine, 20)) == [4 + 9, 4 + 3]


def test_hand_made_allocations_are_made_up_for_and_external_ones_are_not_counted():
    engine = make_engine(GREEDY, 2, burn_in=12)
    report(engine, 1, [1] * 20)
    for _ in range(3):
        engine.enrol([0])
    assert tally(engine, [allocate(engine)[0] for _ in range(9)]) == [3, 6]


def test_a_void_allocation_lengthens_the_burn_in():
    engine = make_engine(GREEDY, [record(9, 0), record(0, 9)], burn_in=4)
    engine.close(allocate(engine, 4)[0], "void")
    assert engine.shares().tolist() == [0.5, 0.5]


def test_a_floor_does_not_upset_a_fixed_ratio():
    engine = make_engine(FIXED | {"ratio": {"arm0": 2}}, 2, min_probability=0.1)
    assert tally(engine, play(engine, lambda arm: 0, 3000)) == pytest.approx([2000, 1000], abs=15)


@pytest.mark.parametrize("declared", [{}, {"strata": ["north", "south", "île"]}])
@pytest.mark.parametrize(("policy", "rails"), [(FIXED, {}), (GREEDY, {"burn_in": 500})])
def test_each_stratum_has_blocks_of_its_own(policy, rails, declared):
    engine, given = make_engine(policy, 2, **rails, **declared), {}
    for name in np.random.default_rng(0).choice(["north", "south", "île"], 300).tolist():
        arms = given.setdefault(name, [])
        arms += allocate_in(engine, name)
        if len(arms) % 4 == 0:
            assert arms.count(0) == arms.count(1)


@pytest.mark.parametrize(("stratum", "message"), [(None, "Name the"), ("west", 'no stratum "west')])
def test_an_absent_or_unknown_stratum_is_refused(stratum, message):
    engine = make_engine(FIXED, strata=["north"])
    before = dumps(engine)
    with pytest.raises(BadStratum, match=message):
        engine.decide(stratum=stratum)
    with pytest.raises(BadStratum, match=message):
        engine.enrol([0], stratum=stratum)
    assert dumps(engine) == before
    report(engine, 0, [1])
    assert [view.probability for view in engine.describe()] == pytest.approx([1 / 3] * 3)


def test_strata_that_were_not_declared_are_limited_too():
    engine = make_engine(FIXED, 5000)
    for name in "aba":
        allocate_in(engine, name)
    with pytest.raises(BadStratum, match="limit of 2"):
        engine.decide(stratum="c")


def test_strata_take_no_room_once_the_burn_in_is_over():
    engine = make_engine(GREEDY, burn_in=50)
    for site in range(50):
        allocate_in(engine, f"site {site}")
    assert len(engine.dump_shared()) < 100


def test_blocks_go_on_when_a_stratum_is_added():
    engine = make_engine(FIXED, 2, strata=["b"], block_size=2)
    (first,) = allocate_in(engine, "b")
    engine.amend(make_design(FIXED, 2, strata=["a", "b"], block_size=2))
    assert engine.shares(stratum="b")[first] == 0
    assert engine.shares(stratum="a").tolist() == [0.5, 0.5]
