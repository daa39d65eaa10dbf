import pytest
from pydantic import ValidationError

from allocation.design import faults
from allocation.inference.answers import analyse
from tests.allocation.inference.trials import design, with_outcomes


def advice(rules, *outcomes, arms="abc", **settings):
    engine = with_outcomes(design(arms[: len(outcomes)], stopping=rules, **settings), *outcomes)
    found = analyse(engine).stopping
    return found.advice, "".join(found.arms)


def test_an_arm_is_best_only_when_it_is_ahead_of_every_other():
    rules = {"best": {}}
    assert advice(rules, (10, 90), (90, 10), (20, 80)) == ("best", "b")
    assert advice(rules, (10, 90), (90, 10), (85, 15)) == ("go_on", "")
    assert advice(rules, (10, 90), (90, 10), (0, 0)) == ("go_on", "")
    assert advice(rules, (10, 90), (90, 10), outcome={"goal": "minimize"}) == ("best", "a")
    assert advice(rules | {"after": 201}, (10, 90), (90, 10)) == ("go_on", "")


def test_a_cut_off_goes_by_the_chance_of_being_best():
    # Beta(2, 1) beats Beta(1, 2) five times in six.
    for cut_off, expected in ((0.83, ("best", "a")), (0.84, ("go_on", ""))):
        assert advice({"best": {"probability": cut_off}, "after": 1}, (1, 0), (0, 1)) == expected


def test_arms_are_equivalent_once_every_difference_is_shown_to_be_small():
    rules = {"equivalent": {"margin": 0.1}}
    assert advice(rules, (2000, 2000), (2020, 1980))[0] == "equivalent"
    assert advice(rules, (50, 50), (50, 50))[0] == "go_on"
    assert advice(rules, (2000, 2000), (2240, 1760), (1760, 2240))[0] == "go_on"


@pytest.mark.parametrize("drop", [{}, {"probability": 0.01}])
def test_dropping_spares_the_control_a_last_rival_and_the_guard_rails(drop):
    outcomes, controlled = [(5, 95), (5, 95), (90, 10)], [{"key": "a", "control": True}, "b", "c"]
    assert advice({"drop": drop}, *outcomes) == ("drop", "ab")
    assert advice({"drop": drop}, *outcomes, arms=controlled) == ("drop", "b")
    assert advice({"drop": drop}, *outcomes, max_probability=0.6) == ("drop", "a")
    rules = {"drop": drop, "best": {"probability": 1 - 1e-16}}
    assert advice(rules, (20, 80), (20, 80), (60, 40)) == ("drop", "a")


@pytest.mark.parametrize(
    ("rules", "field"),
    [
        ({"act": True}, "stopping"),
        ({"best": {}}, "stopping.best"),
        ({"equivalent": {"margin": 1}}, "stopping.equivalent"),
        ({"best": {"probability": 1}}, "stopping.best.probability"),
        ({"best": {"probabilty": 0.9}}, "stopping.best.probabilty"),
    ],
)
def test_a_rule_that_cannot_work_is_refused_by_name(rules, field):
    with pytest.raises(ValidationError) as error:
        design(stopping=rules, outcome={"type": "numeric"})
    assert faults(error.value)[0].field == field
