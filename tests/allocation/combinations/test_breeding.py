import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from scipy.stats import binomtest, chisquare

from allocation.combinations.landscapes import made_up
from allocation.combinations.memory import Memory
from allocation.combinations.population import Member, Score
from allocation.combinations.simulation import Timing, simulate
from tests.allocation.combinations.designs import DAY, design_of, hand_out, population_of, record

UNLIKELY = 1e-4
MANY = 6_000


def children(parents, scores, factors, goal="maximize", **policy):
    settings = {"method": "classic", "population": 4, "crossover": 0, "mutation": 0} | policy
    population = population_of(settings, factors=factors, outcome={"goal": goal})
    record(population, parents, scores)
    return hand_out(population, MANY)


@pytest.mark.parametrize(
    ("scores", "goal", "weights"),
    [
        ([1, 2, 3, 4], "maximize", [1, 2, 3, 4]),
        ([-2, -1, 0, 3], "maximize", [0, 1, 2, 5]),
        ([0, 0, 0, 0], "maximize", [1, 1, 1, 1]),
        ([-3, -3, -3, -3], "maximize", [1, 1, 1, 1]),
        ([1, 2, 3, 5], "minimize", [4, 3, 2, 0]),
        ([1, None, 3, 4], "maximize", [1, 0, 3, 4]),
    ],
)
def test_parents_are_drawn_in_proportion_to_fitness(scores, goal, weights):
    drawn = children(list("0123"), scores, {"only": list("wxyz")}, goal)
    counts, weights = np.bincount(drawn[:, 0], minlength=4), np.array(weights)
    assert not counts[weights == 0].any()
    expected = MANY * weights[weights > 0] / weights.sum()
    assert chisquare(counts[weights > 0], expected).pvalue > UNLIKELY


@pytest.mark.parametrize("rate", [0.01, 0.3])
def test_each_gene_mutates_at_the_rate_into_any_other_level(rate):
    drawn = children(["2 2 2 2 2"], [1], {name: [0, 1, 2, 3] for name in "abcde"}, mutation=rate)
    expected = np.array([rate / 3, rate / 3, 1 - rate, rate / 3]) * MANY
    for column in drawn.T:
        assert chisquare(np.bincount(column), expected).pvalue > UNLIKELY


@pytest.mark.parametrize("crossing", ["uniform", "one_point"])
@pytest.mark.parametrize("rate", [0.2, 0.7])
def test_children_have_two_parents_at_the_rate(rate, crossing):
    factors = {str(number): [0, 1] for number in range(30)}
    parents = [" ".join(gene * 30) for gene in "01"]
    drawn = children(parents, [1, 1], factors, crossover=rate, crossing=crossing)
    mixed = drawn[drawn.min(1) < drawn.max(1)]
    # Half of all couples are one parent drawn twice.
    assert binomtest(len(mixed), MANY, rate / 2).pvalue > UNLIKELY
    changes = np.abs(np.diff(mixed)).sum(1)
    assert changes.mean() == pytest.approx(1 if crossing == "one_point" else 29 / 2, rel=0.05)


def test_the_default_reaches_in_six_generations_what_classic_reaches_in_twelve():
    def last(method, generations):
        design = design_of({"method": method, "population": 30}, schedule=DAY)
        world = partial(made_up, design.space, 0.5)
        return simulate(design, world, Timing(30 * generations, 30), 8)["by_generation"][-1]["mean"]

    assert last("guided", 6) > last("classic", 12) > 1


@pytest.mark.parametrize("method", ["guided", "classic"])
@pytest.mark.parametrize(("goal", "sign"), [("maximize", 1), ("minimize", -1)])
def test_generations_move_towards_the_goal(method, goal, sign):
    factors = {name: list(range(5)) for name in "abcdef"}
    population = population_of({"method": method}, factors=factors, outcome={"goal": goal})
    last = [hand_out(population, 24, lambda genes: genes.sum(1) - 100) for _ in range(10)][-1]
    assert sign * (last.mean() - 2) > 0.6


@pytest.mark.parametrize("scores", [[0, 0, 0], [1e100, -1e100, 0], [1e-300, 0, 0], [1, None, None]])
def test_odd_scores_still_give_a_varied_generation(scores):
    population = population_of()
    record(population, ["0 0 0", "1 1 1", "2 2 0"], scores)
    assert len(np.unique(hand_out(population, 24), axis=0)) > 1


def test_a_thousand_members_of_a_hundred_factors_improve():
    factors = {str(number): list(range(8)) for number in range(100)}
    population = population_of({"population": 1000}, factors=factors)
    first, second = (hand_out(population, 1000, lambda genes: genes.sum(1)) for _ in range(2))
    assert second.mean() > first.mean() + 0.3


def test_requests_past_a_generation_get_the_next_without_waiting():
    population = population_of({"population": 4})
    hand_out(population, 3)
    assert [each.generation for each in population.next_members(7)] == [1, 2, 2, 2, 2, 3, 3]


def test_the_first_generation_starts_with_the_given_combinations():
    start = [
        {"ligand": "D", "base": "TEA", "heat": 60.5},
        {"ligand": "B", "base": "KOH", "heat": 20},
    ]
    population = population_of({"start": start})
    first = hand_out(population, 1)
    record(population, ["0 0 0"], [1])
    assert [first.tolist(), hand_out(population, 1).tolist()] == [[[3, 2, 1]], [[1, 0, 0]]]


def test_a_corrected_score_leaves_no_trace():
    right, corrected = population_of(), population_of()
    codes = ["0 0 0", "1 1 1", "2 2 0"]
    record(right, codes, [1, 2, 3])
    record(corrected, codes, [1, 1e9, 3])
    corrected.next_members(1)
    corrected.score([Score(2, Member(codes[1]), 2, corrected=True)])
    assert corrected.memory.dump() == right.memory.dump()
    assert corrected.next_members(24) == right.next_members(24)


def test_memory_stops_growing_and_survives_storage():
    population, sizes = population_of({"population": 500}), []
    for _ in range(8):
        hand_out(population, 500, lambda genes: genes.sum(1) / 7)
        hand_out(population, 100)
        sizes.append((len(population.memory.scored), len(population.memory.waiting)))
    assert len(set(sizes[3:])) == 1
    assert Memory.load(population.memory.dump()) == population.memory


_BREED = """
from tests.allocation.combinations.designs import DAY, hand_out, population_of
population = population_of(schedule=DAY)
for _ in range(5):
    days = hand_out(population, 24, lambda genes: (genes[:, 1:] * genes[:, :-1]).sum(1) / 7)
print(days.tolist())
"""


def test_another_processor_and_blas_breed_the_same_members(capsys):
    other = {"NUMBA_CPU_NAME": "generic", "OPENBLAS_NUM_THREADS": "3"}
    command = [sys.executable, "-c", _BREED]
    there = subprocess.run(command, env=os.environ | other, capture_output=True, check=True)
    exec(_BREED, {})
    assert there.stdout.decode() == capsys.readouterr().out
