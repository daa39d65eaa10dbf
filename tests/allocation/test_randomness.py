import numpy as np
import pytest
from scipy import special, stats

from allocation.randomness import DRAW, POLICY, beta_log_odds, siphash, start_stream, uniform
from allocation.records import TRIAL


def test_siphash_matches_its_reference_vector():
    # Key and message are both the bytes 00 to 0f.
    low, high = np.frombuffer(bytes(range(16)), "<u8")
    assert siphash(low, high, low, high) == 0x3F2ACC7F57C29BDB


def test_first_draws_of_successive_decisions_and_streams_are_independent():
    trial, draws = np.zeros(1, TRIAL)[0], np.empty((5000, 2))
    for sequence, stream in np.ndindex(draws.shape):
        trial["sequence"] = sequence
        start_stream(trial, (DRAW, POLICY)[stream])
        draws[sequence, stream] = uniform(trial)
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.001
    assert abs(np.corrcoef([draws[1:, 0], draws[:-1, 0], draws[1:, 1]])[0, 1:]).max() < 0.06


@pytest.mark.parametrize(("alpha", "beta"), [(1, 1), (0.05, 0.7), (2.5, 40), (3e4, 1e6)])
def test_beta_draws_follow_their_distribution(alpha, beta):
    trial = np.zeros(1, TRIAL)[0]
    draws = special.expit([beta_log_odds(trial, float(alpha), float(beta)) for _ in range(20_000)])
    assert stats.kstest(draws, stats.beta(alpha, beta).cdf).pvalue > 0.001
