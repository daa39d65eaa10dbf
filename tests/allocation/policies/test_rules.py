"""Each classic rule against its definition."""

import itertools
import math

import pytest
from scipy import optimize, special

from allocation.policies.holland import n_star, rival_pulls
from tests.allocation.engines import (
    NUMERIC,
    allocate,
    chances,
    make_design,
    make_engine,
    play,
    record,
    report,
    sample,
    tally,
)

TRIED = [record(1, 5), record(5, 1)]


def greedy(arms=TRIED, **settings):
    return make_engine({"name": "epsilon_greedy", **settings}, arms)


def test_epsilon_greedy_tries_untried_arms_first_and_once():
    engine = greedy([*TRIED, {}, {}], epsilon=0)
    assert chances(engine) == [0, 0, 0.5, 0.5]
    assert tally(engine, allocate(engine, 5)) == [0, 3, 1, 1]
    engine.close(2, "missing")
    engine.close(3, "void")
    assert chances(engine) == [0, 0, 0, 1]


def test_epsilon_greedy_explores_the_leader_too_but_no_sure_thing():
    assert chances(greedy([*TRIED, {"known_value": 0.5}])) == pytest.approx([0.05, 0.95, 0])
    assert chances(greedy([*TRIED, {"known_value": 0.9}])) == pytest.approx([0.05, 0.05, 0.9])


def test_epsilon_decays():
    engine = greedy(epsilon=0.6, decay=10)
    for epsilon in (0.6, 0.3, 0.2):
        assert chances(engine)[0] == pytest.approx(epsilon / 2)
        allocate(engine, 10)


def test_exploring_stops_for_good_even_inside_a_batch():
    engine = greedy(epsilon=1, explore_for=10)
    assert tally(engine, allocate(engine, 30)) == [5, 25]
    assert chances(engine) == [0, 1]


def test_numeric_greedy_follows_plain_means_unless_given_a_prior():
    arms = [sample(1, 10), sample(50, 9.9), sample(50, 0)]
    assert chances(make_engine(arms=arms, outcome=NUMERIC)) == [1, 0, 0]
    arms[0] |= {"prior": {"mean": 5, "sd": 1}}
    assert chances(make_engine(arms=arms, outcome=NUMERIC)) == [0, 1, 0]


def test_explore_then_commit_waits_for_outcomes_and_then_never_looks_back():
    engine = make_engine({"name": "explore_then_commit", "m": 2})
    assert tally(engine, [allocate(engine)[0] for _ in range(9)]) == [3, 3, 3]
    engine.observe([0, 0, 1, 1, 2], [0, 1, 1, 1, 0])
    assert chances(engine) == pytest.approx([1 / 3] * 3)
    engine.observe([2], [0])
    assert set(play(engine, lambda arm: 0, 50)) == {1}


def test_explore_then_commit_commits_to_one_of_equal_arms():
    engine = make_engine({"name": "explore_then_commit", "m": 2})
    assert len(set(play(engine, lambda arm: 1, 50)[6:])) == 1


@pytest.mark.parametrize(("gap", "m"), [(0.5, 67), (0.2, 231), (0.01, 1)])
def test_m_follows_from_a_gap(gap, m):
    # 16 ln 62.5 = 66.2 and 100 ln 10 = 230.3.
    policy = {"name": "explore_then_commit", "gap": gap, "sd": 1}
    engine = make_engine(policy, 2, outcome=NUMERIC, horizon=1000)
    assert tally(engine, play(engine, float, 1000)) == [m, 1000 - m]


def test_hollands_formula_is_held_at_its_peak_and_within_bounds():
    assert n_star(5.0, 1000.0) == pytest.approx(38.2, abs=0.05)
    peak = max(n_star(hundredths / 100, 1000.0) for hundredths in range(1, 1000))
    assert rival_pulls(3.0, 1000.0, 2.0) == n_star(3.0, 1000.0)
    assert rival_pulls(9.0, 1000.0, 2.0) == rival_pulls(math.inf, 1000.0, 2.0)
    assert rival_pulls(9.0, 1000.0, 2.0) == pytest.approx(peak, abs=0.001)
    assert rival_pulls(0.01, 1000.0, 2.0) == 2
    assert rival_pulls(math.inf, 1000.0, 100.0) == 10


def test_holland_gives_each_rival_its_share_and_the_leader_the_rest():
    engine = make_engine({"name": "holland"}, outcome=NUMERIC | {"sd": 3}, horizon=1000)
    # b is 1 and 3, for which the formula gives 7.97 and 32.1.
    assert tally(engine, play(engine, [0, 2, 3].__getitem__, 1000)) == [8, 33, 959]


def test_win_stay_repeats_a_win_and_leaves_a_loss():
    engine = make_engine({"name": "win_stay"})
    report(engine, 1, [1])
    assert allocate(engine) == [1]
    assert chances(engine) == [0.5, 0, 0.5]  # awaiting: the least allocated
    engine.observe([1], [1])
    assert chances(engine) == [0, 1, 0]
    report(engine, 0, [0])
    assert chances(engine) == [0, 0.5, 0.5]


@pytest.mark.parametrize(
    ("settings", "goal", "stays"),
    [
        ({}, "maximize", True),
        ({}, "minimize", False),
        ({"aspiration": 8}, "maximize", False),
        ({"aspiration": 8}, "minimize", True),
    ],
)
def test_a_numeric_win_meets_the_aspiration(settings, goal, stays):
    engine = make_engine({"name": "win_stay", **settings}, 2, outcome=NUMERIC | {"goal": goal})
    report(engine, 0, [1, 9])
    report(engine, 1, [6])
    assert allocate(engine) == [int(stays)]


FIXED = {"name": "fixed", "ratio": {"arm0": 40, "arm1": 20, "arm2": 20}}


def test_fixed_deals_permuted_blocks():
    engine = make_engine(FIXED)
    blocks = [[allocate(engine)[0] for _ in range(8)] for _ in range(40)]
    assert all(tally(engine, block) == [4, 2, 2] for block in blocks)
    assert len(set(map(tuple, blocks))) > 30


def test_fixed_keeps_its_blocks_across_batches_of_any_size():
    engine, arms = make_engine(FIXED), []
    for count in itertools.islice(itertools.cycle([3, 21, 1, 7, 13, 2, 1]), 70):
        arms += allocate(engine, count)
        if len(arms) % 8 == 0:
            assert tally(engine, arms) == [len(arms) // 2, len(arms) // 4, len(arms) // 4]


def test_an_absent_arm_catches_up_by_one_block_at_most():
    engine = make_engine({"name": "fixed"}, 3)
    for _ in range(100):
        allocate(engine, eligible=[0, 1])
    assert tally(engine, [allocate(engine)[0] for _ in range(34)]) == [10, 10, 14]


def test_a_new_arm_starts_a_new_block():
    engine = make_engine({"name": "fixed"}, 3)
    allocate(engine, 101)
    engine.amend(make_design({"name": "fixed"}, 4))
    assert tally(engine, [allocate(engine)[0] for _ in range(8)]) == [2, 2, 2, 2]


@pytest.mark.parametrize("width", [1, 0.3])
def test_binary_ucb_is_the_kl_bound(width):
    records = [(0, 5), (1, 9999), (30, 70), (999, 1), (1, 1)]
    engine = make_engine({"name": "ucb", "width": width}, [record(*pair) for pair in records])
    level = width**2 * math.log(sum(map(sum, records)))
    for (wins, losses), view in zip(records, engine.describe(), strict=True):
        p, allowed = wins / (wins + losses), level / (wins + losses)

        def excess(q, p=p, allowed=allowed):
            return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q) - allowed

        assert view.index == pytest.approx(optimize.brentq(excess, p + 1e-12, 1 - 1e-12), abs=1e-9)


def test_ucb_shows_the_lower_bound_where_lower_is_better():
    high = make_engine({"name": "ucb"}, [record(3, 7), record(4, 4)]).describe()
    low = make_engine({"name": "ucb"}, [record(7, 3), record(4, 4)], outcome={"goal": "minimize"})
    for up, down in zip(high, low.describe(), strict=True):
        assert (down.index, down.bonus) == pytest.approx((1 - up.index, -up.bonus))


@pytest.mark.parametrize(
    ("arms", "outcome"),
    [([record(1, 0), record(6, 2)], {}), ([sample(3, 1), sample(3, 0.9)], NUMERIC)],
)
def test_ucb_spreads_what_is_pending(arms, outcome):
    engine = make_engine({"name": "ucb"}, arms, outcome=outcome)
    assert max(chances(engine)) == 1
    assert min(tally(engine, engine.decide(40).arms)) >= 5
    assert min(tally(engine, [allocate(engine)[0] for _ in range(40)])) >= 5
