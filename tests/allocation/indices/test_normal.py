"""The normal index, and the tiles that decisions look it up in."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, signal, stats

from allocation import normal_finite_index, normal_index, normal_unknown_variance_index
from allocation.indices.cache import IndexCache, compute_tile, recent_tiles, wanted_tiles
from allocation.indices.normal_tiles import normal_lookup
from allocation.indices.tiles import no_tiles

# Discount, n, known and unknown variance: Gittins, Glazebrook and Weber (2011), tables 8.1 and 8.3.
PUBLISHED = [
    (0.9, 1, 0.74658, None),
    (0.9, 2, 0.46620, None),
    (0.9, 3, 0.34654, None),
    (0.9, 4, 0.27811, 0.41606),
    (0.9, 5, 0.23324, 0.30608),
    (0.9, 10, 0.13132, 0.14527),
    (0.9, 20, 0.07123, 0.07444),
    (0.9, 50, 0.03037, 0.03086),
    (0.9, 100, 0.01558, 0.01570),
    (0.99, 1, 1.57580, None),
    (0.99, 2, 1.04150, None),
    (0.99, 3, 0.80613, None),
    (0.99, 4, 0.66772, 1.34279),
    (0.99, 5, 0.57472, 0.90524),
    (0.99, 10, 0.35285, 0.41187),
    (0.99, 20, 0.20944, 0.22299),
    (0.99, 50, 0.09980, 0.10189),
    (0.99, 100, 0.05486, 0.05538),
]

quick = settings(derandomize=True, deadline=None, max_examples=25, database=None)
sizes = st.floats(-3, 10).map(lambda power: 10**power)
discounts = st.floats(0.05, 10).map(lambda power: 1 - 10**-power)


def look_up(n, dof, discount, cache=None):
    cache = cache or IndexCache()
    while math.isnan(index := normal_lookup(cache.tiles, float(n), float(dof), discount)):
        cache.fill()
    return index


@pytest.mark.parametrize(("discount", "n", "known", "unknown"), PUBLISHED)
def test_functions_and_tiles_match_the_published_tables(discount, n, known, unknown):
    assert normal_index(n, discount) == pytest.approx(known, rel=5e-4)
    assert look_up(n, math.inf, discount) == pytest.approx(known, rel=5e-4)
    if unknown:
        assert normal_unknown_variance_index(n, discount) == pytest.approx(unknown, rel=5e-3)
        assert look_up(n, n - 1, discount) == pytest.approx(unknown, rel=5e-3)


def pull_by_pull(n, discount, pulls):
    """Plain backward induction on one even grid, with a look after every outcome."""
    leads, gap = np.linspace(-8, 8, 16001, retstep=True)
    leads, gap = leads / math.sqrt(n), gap / math.sqrt(n)
    going_on = leads
    for seen in n + np.arange(pulls - 2, -1, -1):
        sd = 1 / math.sqrt(seen * (seen + 1))
        reach = math.ceil(7 * sd / gap)
        bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) * gap / sd) ** 2)
        value = np.pad(np.maximum(going_on, 0), reach, "reflect", reflect_type="odd")
        going_on = leads + discount * signal.fftconvolve(value, bell / bell.sum(), "valid")
    return -np.interp(0, going_on, leads)


@pytest.mark.parametrize(("n", "remaining"), [(1, 2), (0.3, 7), (2.5, 60), (40, 500), (900, 300)])
def test_the_finite_horizon_index_matches_plain_induction(n, remaining):
    expected = pull_by_pull(n, 1.0, remaining)
    assert normal_finite_index(n, remaining) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("n", "discount"), [(0.02, 0.5), (7.7, 0.97), (300.5, 0.995)])
def test_a_fractional_n_matches_plain_induction(n, discount):
    expected = pull_by_pull(n, discount, round(10 / (1 - discount)))
    assert normal_index(n, discount) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("n", "dof"), [(1, 9), (30, 4), (2.5, 60)])
def test_degrees_of_freedom_apart_from_n_match_plain_induction(n, dof):
    leads = np.sinh(np.linspace(-6, 6, 1500)) / n
    going_on, angles = leads, np.linspace(-1.57, 1.57, 601)
    for seen in range(40, -1, -1):
        t = np.tan(angles) * math.sqrt(dof + seen)
        chances = stats.t.pdf(t, dof + seen) / np.cos(angles) ** 2
        ratio = np.sqrt((dof + seen + t**2) / (dof + seen + 1))
        there = (leads[:, None] + t / math.sqrt((n + seen) * (n + seen + 1))) / ratio
        value = ratio * np.maximum(np.interp(there, leads, going_on), 0)
        going_on = leads + 0.8 * (value * chances).sum(axis=1) / chances.sum()
    expected = -np.interp(0, going_on, leads)
    assert normal_unknown_variance_index(n, 0.8, dof) == pytest.approx(expected, rel=1e-3)


def test_two_pulls_with_an_unknown_variance_match_the_integral():
    move = stats.t(2.5, scale=1 / math.sqrt(3 * 4))
    expected = optimize.brentq(lambda v: move.expect(lambda x: x - v, lb=v) - v, 0, 1)
    assert normal_finite_index(3, 2, dof=2.5) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("horizon", [1e4, 1e7, 1e10])
def test_a_well_known_arm_has_the_index_of_a_random_walk(horizon):
    # Brownian motion is stopped at sd / √(2 rate), and a walk 0.5826 of a step sooner.
    n, discount = horizon * 1e6, 1 - 1 / horizon
    expected = (1 / math.sqrt(-2 * math.log(discount)) - 0.5826) / n
    assert normal_index(n, discount) == pytest.approx(expected, rel=1e-4, abs=0)


def test_a_tiny_discount_buys_one_outcome_of_learning():
    for discount in (1e-7, 1e-200):
        expected = discount * stats.norm.pdf(0) / math.sqrt(4 * 5)
        assert normal_index(4, discount) == pytest.approx(expected, rel=1e-4, abs=0)


def test_without_a_future_there_is_no_bonus():
    assert normal_index(3, 0) == normal_finite_index(3, 1) == look_up(3, 5, 0.0) == 0


def test_an_unknown_variance_gives_an_infinite_index_up_to_two_outcomes():
    assert [normal_unknown_variance_index(n, 0.9) for n in (0.5, 1, 2)] == [math.inf] * 3
    assert look_up(2, 1, 0.9) == math.inf
    assert normal_unknown_variance_index(2.001, 0.9) < math.inf


@quick
@given(sizes, discounts)
def test_the_index_rises_with_ignorance_and_patience(n, discount):
    index = normal_index(n, discount)
    assert 0 < normal_index(n * 1.01, discount) < index
    assert index < normal_index(n, 1 - (1 - discount) / 1.1)
    assert index < normal_unknown_variance_index(n, discount, 12)


@quick
@given(sizes, discounts, st.floats(0.1, 6))
def test_tiles_agree_with_the_functions(n, discount, power):
    known, dof = normal_index(n, discount), 10**power
    unknown = normal_unknown_variance_index(n, discount, dof)
    assert look_up(n, math.inf, discount) == pytest.approx(known, rel=3e-4, abs=0)
    assert look_up(n, dof, discount) == pytest.approx(unknown, rel=1e-2, abs=0)


@pytest.mark.parametrize("dof", [math.inf, 1e20, 9.0, 1.0000001])
@pytest.mark.parametrize("discount", [5e-324, 0.5, 1 - 1e-10])
def test_extreme_states_have_an_index(dof, discount):
    indices = [look_up(n, dof, discount) for n in (5e-324, 1.0, 1e300)]
    assert math.inf > indices[0] > indices[1] > indices[2] >= 0


def test_neighbouring_tiles_meet():
    for n, dof in ((16, math.inf), (256, 30), (5, 16), (16, 4)):
        below, above = (look_up(n * step, dof * step, 0.999) for step in (1 - 1e-12, 1 + 1e-12))
        assert below == pytest.approx(above, rel=1e-9)


def test_a_tile_from_a_worker_gives_the_same_bits_as_a_fresh_one(computed):
    class Store:
        def load(self, keys):
            return {key: prepared[key] for key in keys}

    tiles = no_tiles()
    assert math.isnan(normal_lookup(tiles, 3.3, 11.5, 0.987))
    prepared = {key: compute_tile(key) for key in wanted_tiles(tiles)}
    fresh, cache = look_up(3.3, 11.5, 0.987), IndexCache(Store())
    recent_tiles.clear()
    computed.clear()
    assert look_up(3.3, 11.5, 0.987, cache) == fresh
    assert not computed


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (normal_index, (0, 0.9), "n must"),
        (normal_index, (math.nan, 0.9), "n must"),
        (normal_index, (math.inf, 0.9), "n must"),
        (normal_index, (1, 1), "discount"),
        (normal_index, (1, -0.1), "discount"),
        (normal_index, (1, math.nan), "discount"),
        (normal_unknown_variance_index, (4, 0.9, math.nan), "degrees of freedom"),
        (normal_finite_index, (1, 0), "remaining"),
        (normal_finite_index, (1, 2.5), "remaining"),
    ],
)
def test_bad_arguments_are_refused_by_name(function, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        function(*arguments)
