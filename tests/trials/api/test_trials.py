import pytest

from tests.harness.api import refusal
from trials.models import Allocation, Outcome


def test_a_slug_and_arms_make_a_running_trial(api):
    response = api.post("trials/", json={"slug": "dinner", "arms": [{"key": "a"}]})
    trial = response.json()
    assert (response.status_code, trial["status"], trial["version"]) == (201, "running", 1)
    assert (trial["policy"]["name"], trial["outcome"]["type"]) == ("gittins", "binary")
    assert api.listed("trials") == [trial] == [api.get("trials/dinner/").json()]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"slug": "taken"}, (409, "slug_taken", "slug")),
        ({"slug": None}, (422, "invalid", "slug")),
        ({"slug": "a b"}, (422, "invalid", "slug")),
        ({"horizen": 5}, (422, "unknown_field", "horizen")),
        ({"policy": {"name": "gittins", "epsilon": 0.1}}, (422, "unknown_field", "policy.epsilon")),
        ({"policy": {"name": "gittins", "discount": 1}}, (422, "invalid", "policy.discount")),
        ({"arms": [{"key": "a"}, {"key": "a"}]}, (422, "invalid", "arms[1].key")),
    ],
)
def test_a_bad_design_is_refused_by_name(api, change, expected):
    api.create_trial("taken")
    response = api.post("trials", json={"slug": "t", "arms": [{"key": "a"}]} | change)
    assert refusal(response) == expected
    assert len(api.listed("trials")) == 1


def test_only_a_running_trial_enrols_and_the_code_says_why(api):
    trial = api.create_trial(status="draft")
    for status in ("draft", "running", "paused", "running", "finished", "archived"):
        api.call("PATCH", f"trials/{trial}", status=status)
        response = api.post(f"trials/{trial}/allocations")
        if status == "running":
            assert response.status_code == 201
        else:
            assert refusal(response)[:2] == (409, f"trial_{status}")
    reopened = api.patch(f"trials/{trial}", json={"status": "running"})
    assert refusal(reopened) == (409, "invalid_transition", "status")


def test_the_second_of_two_editors_gets_a_conflict(api):
    trial = api.create_trial()
    path = f"trials/{trial}"
    api.call("PATCH", path, version=1, horizon=10, reason="Less money.")
    assert refusal(api.patch(path, json={"version": 1, "horizon": 20}))[1] == "version_conflict"
    assert refusal(api.patch(path, json={"horizon": 20}))[2] == "version"
    latest = api.listed(f"{path}/versions")[-1]
    assert (latest["version"], latest["changes"]) == (2, {"horizon": 10})
    assert (latest["actor"], latest["reason"]) == ("admin", "Less money.")


def test_a_horizon_can_be_lifted_but_not_set_below_what_is_used(api):
    trial = api.create_trial(horizon=2)
    api.allocate_batch(trial, count=2)
    lower = api.patch(f"trials/{trial}", json={"version": 1, "horizon": 1})
    assert refusal(lower) == (409, "cap_below_use", "horizon")
    assert api.amend(trial, horizon=None)["horizon"] is None
    api.allocate(trial)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"outcome": {"type": "binary"}}, "outcome.type"),
        ({"outcome": {"type": "numeric", "goal": "minimize"}}, "outcome.goal"),
        ({"outcome": {"type": "numeric", "min": 1, "max": 9}}, "outcome.min"),
        ({"outcome": {"type": "numeric", "max": 5}}, "outcome.max"),
        ({"silence": {"window": 5, "means": 0}}, "silence.means"),
    ],
)
def test_an_amendment_cannot_change_what_stored_outcomes_mean(api, change, field):
    outcome = {"type": "numeric", "min": 0, "max": 9}
    trial = api.create_trial(outcome=outcome, policy={"name": "epsilon_greedy"})
    api.report(trial, api.allocate(trial), 7)
    response = api.patch(f"trials/{trial}", json={"version": 1} | change)
    assert refusal(response) == (409, "changes_meaning", field)
    assert api.amend(trial, outcome=outcome | {"max": 10})["version"] == 2


def test_a_new_policy_learns_from_the_outcomes_so_far(api):
    trial = api.create_trial(
        arms="a", outcome={"type": "numeric"}, policy={"name": "epsilon_greedy"}
    )
    api.report_batch(trial, [{"arm": "a", "value": value} for value in (100, 1, 2, 3)])
    api.amend(trial, policy={"name": "epsilon_greedy", "forgetting": {"mode": "window", "size": 3}})
    arm = api.arms(trial)["a"]
    assert (arm["mean"], arm["estimate"]) == pytest.approx((26.5, 2))


def test_a_copy_has_the_design_and_none_of_the_record(api):
    trial = api.create_trial(arms=[{"key": "a", "label": "A", "capacity": 4}], horizon=9)
    api.report(trial, api.allocate(trial), 1)
    copy = api.call("POST", f"trials/{trial}/copies", slug="again")
    assert (copy["status"], copy["horizon"], copy["allocated"]) == ("draft", 9, 0)
    assert api.arms("again")["a"].items() >= {"label": "A", "capacity": 4, "observed": 0}.items()


def test_only_a_draft_or_archived_trial_is_deleted_and_its_slug_starts_afresh(api):
    trial = api.create_trial()
    api.report(trial, api.allocate(trial, "s"), 1)
    client = api.as_role("client", trial)
    assert refusal(api.delete(f"trials/{trial}"))[:2] == (409, "trial_in_use")
    api.amend(trial, status="archived")
    assert api.delete(f"trials/{trial}").status_code == 204
    assert Allocation.objects.count() == Outcome.objects.count() == 0
    assert refusal(api.post(f"trials/{trial}/allocations"))[:2] == (404, "unknown_trial")
    api.create_trial(trial, arms="x")
    assert api.allocate(trial, "s")["arm"] == "x"
    assert client.post(f"trials/{trial}/allocations").status_code == 401
