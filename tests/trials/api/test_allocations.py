from collections import Counter

import pytest
from django.db import connection

from tests.harness.api import refusal

GITTINS = {"name": "gittins", "discount": 0.9}


def with_record(key, successes, failures):
    return {"key": key, "history": {"successes": successes, "failures": failures}}


@pytest.mark.parametrize("record", [(9, 6), (60, 40)])
def test_a_little_known_arm_beats_a_better_known_one_until_it_loses(api, record):
    trial = api.create_trial(
        arms=[with_record("known", *record), with_record("new", 1, 1)], policy=GITTINS
    )
    first = api.allocate(trial)
    assert (first["arm"], first["probability"]) == ("new", 1)
    api.report(trial, first, 0)
    assert api.allocate(trial)["arm"] == "known"


def test_an_allocation_carries_its_arms_payload_as_it_was_given(api):
    payload = {"z": [1, 1.0, True, None], "a": 10**30, "é": "\n"}
    trial = api.create_trial(arms=[{"key": "only", "payload": payload}])
    allocation = api.allocate(trial, "friday")
    assert repr(allocation.pop("payload")) == repr(payload)
    assert allocation.pop("id")
    assert allocation == {"sequence": 1, "subject": "friday", "arm": "only", "probability": 1}


def test_a_known_subject_keeps_its_arm_whatever_has_happened_since(api):
    trial = api.create_trial()
    first = api.allocate(trial, "s")
    api.report_batch(trial, [{"arm": first["arm"], "value": 0}] * 50)
    api.call("PATCH", f"trials/{trial}/arms/{first['arm']}", retired=True)
    api.amend(trial, policy={"name": "epsilon_greedy"}, status="paused")
    again = api.post(f"trials/{trial}/allocations", json={"subject": "s"})
    assert (again.status_code, again.json()) == (200, first)


def test_subjects_are_told_apart_exactly(api):
    trial = api.create_trial()
    subjects = ["a", "A", "007", "7", "7.0", "ü", "'; --", '"\\', "😀" * 200]
    first = [api.allocate(trial, subject) for subject in subjects]
    assert [each["sequence"] for each in first] == list(range(1, len(subjects) + 1))
    assert api.allocate_batch(trial, subjects=subjects) == first


def test_the_same_subject_is_new_in_another_trial(api):
    for trial in (api.create_trial("one"), api.create_trial("two")):
        assert api.post(f"trials/{trial}/allocations", json={"subject": "s"}).status_code == 201


def test_a_batch_answers_in_order_and_enrols_each_subject_once(api):
    trial = api.create_trial()
    known = api.allocate(trial, "b")
    batch = api.allocate_batch(trial, subjects=["a", "b", "c", "a"])
    assert [each["subject"] for each in batch] == ["a", "b", "c", "a"]
    assert (batch[1], batch[3]) == (known, batch[0])
    assert api.total(trial, "pending") == 3


def test_a_batch_past_the_horizon_enrols_nobody(api):
    trial = api.create_trial(horizon=5)
    response = api.post(f"trials/{trial}/allocations/batch", json={"count": 6})
    assert refusal(response)[:2] == (409, "trial_full")
    assert len(api.allocate_batch(trial, count=5)) == 5
    assert refusal(api.post(f"trials/{trial}/allocations"))[:2] == (409, "trial_full")


@pytest.mark.parametrize("policy", ["gittins", "epsilon_greedy"])
def test_equal_arms_are_given_evenly(api, policy):
    trial = api.create_trial(arms="abcd", policy={"name": policy})
    batches = [api.allocate_batch(trial, count=5) for _ in range(200)]
    counts = Counter(each["arm"] for batch in batches for each in batch)
    assert all(200 <= counts[arm] <= 300 for arm in "abcd")


def test_only_an_eligible_arm_is_given(api):
    trial = api.create_trial(arms=[with_record("best", 90, 10), "b", "c"])
    given = [api.allocate(trial, eligible=["c", "b"])["arm"] for _ in range(10)]
    given += [each["arm"] for each in api.allocate_batch(trial, count=10, eligible=["b", "c"])]
    assert set(given) <= {"b", "c"}
    response = api.post(f"trials/{trial}/allocations", json={"eligible": ["b", "x"]})
    assert refusal(response) == (422, "unknown_arm", "eligible[1]")


def test_capacities_are_exact(api):
    trial = api.create_trial(arms=[{"key": "a", "capacity": 2}, {"key": "b", "capacity": 3}])
    assert Counter(api.allocate(trial)["arm"] for _ in range(5)) == {"a": 2, "b": 3}
    assert refusal(api.post(f"trials/{trial}/allocations"))[:2] == (409, "no_eligible_arm")


def test_a_budget_is_spent_to_the_last_tenth_and_no_further(api):
    trial = api.create_trial(arms=[{"key": "a", "effort": 0.1}], budget=0.3)
    for _ in range(3):
        api.allocate(trial)
    assert refusal(api.post(f"trials/{trial}/allocations"))[:2] == (409, "budget_spent")
    assert api.trial(trial)["spent"] == 0.3


def test_an_allocation_by_hand_is_marked_and_uses_the_horizon(api):
    trial = api.create_trial(horizon=1)
    made = api.allocate(trial, "s", arm="b", reason="The network was down.")
    stored = api.call("GET", f"trials/{trial}/allocations/{made['id']}")
    assert (stored["arm"], stored["origin"], stored["probability"]) == ("b", "manual", None)
    assert (stored["actor"], stored["reason"]) == ("admin", "The network was down.")
    path = f"trials/{trial}/allocations"
    assert refusal(api.post(path, json={"arm": "a", "reason": "x"}))[1] == "trial_full"
    other = api.post(path, json={"subject": "s", "arm": "a", "reason": "x"})
    assert refusal(other) == (409, "subject_has_another_arm", "arm")
    assert refusal(api.post(path, json={"arm": "a"})) == (422, "invalid", "reason")
    among = api.post(path, json={"arm": "a", "reason": "x", "eligible": ["b"]})
    assert refusal(among) == (422, "invalid", "eligible")


def test_a_preview_gives_the_probabilities_and_stores_nothing(api):
    arms = [with_record("worse", 1, 9), with_record("better", 9, 1)]
    trial = api.create_trial(arms=arms, policy={"name": "epsilon_greedy", "epsilon": 0.2})
    shown = api.call("GET", f"trials/{trial}/preview")["arms"]
    assert [(arm["key"], round(arm["probability"], 9)) for arm in shown] == [
        ("better", 0.9),
        ("worse", 0.1),
    ]
    (only,) = api.call("GET", f"trials/{trial}/preview?count=3&eligible=worse")["arms"]
    assert (only["key"], only["probability"]) == ("worse", 1)
    assert api.trial(trial)["allocated"] == 0


def test_the_list_is_paged_and_filtered(api):
    trial = api.create_trial()
    batch = api.allocate_batch(trial, subjects=[f"s{n}" for n in range(25)])
    api.allocate(trial, "alone", stratum="north")
    api.report(trial, batch[3], 1)
    path = f"trials/{trial}/allocations"
    assert [each["sequence"] for each in api.listed(f"{path}?limit=7")] == list(range(1, 27))
    assert [each["subject"] for each in api.listed(f"{path}?status=observed")] == ["s3"]
    assert [each["stratum"] for each in api.listed(f"{path}?subject=alone")] == ["north"]
    assert len(api.listed(f"{path}?batch={batch[9]['id']}")) == 25
    assert len(api.listed(f"{path}?arm=a")) == api.arms(trial)["a"]["allocated"]
    assert refusal(api.get(f"{path}?stauts=void")) == (422, "unknown_field", "stauts")
    assert api.get(f"{path}?cursor=cD1hYmM=").status_code == 422


def test_an_explanation_shows_the_arms_as_they_stood(api):
    trial = api.create_trial(arms="abc")
    seen = []
    for step in range(70):
        if step == 30:
            api.call("POST", f"trials/{trial}/arms", key="late")
        if step == 50:
            api.amend(trial, policy={"name": "gittins", "discount": 0.9})
        seen.append((list(api.arms(trial).values()), api.allocate(trial)))
        api.report(trial, seen[-1][1], int(step % 3 == 0))
        if step == 40:
            api.correct(trial, seen[0][1], value=0)
    for arms, allocation in seen[::3]:
        why = api.call("GET", f"trials/{trial}/allocations/{allocation['id']}/explanation")
        assert why["arms"] == arms


def test_an_explanation_of_a_batch_shows_the_batchs_shares(api):
    trial = api.create_trial(arms=[with_record("a", 3, 2), with_record("b", 2, 2), "c"])
    for allocation in api.allocate_batch(trial, count=12)[::4]:
        why = api.call("GET", f"trials/{trial}/allocations/{allocation['id']}/explanation")
        shares = {arm["key"]: arm["probability"] for arm in why["arms"]}
        assert shares[allocation["arm"]] == allocation["probability"]


def test_an_override_is_explained_where_the_policy_would_have_given_nothing(api):
    loss = {"key": "loss", "stages": [{"key": "only", "reward": -1}]}
    trial = api.create_trial(arms=[loss], outcome={"type": "staged"})
    made = api.allocate(trial, arm="loss", reason="The board insisted.", stratum="north")
    (arm,) = api.call("GET", f"trials/{trial}/allocations/{made['id']}/explanation")["arms"]
    assert arm["probability"] == 0


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_asking_and_reporting_cost_the_database_no_more_in_an_old_trial(api):
    def instructions(subject):
        """Of SQLite's virtual machine, which a scan would multiply. Unlike time, it is steady."""
        counted = []
        connection.connection.set_progress_handler(lambda: counted.append(1), 1)
        api.report(trial, api.allocate(trial, subject), 1)
        connection.connection.set_progress_handler(None, 1)
        return len(counted)

    trial = api.create_trial(policy={"name": "epsilon_greedy"})
    young = min(map(instructions, "abcde"))
    api.report_batch(trial, [{"subject": str(n), "arm": "a", "value": 0} for n in range(5000)])
    assert 0 < min(map(instructions, "fghij")) < 1.1 * young


def test_only_those_who_read_are_told_how_much_room_is_left(api):
    trial = api.create_trial(horizon=5)
    api.allocate_batch(trial, count=3)
    to_admin, to_client = (
        each.post(f"trials/{trial}/allocations/batch", json={"count": 3}).json()
        for each in (api, api.as_role("client"))
    )
    assert to_admin["code"] == to_client["code"] == "trial_full"
    assert "Ask for 2 at most" in to_admin["detail"]
    assert "2" not in to_client["detail"]
