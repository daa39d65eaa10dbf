"""The exact Bernoulli index.

The two CSV files come from a separate plain solver whose bounds agreed to 1e-9.
"""

import csv
import itertools
import math
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

from allocation import bernoulli_bounds, bernoulli_finite_index, bernoulli_index, bernoulli_table

counts = st.floats(-6, 9).map(lambda power: 10**power) | st.integers(1, 50)
discounts = st.floats(0, 0.995)
quick = settings(max_examples=150, derandomize=True, deadline=None)


def reference(name):
    with Path(__file__).with_name(name).open() as rows:
        return [[float(cell) for cell in row] for row in list(csv.reader(rows))[1:]]


def plain_index(alpha, beta, discount, depth, revealed=False):
    """The whole triangle. At its end the arm learns no more, or its true chance is revealed."""

    def value(rate):
        a, n = alpha + np.arange(depth + 1), alpha + beta + depth
        gain = np.maximum(a / n - rate, 0)
        if revealed:
            gain = a / n * special.betaincc(a + 1, n - a, rate)
            gain -= rate * special.betaincc(a, n - a, rate)
        values = gain / (1 - discount) if discount < 1 else 0 * gain
        for steps in reversed(range(depth)):
            p, later = a[: steps + 1] / (alpha + beta + steps), np.maximum(values, 0)
            values = p - rate + discount * (p * later[1:] + (1 - p) * later[:-1])
        return values[0]

    return optimize.brentq(value, 0, 1, xtol=1e-13)


def test_every_reference_value_is_matched():
    rows = reference("bernoulli.csv")
    found = [bernoulli_index(alpha, beta, discount) for discount, alpha, beta, _ in rows]
    assert found == pytest.approx([row[3] for row in rows], abs=1e-6, rel=0)


def test_every_finite_horizon_reference_value_is_matched():
    rows = reference("bernoulli_finite_horizon.csv")
    found = [bernoulli_finite_index(alpha, beta, int(left)) for left, alpha, beta, _ in rows]
    assert found == pytest.approx([row[3] for row in rows], abs=1e-6, rel=0)


@pytest.mark.parametrize(
    ("wins", "losses", "discount", "index"),
    [
        (0, 0, 0.9, 0.7029),
        (0, 1, 0.9, 0.5001),
        (1, 1, 0.9, 0.6346),
        (2, 2, 0.9, 0.6010),
        (9, 1, 0.9, 0.8695),
        (9, 6, 0.9, 0.6300),
        (0, 0, 0.99, 0.8699),
    ],
)
def test_the_familiar_records_have_their_published_indices(wins, losses, discount, index):
    assert round(bernoulli_index(1 + wins, 1 + losses, discount), 4) == index


@settings(quick, max_examples=40)
@given(counts, counts, st.floats(0.01, 0.9))
def test_the_bounds_enclose_what_a_plain_solver_finds(alpha, beta, discount):
    lower, upper = bernoulli_bounds(alpha, beta, discount)
    assert lower - 1e-10 <= plain_index(alpha, beta, discount, 250) <= upper + 1e-10
    assert upper - lower <= 5.0001e-7


@pytest.mark.parametrize(("alpha", "beta"), [(31, 971), (0.01, 5), (2000, 3)])
def test_rare_outcomes_lie_between_no_more_learning_and_the_chance_revealed(alpha, beta):
    lower, upper = bernoulli_bounds(alpha, beta, 0.99)
    least, most = (plain_index(alpha, beta, 0.99, 1500, revealed) for revealed in (False, True))
    assert most - least < 1e-7
    assert lower <= most + 1e-12 and least <= upper


@pytest.mark.parametrize(
    ("alpha", "beta"), [(1, 1), (1e-6, 1e-6), (1e-6, 1e9), (1e9, 1e-6), (1e9, 1e9), (3, 2000)]
)
def test_the_bounds_close_at_the_highest_discount(alpha, beta):
    lower, upper = bernoulli_bounds(alpha, beta, 0.9999)
    assert bernoulli_index(alpha, beta, 0.999) - 1e-6 <= lower <= upper <= min(1, lower + 1e-6)


@quick
@given(counts, counts, discounts)
def test_the_index_lies_between_the_mean_and_one(alpha, beta, discount):
    assert alpha / (alpha + beta) <= bernoulli_index(alpha, beta, discount) <= 1


@quick
@given(counts, counts, discounts)
def test_a_win_raises_the_index_and_a_loss_lowers_it(alpha, beta, discount):
    index = bernoulli_index(alpha, beta, discount)
    assert bernoulli_index(alpha + 1, beta, discount) >= index - 1e-6
    assert bernoulli_index(alpha, beta + 1, discount) <= index + 1e-6


@quick
@given(counts, counts, discounts, discounts)
def test_the_index_rises_with_the_discount(alpha, beta, one, other):
    low, high = sorted([one, other])
    assert bernoulli_index(alpha, beta, low) <= bernoulli_index(alpha, beta, high) + 1e-6


@quick
@given(counts, counts, st.floats(0, 1e-6))
def test_the_index_tends_to_the_mean_as_the_future_stops_counting(alpha, beta, discount):
    assert bernoulli_index(alpha, beta, discount) == pytest.approx(alpha / (alpha + beta), abs=1e-6)


@pytest.mark.parametrize("start", [((1, 1), (1, 1)), ((1, 1), (11, 9)), ((0.5, 1.5), (3, 7))])
def test_following_the_index_earns_what_brute_force_earns_on_two_arms(start):
    discount, depth = 0.5, 24  # what lies deeper is worth under 2e-7
    index = cache(lambda arm: bernoulli_index(*arm, discount))

    def earned(choices):
        @cache
        def value(arms, left):
            return max(pull(*order, left) for order in choices(arms)) if left else 0

        def pull(arm, other, left):
            alpha, beta = arm
            won = 1 + discount * value(frozen((alpha + 1, beta), other), left - 1)
            lost = discount * value(frozen((alpha, beta + 1), other), left - 1)
            return (alpha * won + beta * lost) / (alpha + beta)

        return value(start, depth)

    def frozen(*arms):
        return tuple(sorted(arms))

    best = earned(itertools.permutations)
    by_index = earned(lambda arms: [sorted(arms, key=index, reverse=True)])
    by_mean = earned(lambda arms: [sorted(arms, key=lambda arm: arm[1] / arm[0])])
    assert by_index == pytest.approx(best, abs=1e-6)
    # From equal arms, so low a discount leaves the better mean all but optimal too.
    assert by_mean < best - 1e-5 or start[0] == start[1]


@settings(quick, max_examples=25)
@given(counts, counts, st.integers(1, 200))
def test_the_finite_horizon_index_matches_a_plain_solver(alpha, beta, remaining):
    expected = plain_index(alpha, beta, 1, remaining)
    assert bernoulli_finite_index(alpha, beta, remaining) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("discount", [0.9, 0.99])
def test_a_small_table_matches_the_reference(discount):
    table = bernoulli_table(9, 9, discount)
    for _, alpha, beta, index in (
        row for row in reference("bernoulli.csv")[:200] if row[0] == discount
    ):
        assert table[int(alpha) - 1, int(beta) - 1] == pytest.approx(index, abs=1e-6)


@settings(quick, max_examples=30)
@given(st.integers(0, 6), st.integers(0, 6), discounts, counts, counts)
def test_a_table_of_any_shape_and_prior_agrees_with_single_indices(
    wins, losses, discount, alpha, beta
):
    table = bernoulli_table(wins, losses, discount, alpha, beta)
    assert table.shape == (wins + 1, losses + 1)
    for (won, lost), index in np.ndenumerate(table):
        assert index == pytest.approx(bernoulli_index(alpha + won, beta + lost, discount), abs=1e-6)


def test_the_table_to_a_thousand_outcomes_is_whole_and_correct():
    table = bernoulli_table(1000, 1000, 0.99, total=1000)
    assert np.isfinite(table).sum() == 1001 * 1002 // 2
    assert math.isnan(table[500, 501])
    for won, lost in itertools.product(range(0, 501, 25), repeat=2):
        assert table[won, lost] == pytest.approx(bernoulli_index(1 + won, 1 + lost, 0.99), abs=1e-5)


@pytest.mark.parametrize(
    ("function", "arguments", "named"),
    [
        (bernoulli_index, (0, 1, 0.9), "alpha"),
        (bernoulli_index, (math.nan, 1, 0.9), "alpha"),
        (bernoulli_index, ("1", 1, 0.9), "alpha"),
        (bernoulli_index, (1, -2, 0.9), "beta"),
        (bernoulli_index, (1, math.inf, 0.9), "beta"),
        (bernoulli_index, (1, True, 0.9), "beta"),
        (bernoulli_index, (1, 1, 1), "discount"),
        (bernoulli_index, (1, 1, -0.1), "discount"),
        (bernoulli_bounds, (1, 1, math.nan), "discount"),
        (bernoulli_finite_index, (1, 1, 0), "remaining"),
        (bernoulli_finite_index, (1, 1, 2.5), "remaining"),
        (bernoulli_finite_index, (1, 1, 10**9), "remaining"),
        (bernoulli_table, (-1, 1, 0.9), "wins"),
        (bernoulli_table, (1, 10**6, 0.9), "losses"),
        (bernoulli_table, (9000, 9000, 0.9), "cells"),
    ],
)
def test_bad_input_is_refused_by_name(function, arguments, named):
    with pytest.raises(ValueError, match=named):
        function(*arguments)


def test_importing_the_package_compiles_nothing():
    script = (
        "import gc, allocation, numba.core.dispatcher as d;"
        "kernels = [o for o in gc.get_objects() if isinstance(o, d.Dispatcher)];"
        "assert kernels and not any(k.signatures for k in kernels)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
