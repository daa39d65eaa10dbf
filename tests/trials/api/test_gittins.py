"""Gittins trials from start to end, through the API."""

import numpy as np
import pytest

from allocation import normal_index
from tests.allocation.engines import record, sample
from tests.harness.api import refusal

NUMERIC = {"type": "numeric"}
DRUG = [
    {"key": "screen", "reward": -1, "next": {"animal": 0.3}},
    {"key": "animal", "reward": -4, "effort": 2, "next": {"clinic": 0.5}},
    {"key": "clinic", "reward": -20, "effort": 3, "next": {"launch": 0.6}},
    {"key": "launch", "reward": 300},
]
DUD = [*DRUG[:3], {"key": "launch", "reward": 50}]


def gittins(discount):
    return {"name": "gittins", "discount": discount}


def named(**arms):
    return [{"key": key} | arm for key, arm in arms.items()]


def column(api, trial, name):
    return {key: arm[name] for key, arm in api.arms(trial).items()}


def refused(api, trial):
    return refusal(api.post(f"trials/{trial}/allocations", json={}))[:2]


def projects(api, **arms):
    return api.create_trial(arms=named(**arms), outcome={"type": "staged"}, policy=gittins(0.95))


@pytest.mark.parametrize(("goal", "best"), [("maximize", "c"), ("minimize", "a")])
def test_a_numeric_trial_of_nothing_but_arms_finds_the_best(api, goal, best):
    trial = api.create_trial(arms="abc", outcome=NUMERIC | {"goal": goal})
    assert set(column(api, trial, "index").values()) == {None}
    means, random = {"a": 1000, "b": 1040, "c": 1080}, np.random.default_rng(0)
    for _ in range(10):
        batch = api.allocate_batch(trial, count=6)
        values = [random.normal(means[each["arm"]], 10) for each in batch]
        pairs = zip(batch, values, strict=True)
        api.report_batch(trial, [{"allocation": each["id"], "value": y} for each, y in pairs])
    arm = api.arms(trial)[best]
    assert arm["observed"] >= 45
    assert arm["index"] == pytest.approx(arm["estimate"] + arm["bonus"])
    assert (arm["bonus"] > 0) == (goal == "maximize")


def test_a_known_sd_and_discount_give_the_published_index(api):
    arms = named(old=sample(10, 42, 5), told={"prior": {"mean": 40, "sd": 7}}, new={})
    trial = api.create_trial(arms=arms, outcome=NUMERIC | {"sd": 7}, policy=gittins(0.9))
    expected = {"old": 42 + 7 * 0.1313, "told": 40 + 7 * 0.7466, "new": None}
    assert column(api, trial, "index") == pytest.approx(expected, abs=1e-3)
    first = api.allocate(trial)
    assert first["arm"] == "new"
    api.report(trial, first, 30)
    assert api.arms(trial)["new"]["index"] == pytest.approx(30 + 7 * normal_index(1, 0.9), abs=1e-3)
    assert api.allocate(trial)["arm"] == "told"


def test_a_plate_is_spread_over_the_promising_arms(api):
    arms = named(good=sample(4, 50, 20), fair=sample(4, 45, 20), new={}, bad=sample(50, 5, 20))
    trial = api.create_trial(arms=arms, outcome=NUMERIC, horizon=960)
    assert {each["arm"] for each in api.allocate_batch(trial, count=96)} >= {"good", "fair"}
    assert api.arms(trial)["bad"]["allocated"] == 0


def test_effort_is_discounted_by_the_unit(api):
    trial = api.create_trial(arms=named(slow={"effort": 2}, quick={}), policy=gittins(0.9**0.5))
    slow = 0.7028892 * (1 - 0.9**0.5) / (1 - 0.9)
    assert api.arms(trial)["slow"]["index"] == pytest.approx(slow, abs=5e-5)
    assert api.allocate(trial)["arm"] == "quick"


def test_a_budget_is_spent_on_the_best_rate_and_then_on_what_still_fits(api):
    arms = named(dear=record(900, 100) | {"effort": 4}, cheap=record(100, 900))
    trial = api.create_trial(arms=arms, budget=10)
    assert [api.allocate(trial)["arm"] for _ in range(4)] == ["dear", "dear", "cheap", "cheap"]
    assert refused(api, trial) == (409, "budget_spent")


def test_an_arm_is_shelved_once_it_falls_below_the_sure_thing(api):
    arms = named(offer={"known_value": 0.65}, venture={})
    trial = api.create_trial(arms=arms, policy=gittins(0.9))
    assert column(api, trial, "advice") == {"offer": None, "venture": "go_on"}
    assert column(api, trial, "bonus") == pytest.approx({"offer": 0, "venture": 0.2029}, abs=1e-4)
    api.report(trial, api.allocate(trial), 0)
    assert api.arms(trial)["venture"]["advice"] == "shelve"
    assert api.allocate(trial)["arm"] == "offer"


def test_a_project_is_funded_stage_by_stage_until_nothing_is_worth_it(api):
    trial = projects(api, dud={"stages": DUD}, drug={"stages": DRUG})
    assert column(api, trial, "advice") == {"dud": "shelve", "drug": "go_on"}
    assert api.arms(trial)["dud"]["index"] == pytest.approx(-0.706075, abs=1e-6)
    for index, following in (
        (7.610458, "animal"),
        (16.318819, "clinic"),
        (39.896196, "launch"),
        (300, "end"),
    ):
        assert api.arms(trial)["drug"]["index"] == pytest.approx(index, abs=1e-6)
        funded = api.allocate(trial)
        assert funded["arm"] == "drug"
        assert refused(api, trial) == (409, "nothing_worth_funding")
        api.report(trial, funded, following)
    ended = api.arms(trial)["drug"]
    assert (ended["stage"], ended["index"], ended["advice"]) == ("end", None, None)
    assert refused(api, trial) == (409, "nothing_worth_funding")


def test_a_project_must_beat_the_sure_thing(api):
    trial = projects(api, bank={"known_value": 8}, drug={"stages": DRUG})
    assert refused(api, trial) == (409, "nothing_worth_funding")
    api.report_batch(trial, [{"arm": "drug", "value": "animal"}])
    assert api.allocate(trial)["arm"] == "drug"


def test_a_batch_funds_each_worthy_project_once_or_none_at_all(api):
    trial = projects(api, one={"stages": DRUG}, dud={"stages": DUD}, two={"stages": DRUG})
    too_many = api.post(f"trials/{trial}/allocations/batch", json={"count": 3})
    assert refusal(too_many)[:2] == (409, "nothing_worth_funding")
    assert sorted(each["arm"] for each in api.allocate_batch(trial, count=2)) == ["one", "two"]


@pytest.mark.parametrize(
    ("following", "field"),
    [({"screen": 0.7, "launch": 0.4}, "next"), ({"lunch": 0.5}, "next.lunch")],
)
def test_impossible_stages_are_refused_by_name(api, following, field):
    arms = named(drug={"stages": [{"key": "screen", "next": following}, {"key": "launch"}]})
    response = api.post("trials", json={"outcome": {"type": "staged"}, "arms": arms})
    assert refusal(response)[::2] == (422, f"arms[0].stages[0].{field}")


@pytest.mark.parametrize(
    ("design", "values"),
    [
        ({"horizon": 30}, [1, 0, 0, 1, 1, 0]),
        ({"policy": {"name": "gittins", "learn_prior": True}}, [0, 0, 0, 0, 1, 0]),
        ({"outcome": NUMERIC | {"goal": "minimize"}}, [3.5, 9, 1, 4, 12, 2]),
    ],
)
def test_an_explanation_shows_each_arm_as_it_stood_then(api, design, values):
    trial, moments = api.create_trial(arms="abc", **design), []
    for value in values:
        moments.append((list(api.arms(trial).values()), api.allocate(trial)))
        api.report(trial, moments[-1][1], value)
    api.correct(trial, moments[0][1], value=1 - values[0])
    api.amend(trial, policy=gittins(0.5), reason="a change of mind")
    for arms, allocation in moments:
        why = api.call("GET", f"trials/{trial}/allocations/{allocation['id']}/explanation")
        assert why["arms"] == arms
