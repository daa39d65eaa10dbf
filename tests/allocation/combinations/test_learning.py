import numpy as np
import pytest

from allocation.combinations.algebra import inverse, quadratic_forms
from allocation.combinations.effects import effects
from allocation.combinations.schemata import read_schema
from tests.allocation.combinations.designs import design_of

SPACE = design_of(factors={name: [0, 1, 2, 3] for name in "abcd"}).space
ACTIVITIES = ["Exercise", "Admin", "Eat", "X"]


def test_the_algebra_agrees_with_lapack():
    rows = np.random.default_rng(0).normal(size=(40, 30))
    matrix = rows.T @ rows
    assert inverse(matrix) == pytest.approx(np.linalg.inv(matrix), abs=1e-10)
    assert quadratic_forms(rows, matrix) == pytest.approx(np.diag(rows @ matrix @ rows.T))


def test_planted_effects_are_recovered():
    random = np.random.default_rng(1)
    members = random.integers(4, size=(600, 4), dtype=np.int16)
    a, b, c, _ = members.T
    scores = 50 + 8 * (a == 1) - 16 * ((b == 2) & (c == 3)) + random.normal(size=600)
    found = effects(SPACE, members, scores)
    level = next(each for each in found.levels if each.levels == {"a": 1})
    assert (level.tries, level.mean) == ((a == 1).sum(), pytest.approx(scores[a == 1].mean()))
    assert level.effect == pytest.approx(8 * 3 / 4, abs=0.3)
    assert found.pairs[0].levels == {"b": 2, "c": 3}
    assert found.pairs[0].effect == pytest.approx(-16 * 9 / 16, abs=0.7)


def test_two_standard_deviations_cover_about_95_percent_of_true_effects():
    random, covered = np.random.default_rng(2), []
    for _ in range(60):
        truth = random.normal(size=(4, 4))
        members = random.integers(4, size=(60, 4), dtype=np.int16)
        scores = truth[np.arange(4), members].sum(1) + random.normal(size=60)
        true_effects = (truth - truth.mean(1, keepdims=True)).ravel()
        for each, true in zip(effects(SPACE, members, scores).levels, true_effects, strict=True):
            covered.append(abs(each.effect - true) < 2 * each.sd)
    assert 0.92 < np.mean(covered) < 0.995


@pytest.mark.parametrize("scores", [[], [1], [2, 2, 2, 2]])
def test_too_little_data_gives_no_effects(scores):
    found = effects(SPACE, np.zeros((len(scores), 4), np.int16), np.array(scores, float))
    assert {each.effect for each in found.levels} == {None}
    assert not found.pairs


@pytest.mark.parametrize("text", ["XA*", "x a * *", "X,Admin,*,*", "1=X, 2=Admin"])
def test_a_schema_can_be_typed_in_several_ways(text):
    space = design_of(schedule={"slots": 4, "activities": ACTIVITIES}).space
    assert read_schema(space, text) == [(0, 3), (1, 1)]


@pytest.mark.parametrize(
    ("text", "words"), [("E***", '"Exercise" or "Eat"'), ("*Q", 'no level "Q"'), ("*****", "5 pl")]
)
def test_a_schema_that_is_unclear_is_refused(text, words):
    space = design_of(schedule={"slots": 4, "activities": ACTIVITIES}).space
    with pytest.raises(ValueError, match=words):
        read_schema(space, text)
