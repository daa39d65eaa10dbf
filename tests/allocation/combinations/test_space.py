from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from allocation.closed import Closed
from allocation.design import Design, faults
from tests.allocation.combinations.designs import DAY, REACTION, design_of, hand_out, population_of

TWO = {"a": ["x", "y"], "b": ["x", "y"]}
EVERY_PAIR = [{"a": one, "b": other} for one in "xy" for other in "xy"]


def test_factors_alone_make_a_genetic_trial_with_numeric_scores():
    design = Design.model_validate({"factors": REACTION})
    assert (design.policy.name, design.outcome.type) == ("genetic", "numeric")
    assert Design.model_validate(design.model_dump(mode="json", exclude_none=True)) == design


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ({"factors": {}}, "factors", "at least one factor"),
        ({"factors": {"base": []}}, "factors.base", '"base"'),
        ({"factors": {"base": ["KOH", "CsF", "KOH"]}}, "factors.base[2]", '"KOH" is repeated'),
        ({"factors": {"heat": [20, "20"]}}, "factors.heat[1]", "repeated"),
        ({"schedule": {"slots": 3, "activities": []}}, "schedule.activities", "at least one"),
        ({"schedule": {"slots": ["am", "am"], "activities": ["x"]}}, "schedule.slots[1]", "am"),
        ({"factors": TWO, "schedule": DAY}, "schedule", "not both"),
        ({"factors": TWO, "fixed": {"c": "x"}}, "fixed.c", 'no factor "c"'),
        ({"factors": TWO, "forbidden": [{"a": "z"}]}, "forbidden[0].a", 'no level "z"'),
        ({"factors": TWO, "forbidden": [{}]}, "forbidden[0]", "one level"),
        ({"factors": TWO, "forbidden": [{"a": "x"}, {"a": "y"}]}, "forbidden[1]", '"a" no level'),
        ({"factors": TWO, "fixed": {"a": "x"}, "forbidden": [{"a": "x"}]}, "forbidden[0]", '"a"'),
        ({"factors": TWO, "forbidden": EVERY_PAIR}, "forbidden", '"a", "b" forbid every'),
        ({"factors": TWO, "arms": [{"key": "x"}]}, "arms", "no arms"),
        ({"factors": TWO, "policy": {"name": "ucb"}}, "policy.name", "genetic"),
        ({"factors": TWO, "burn_in": 10}, "burn_in", "no guard rails"),
        ({"factors": TWO, "min_probability": 0.1}, "min_probability", "no guard rails"),
        ({"factors": TWO, "outcome": {"type": "staged"}}, "outcome.type", "numeric"),
        ({"arms": [{"key": "x"}], "policy": {"name": "genetic"}}, "policy.name", "factors"),
        ({"arms": [{"key": "x"}], "fixed": {"a": "x"}}, "fixed", "factors"),
        (
            {"factors": TWO, "policy": {"name": "genetic", "start": [{"a": "x"}]}},
            "policy.start[0]",
            '"b" has none',
        ),
    ],
)
def test_a_design_that_makes_no_sense_is_refused_by_name(body, field, words):
    with pytest.raises(ValidationError) as refusal:
        Design.model_validate(body)
    (fault,) = faults(refusal.value)
    assert fault.field == field
    assert words in fault.message


def test_a_contradiction_is_found_among_many_unrelated_factors():
    factors = {f"free {number}": [1, 2] for number in range(300)} | TWO
    with pytest.raises(ValidationError, match="forbid every"):
        design_of(factors=factors, forbidden=EVERY_PAIR)


def test_rules_too_hard_to_settle_are_refused_as_past_a_limit():
    pigeons, holes = [f"pigeon {n}" for n in range(13)], list(range(12))
    apart = [{a: hole, b: hole} for a, b in combinations(pigeons, 2) for hole in holes]
    with pytest.raises(ValidationError) as refusal:
        design_of(factors=dict.fromkeys(pigeons, holes), forbidden=apart)
    assert faults(refusal.value)[0].kind == "limit"


RULES = st.lists(
    st.dictionaries(st.sampled_from("abcd"), st.integers(0, 2), min_size=2, max_size=2), max_size=30
)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(RULES, st.sampled_from(["guided", "classic"]))
def test_without_repeats_exactly_the_allowed_combinations_come_once_each(rules, method):
    every = (dict(zip("abcd", levels, strict=True)) for levels in product(range(3), repeat=4))
    allowed = [
        tuple(each.values())
        for each in every
        if each["a"] != 1 and not any(rule.items() <= each.items() for rule in rules)
    ]
    body = {"factors": {name: [0, 1, 2] for name in "abcd"}, "forbidden": [*rules, {"a": 1}]}
    policy = {"method": method, "repeats": False, "population": 7}
    if not allowed:
        with pytest.raises(ValidationError):
            population_of(policy, **body)
        return
    population = population_of(policy, **body)
    given = [tuple(hand_out(population, 1, lambda genes: genes.sum(1))[0]) for _ in allowed]
    assert sorted(given) == allowed
    with pytest.raises(Closed, match="left untried"):
        population.next_members(1)


def test_how_many_are_left_untried_is_handed_over_but_not_said():
    population = population_of({"repeats": False}, factors={"a": [0, 1, 2], "b": [0, 1, 2]})
    population.enrol(population.next_members(2))
    with pytest.raises(Closed, match="Too few") as closed:
        population.next_members(8)
    assert closed.value.room == 7
    assert "7" not in str(closed.value)


@pytest.mark.parametrize("method", ["guided", "classic"])
def test_fixed_slots_and_forbidden_pairs_hold_even_when_breaking_them_would_pay(method):
    no_two_running = [{str(slot): "A", str(slot + 1): "A"} for slot in range(1, 32)]
    population = population_of(
        {"method": method}, schedule=DAY, fixed={"5": "H"}, forbidden=no_two_running
    )
    for _ in range(6):
        days = hand_out(population, 24, lambda genes: (genes == 0).sum(1))
        assert (days[:, 4] == 7).all()
        assert not ((days[:, :-1] == 0) & (days[:, 1:] == 0)).any()


def test_scores_by_slot_are_averaged():
    design = design_of(schedule={"slots": ["am", "noon", "pm"], "activities": ["x", "y"]})
    assert design.read_value(0, [1, 0.5, 0]) == 0.5
    assert design.read_value(0, {"pm": 0.25, "am": 0.75}) == 0.5
    for bad in ([1, 0], [1, 0, 1.5], [None] * 3, {"night": 1}, [1, 0, "1"], [0, 0, float("nan")]):
        with pytest.raises(ValueError, match="slot"):
            design.read_value(0, bad)
