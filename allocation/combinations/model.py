"""A Gaussian process for the score, which learns how much each kind of effect matters."""

import math

import numpy as np

from allocation.combinations.algebra import dot, inverse, quadratic_forms, times
from allocation.combinations.similarity import Panel, covariances, panel_of
from allocation.combinations.space import Genes, Space
from allocation.records import Floats

# Shares of the scores' variance that are expected before any is seen, in the order of
# `similarity`'s ways. The last is the noise.
_OF_FACTORS = (0.5, 0.3, 0.08, 0.08)
_OF_SCHEDULES = (0.15, 0.03, 0.02, 0.2, 0.2, 0.2, 0.15)
_PRIOR_WORTH = 2.0  # in observed effects
_ROUNDS = 8
_UNKNOWN_MEAN = 4.0  # its prior variance


class Model:
    """Works in standard units: a score is the scores' mean + `unit` × the model's.

    `activities` is 0 for a model of levels and pairs alone.
    """

    def __init__(self, space: Space, members: Genes, scores: Floats, activities: int) -> None:
        self.space, self._activities = space, activities
        self.unit, standard = _standardise(scores)
        self.members, mean, tries, scatter = pool(members, standard)
        self._panel = self.panel(self.members)
        prior = np.array(_OF_SCHEDULES if activities else _OF_FACTORS)
        ways = [covariances(self.members, self._panel, way) for way in np.eye(len(prior) - 1)]
        ways.append(np.diag(1 / tries))
        shares = prior
        for remaining in range(_ROUNDS, -1, -1):
            total = sum((s * way for s, way in zip(shares, ways, strict=True)), _UNKNOWN_MEAN)
            self.precision = inverse(np.asarray(total))
            self.pull = times(self.precision, mean)
            if remaining:
                shares = self._refit(shares, prior, ways, scatter, len(scores) - len(mean))
        self.weights, self.noise = shares[:-1].copy(), float(shares[-1])

    def panel(self, members: Genes) -> Panel:
        return panel_of(self.space, members, self._activities)

    def prior(self, members: Genes, panel: Panel) -> Floats:
        return covariances(members, panel, self.weights) + _UNKNOWN_MEAN

    def links(self, members: Genes) -> Floats:
        """Each member's prior covariance with each combination that was tried."""
        return self.prior(members, self._panel)

    def means(self, links: Floats) -> Floats:
        return times(links, self.pull)

    def variances(self, members: Genes, links: Floats) -> Floats:
        blocks = [members[at : at + 64] for at in range(0, len(members), 64)]
        own = np.concatenate([self.prior(each, self.panel(each)).diagonal() for each in blocks])
        return own - quadratic_forms(links, self.precision)

    def _refit(
        self, shares: Floats, prior: Floats, ways: list[Floats], scatter: float, repeats: int
    ) -> Floats:
        """One step towards the likeliest variances, under inverse gamma priors.

        There, each way explains as much as it is expected to: αᵀKα = tr(C⁻¹K), with α = C⁻¹y.
        """
        found = shares * [dot(self.pull, times(way, self.pull)) for way in ways]
        expected = shares * [dot(self.precision.ravel(), way.ravel()) for way in ways]
        found[-1] += scatter / shares[-1]
        expected[-1] += repeats
        ratio = (found + _PRIOR_WORTH * prior / shares) / (expected + _PRIOR_WORTH)
        return np.asarray(np.maximum(shares * ratio, 1e-4))


def pool(members: Genes, scores: Floats) -> tuple[Genes, Floats, Floats, float]:
    """The distinct members, each one's mean and tries, and the squares about those means."""
    groups: dict[bytes, list[float]] = {}
    for genes, score in zip(members, scores.tolist(), strict=True):
        groups.setdefault(genes.tobytes(), []).append(score)
    means = [math.fsum(group) / len(group) for group in groups.values()]
    gaps = [x - mean for mean, group in zip(means, groups.values(), strict=True) for x in group]
    distinct = np.frombuffer(bytearray().join(groups), np.int16).reshape(-1, members.shape[1])
    tries = np.array([len(group) for group in groups.values()], np.float64)
    return distinct, np.array(means), tries, math.fsum(gap * gap for gap in gaps)


def _standardise(scores: Floats) -> tuple[float, Floats]:
    centre = math.fsum(scores) / len(scores)
    gaps = scores - centre
    unit = math.sqrt(math.fsum(gaps * gaps) / len(scores)) or 1.0
    return unit, gaps / unit
