"""The index of a staged project."""

import itertools
import math

import numpy as np
import pytest

from allocation import staged_indices

DRUG = np.diag([0.3, 0.5, 0.6], k=1)


@pytest.mark.parametrize(
    ("launch", "expected"),
    [(300, [7.610458, 16.318819, 39.896196, 300]), (50, [-0.706075, -0.408807, 1.699251, 50])],
)
def test_a_drug_pipeline_has_the_indices_found_by_trying_every_rule(launch, expected):
    indices = staged_indices([-1, -4, -20, launch], [1, 2, 3, 1], DRUG, 0.95)
    assert indices == pytest.approx(expected, abs=1e-6)


def random_chain(generator, size, density):
    weights = generator.random((size, size + 1)) * (generator.random((size, size + 1)) < density)
    chances = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    return generator.normal(size=size), generator.uniform(0.2, 4, size), chances[:, :size]


def ratios(rewards, efforts, chances, discount, going_on):
    """From each stage, discounted reward over effort of going on while in those stages."""
    onward = discount ** efforts[:, None] * chances * going_on
    first = np.column_stack([rewards, (1 - discount**efforts) / (1 - discount)])
    reward, effort = np.linalg.solve(np.eye(len(rewards)) - onward, first).T
    return reward / effort


@pytest.mark.parametrize("seed", range(40))
def test_no_stopping_rule_does_better_and_one_does_as_well(seed):
    generator, size = np.random.default_rng(seed), 1 + seed % 7
    chain = random_chain(generator, size, generator.uniform(0.2, 1))
    discount = [0.0, 0.5, 0.9, 0.999][seed % 4]
    rules = itertools.product([0, 1], repeat=size)
    best = np.max([ratios(*chain, discount, np.array(rule)) for rule in rules], axis=0)
    assert staged_indices(*chain, discount) == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize("density", [0.02, 1])
def test_a_large_project_earns_its_index_by_stopping_at_any_lower_one(density):
    chain = random_chain(np.random.default_rng(1), 80, density)
    indices = staged_indices(*chain, 0.95)
    earned = [ratios(*chain, 0.95, indices > index)[i] for i, index in enumerate(indices)]
    assert indices == pytest.approx(earned, rel=1e-9)


def test_the_longest_pipeline_has_the_index_of_going_to_its_end():
    rewards = np.zeros(2000)
    rewards[-1] = 1e6
    weights = 0.999 ** np.arange(2000)
    indices = staged_indices(rewards, np.ones(2000), np.eye(2000, k=1), 0.999)
    assert indices[0] == pytest.approx(1e6 * weights[-1] / weights.sum(), rel=1e-10)


def test_an_endless_loop_keeps_its_digits_next_to_discount_one():
    discount = 1 - 1e-13
    indices = staged_indices([-1e12, 1], [1, 1], [[0, 1], [0, 1]], discount)
    assert indices[0] == pytest.approx(-1e12 * (1 - discount) + discount, rel=1e-12)


def test_the_arguments_are_left_as_they_were():
    rewards, efforts, chances = np.arange(4.0), np.ones(4), DRUG.copy()
    staged_indices(rewards, efforts, chances, 0.9)
    assert (rewards.tolist(), chances.tolist()) == ([0, 1, 2, 3], DRUG.tolist())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([], [], [], 0.9), "1 to 2,000 stages"),
        (([0] * 2001, [], [], 0.9), "1 to 2,000 stages"),
        (([1], [1], [[0]], 1), "discount"),
        (([1, 2], [1], [[0]], 0.9), "per stage"),
        (([math.nan], [1], [[0]], 0.9), "Stage 0: its reward"),
        (([1], [0], [[0]], 0.9), "Stage 0: its effort"),
        (([1], [1], [[math.nan]], 0.9), "from 0 to 1"),
        (([1, 1], [1, 1], [[0, 1], [0.6, 0.5]], 0.9), "Stage 1: .* more than 1"),
        (([1e308], [1e-9], [[0]], 0.9), "too large"),
    ],
)
def test_a_faulty_project_is_refused_with_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        staged_indices(*arguments)
