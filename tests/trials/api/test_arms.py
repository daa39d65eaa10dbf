from urllib.parse import quote

import pytest

from tests.harness.api import refusal


def index_of(api, trial, key="a"):
    return pytest.approx(api.arms(trial)[key]["index"], abs=5e-5)


def test_counts_and_mean_leave_out_prior_and_history_and_the_index_has_them(api):
    arm = {"key": "a", "prior": {"alpha": 2, "beta": 2}, "history": {"successes": 7, "failures": 5}}
    trial = api.create_trial(arms=[arm], policy={"name": "gittins", "discount": 0.9})
    assert api.arms(trial)["a"]["mean"] is None
    api.report(trial, api.allocate(trial), 1)
    shown = api.arms(trial)["a"]
    assert (shown["observed"], shown["mean"], shown["estimate"]) == pytest.approx((1, 1, 10 / 17))
    assert index_of(api, trial) == 0.6300


def test_where_lower_is_better_the_lowest_index_wins(api):
    trial = api.create_trial(
        arms=["a", {"key": "b", "history": {"successes": 6, "failures": 9}}],
        outcome={"type": "binary", "goal": "minimize"},
        policy={"name": "gittins", "discount": 0.9},
    )
    assert (index_of(api, trial, "a"), index_of(api, trial, "b")) == (0.2971, 1 - 0.6300)
    assert api.allocate(trial)["arm"] == "a"


def test_no_old_index_is_served(api):
    trial = api.create_trial(policy={"name": "gittins", "discount": 0.9})
    assert index_of(api, trial) == 0.7028892
    api.amend(trial, policy={"name": "gittins", "discount": 0.99})
    assert index_of(api, trial) == 0.8698600
    api.call("PATCH", f"trials/{trial}/arms/a", prior={"alpha": 2, "beta": 2})
    assert index_of(api, trial) == 0.7843587
    api.report_batch(trial, [{"arm": "a", "value": 0}])
    assert index_of(api, trial) == 0.6725876


def test_a_new_arm_leaves_the_others_intact(api):
    trial = api.create_trial(policy={"name": "epsilon_greedy"})
    api.report_batch(trial, [{"arm": "ab"[n % 2], "value": int(n % 3 == 0)} for n in range(100)])
    before = api.arms(trial)
    api.call("POST", f"trials/{trial}/arms", key="c")
    after = api.arms(trial)
    for key in "ab":
        assert after[key] | {"probability": 0} == before[key] | {"probability": 0}
    assert sum(arm["probability"] for arm in after.values()) == pytest.approx(1)
    assert api.allocate(trial)["arm"] == "c"


def test_a_bad_new_arm_is_named_as_it_was_sent(api):
    trial = api.create_trial()
    one, many = f"trials/{trial}/arms", f"trials/{trial}/arm-batches"
    assert refusal(api.post(one, json={"key": "a"})) == (409, "arm_exists", "key")
    assert refusal(api.post(one, json={"key": "c", "known_value": 7}))[2] == "known_value"
    arms = [{"key": "c"}, {"key": "d", "known_value": 7}]
    assert refusal(api.post(many, json={"arms": arms}))[2] == "arms[1].known_value"
    assert len(api.call("POST", many, arms=[{"key": "c"}, {"key": "d"}])["arms"]) == 2
    assert list(api.arms(trial)) == list("abcd")


def test_a_retired_arm_is_not_given_until_it_is_brought_back(api):
    key = "50% / day?"
    trial = api.create_trial(arms=[{"key": key, "history": {"successes": 99, "failures": 0}}, "b"])
    path = f"trials/{trial}/arms/{quote(key, safe='')}"
    assert api.call("PATCH", path, retired=True, label="Gone")["probability"] == 0
    assert {each["arm"] for each in api.allocate_batch(trial, count=20)} == {"b"}
    assert api.call("PATCH", path, retired=False)["label"] == "Gone"
    assert api.allocate(trial)["arm"] == key
    assert api.patch(f"trials/{trial}/arms/nobody", json={"label": "x"}).status_code == 404


def test_what_an_arm_has_used_cannot_be_amended_away(api):
    trial = api.create_trial(arms="a")
    api.allocate_batch(trial, count=3)
    path = f"trials/{trial}/arms/a"
    assert refusal(api.patch(path, json={"capacity": 2})) == (409, "cap_below_use", "capacity")
    assert refusal(api.patch(path, json={"effort": 2})) == (409, "changes_meaning", "effort")
    api.call("PATCH", path, capacity=3)
    assert api.post(f"trials/{trial}/allocations").status_code == 409
    api.call("PATCH", path, capacity=None)
    api.allocate(trial)


def test_a_key_that_ends_in_a_slash_is_told_from_one_that_does_not(api):
    trial = api.create_trial(arms=["pricing", "pricing/", "home"])
    api.call("PATCH", f"trials/{trial}/arms/pricing%2F", retired=True)
    assert [key for key, arm in api.arms(trial).items() if arm["retired"]] == ["pricing/"]
    assert api.call("GET", f"trials/{trial}/arms/home/")["key"] == "home"
    assert api.get(f"trials/{trial}/arms/%00/").status_code == 404
