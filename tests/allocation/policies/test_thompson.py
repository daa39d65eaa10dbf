"""Thompson's recorded probabilities against SciPy."""

import numpy as np
import pytest
from scipy import special, stats

from tests.allocation.engines import NUMERIC, chances, make_engine, record, redraw, tally

THOMPSON = {"name": "thompson"}


def chance_of_best(distributions, floor=-np.inf):
    """The mean, over each one's own quantiles, of the chance that the others are below."""
    nodes, weights = special.roots_legendre(1500)
    found = []
    for own in distributions:
        start = own.cdf(floor)
        points = own.ppf(start + (1 - start) * (nodes + 1) / 2)
        below = [other.cdf(points) for other in distributions if other is not own]
        found.append((1 - start) * weights @ np.prod(below, axis=0) / 2)
    return found


def with_priors(pairs):
    return [{"prior": {"alpha": alpha, "beta": beta}} for alpha, beta in pairs]


@pytest.mark.parametrize(
    "pairs",
    [
        [(2, 1), (1, 1)],
        [(10, 7), (2, 2), (61, 41), (1, 9)],
        [(20_000, 980_000), (20_200, 979_800), (3, 150)],
        [(5e9, 5e9), (5.0001e9, 5e9)],
        [(0.05, 5), (0.1, 20), (0.5, 1000)],
        [(0.5, 0.5), (30, 0.4), (300, 2)],
    ],
)
def test_binary_probabilities_are_the_chances_of_being_best(pairs):
    expected = chance_of_best([stats.beta(*pair) for pair in pairs])
    assert chances(make_engine(THOMPSON, with_priors(pairs))) == pytest.approx(expected, abs=1e-5)


def test_a_sure_thing_wins_when_every_draw_is_below_it():
    pairs = [(3, 4), (20, 20)]
    engine = make_engine(THOMPSON, [*with_priors(pairs), {"known_value": 0.55}])
    expected = chance_of_best([stats.beta(*pair) for pair in pairs], 0.55)
    assert chances(engine) == pytest.approx([*expected, 1 - sum(expected)], abs=1e-5)


def test_numeric_probabilities_are_the_chances_of_being_best():
    priors = [(1e9, 1), (1e9 + 0.5, 0.2), (1e9 - 2, 3)]
    arms = [{"prior": {"mean": mean, "sd": sd}} for mean, sd in priors]
    expected = chance_of_best([stats.norm(mean - 1e9, sd) for mean, sd in priors])
    engine = make_engine(THOMPSON, arms, outcome=NUMERIC | {"sd": 1})
    assert chances(engine) == pytest.approx(expected, abs=1e-5)


def test_a_thousand_arms_are_integrated_as_well():
    # Beta(500, 1) is the highest of 500 uniform draws, so it wins 500 times in 1,499.
    engine = make_engine(THOMPSON, [record(499, 0)] + [{}] * 999)
    assert chances(engine) == pytest.approx([500 / 1499] + [1 / 1499] * 999, abs=1e-5)


@pytest.mark.parametrize("pairs", [[(1e-6, 1e-6)] * 3, [(1e-6, 1e12), (1e12, 1e-6)]])
def test_extreme_priors_are_drawn_as_recorded(pairs):
    engine = make_engine(THOMPSON, with_priors(pairs))
    drawn = tally(engine, [decision.arms[0] for decision in redraw(engine, 2000)])
    assert chances(engine) == pytest.approx(np.array(drawn) / 2000, abs=0.04)


def test_top_two_gives_half_to_the_likeliest_challenger():
    arms = [record(900, 100), record(700, 300), record(100, 900)]
    assert chances(make_engine(THOMPSON | {"top_two": True}, arms)) == pytest.approx([0.5, 0.5, 0])


@pytest.mark.parametrize("top_two", [False, True])
def test_twins_get_what_arms_that_barely_differ_would(top_two):
    def shares(nudge):
        means = [0, 0, 0, 0.4, 0.4, -0.5, 0.1]
        arms = [{"prior": {"mean": mean + nudge * at, "sd": 1}} for at, mean in enumerate(means)]
        policy = {"name": "thompson", "top_two": top_two}
        shares = make_engine(policy, arms, outcome={"type": "numeric", "sd": 1}).shares()
        return np.bincount([0, 0, 0, 1, 1, 2, 3], shares), shares

    totals, each = shares(0)
    assert totals == pytest.approx(shares(1e-9)[0], abs=1e-6)
    assert each[[1, 2, 4]] == pytest.approx(each[[0, 0, 3]])
