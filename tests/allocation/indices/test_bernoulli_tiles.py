"""The Bernoulli index that decides, against the exact one."""

import itertools
import math

import numpy as np
import pytest
from scipy import optimize, special

from allocation import bernoulli_index
from allocation.indices.bernoulli_tiles import bernoulli_lookup, bernoulli_rough
from allocation.indices.cache import IndexCache
from allocation.indices.ladder import LADDER, snap_discount


def look_up(alpha, beta, discount, lookup=bernoulli_lookup):
    cache = IndexCache()
    assert math.isnan(lookup(cache.tiles, float(alpha), float(beta), discount))
    cache.fill()
    return lookup(cache.tiles, float(alpha), float(beta), discount)


def sd(alpha, beta):
    return math.sqrt(alpha * beta / (alpha + beta + 1)) / (alpha + beta)


def states(count):
    random = np.random.default_rng(count)
    for _ in range(count):
        n = 10 ** random.choice([random.uniform(0, 3.3), random.uniform(3, 9)], p=[0.7, 0.3])
        rare = 10 ** random.uniform(-5, -1)
        share = random.choice([random.uniform(), 0.49, rare, 1 - rare])
        prior = random.choice([1, 0.5, 10 ** random.uniform(-3, 0.5)])
        yield prior + round(n * share), prior + round(n * (1 - share))


@pytest.mark.parametrize(
    ("discount", "count"),
    [(0.01, 100), (0.5, 300), (0.9, 400), (0.99, 200), (0.999, 60), (0.9999, 25)],
)
def test_a_lookup_is_within_5e_5_and_half_a_percent_of_the_sd(discount, count):
    for alpha, beta in states(count):
        error = abs(look_up(alpha, beta, discount) - bernoulli_index(alpha, beta, discount))
        assert error <= min(5e-5, 0.005 * sd(alpha, beta)), (alpha, beta)


@pytest.mark.parametrize("discount", [0.99, 0.999, 0.9999])
def test_the_sharpest_kink_outside_the_lattice_is_within_5e_5(discount):
    """It lies where the index is one half, at the smallest count that is interpolated."""
    kink = min(range(230, 257), key=lambda a: abs(look_up(a, 513 - a, discount) - 0.5))
    for alpha in range(kink - 2, kink + 3):
        exact = bernoulli_index(alpha, 513 - alpha, discount)
        assert look_up(alpha, 513 - alpha, discount) == pytest.approx(exact, abs=5e-5)


def test_any_fractional_state_is_within_two_thousandths():
    for alpha, beta in 10 ** np.random.default_rng(0).uniform(-1, 2, (200, 2)):
        exact = bernoulli_index(alpha, beta, 0.99)
        assert look_up(alpha, beta, 0.99, bernoulli_rough) == pytest.approx(exact, abs=2e-3)


@pytest.mark.parametrize("scale", [1e3, 1e6])
def test_far_horizons_follow_the_diffusion_limit(scale):
    """At large counts the bonus in sds depends only on the ratio of lookahead to count."""
    small = (bernoulli_index(5000, 5000, 0.9999) - 0.5) / sd(5000, 5000)
    # Whole outcomes overshoot the boundary, which costs the small arm about 0.58 of a step's sd.
    limit = small + 0.58 / math.sqrt(10_000)
    count = 5000 * scale
    found = (look_up(count, count, 1 - 1e-4 / scale) - 0.5) / sd(count, count)
    assert found == pytest.approx(limit, abs=0.004)


@pytest.mark.parametrize(("alpha", "beta"), [(1, 1), (2, 3), (20, 2), (3, 400), (900, 700)])
def test_far_horizons_rise_but_stay_below_the_index_of_a_revealed_chance(alpha, beta):
    def revealed(lookahead):
        def value(rate):
            gain = mean * special.betaincc(alpha + 1, beta, rate)
            gain -= rate * special.betaincc(alpha, beta, rate)
            return mean - rate + (lookahead - 1) * gain

        mean = alpha / (alpha + beta)
        return optimize.brentq(value, mean, 1)

    last = bernoulli_index(alpha, beta, 0.9999)
    for lookahead in (1e5, 1e7, 1e10):
        index = look_up(alpha, beta, 1 - 1 / lookahead)
        assert last < index < revealed(lookahead)
        last = index


@pytest.mark.parametrize("discount", [1e-300, 0.9, 0.999])
def test_extreme_counts_give_an_index_between_the_mean_and_one(discount):
    for alpha, beta in itertools.product([5e-324, 1e-6, 1, 1e9, 1e100], repeat=2):
        assert alpha / (alpha + beta) - 1e-12 <= look_up(alpha, beta, discount) <= 1


def test_a_fractional_prior_keeps_its_tile_as_outcomes_come():
    cache = IndexCache()
    bernoulli_lookup(cache.tiles, 0.1, 0.7, 0.9)
    cache.fill()
    found = [bernoulli_lookup(cache.tiles, 0.1 + count, 0.7 + count, 0.9) for count in range(8)]
    assert np.isfinite(found).all()


def test_moving_discounts_snap_to_the_nearest_rung():
    assert [snap_discount(ahead) for ahead in (-3.0, 1.0, 2.0, 1000.0)] == [0, 0, 0.5, 1 - 2**-10]
    assert snap_discount(math.inf) == LADDER[-1] >= 1 - 1e-10
