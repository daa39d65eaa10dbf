import statistics

import pytest

from tests.harness.api import refusal
from trials.services import outcomes as reporting

NUMERIC = {"outcome": {"type": "numeric"}, "policy": {"name": "epsilon_greedy"}}


def test_an_equal_repeat_counts_once_and_another_value_is_a_conflict(api):
    trial = api.create_trial()
    allocation = api.allocate(trial, "s")
    path = f"trials/{trial}/outcomes"
    assert api.post(path, json={"subject": "s", "value": 1}).status_code == 201
    assert api.post(path, json={"allocation": allocation["id"], "value": True}).status_code == 200
    conflict = api.post(path, json={"subject": "s", "value": 0})
    assert refusal(conflict) == (409, "outcome_conflict", "value")
    arm = api.arms(trial)[allocation["arm"]]
    assert (arm["allocated"], arm["pending"], arm["observed"], arm["mean"]) == (1, 0, 1, 1)


def test_an_orphan_outcome_moves_no_total(api):
    trial, other = api.create_trial("one"), api.create_trial("two")
    api.allocate(trial)
    foreign = api.allocate(other, "s")
    for body in ({"subject": "s"}, {"allocation": foreign["id"]}, {"allocation": "1"}):
        assert api.post(f"trials/{trial}/outcomes", json=body | {"value": 1}).status_code == 404
    assert api.total(trial, "observed") == api.total(other, "observed") == 0


def test_poison_is_refused_and_the_next_ask_works(api):
    for trial, more in (
        (api.create_trial("b"), ["100", "0.5"]),
        (api.create_trial("n", **NUMERIC), []),
    ):
        api.allocate(trial, "s")
        for value in [
            "NaN",
            '"NaN"',
            "Infinity",
            "1e999",
            "9" * 400,
            '"abc"',
            "null",
            "[1]",
            *more,
        ]:
            body = f'{{"subject": "s", "value": {value}}}'
            assert refusal(api.post(f"trials/{trial}/outcomes", content=body))[0] in (400, 422)
        assert api.total(trial, "observed") == 0
        assert api.allocate(trial)["sequence"] == 2


def test_a_failed_test_is_not_a_zero(api):
    trial = api.create_trial(arms="a")
    api.allocate_batch(trial, subjects=["broken", "inert"])
    api.report_batch(
        trial, [{"subject": "broken", "status": "missing"}, {"subject": "inert", "value": 0}]
    )
    arm = api.arms(trial)["a"]
    assert (arm["missing"], arm["observed"], arm["mean"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ({"subject": "x", "value": 1}, (404, "unknown_subject", "outcomes[2].subject")),
        ({"subject": "b", "value": 7}, (422, "invalid", "outcomes[2].value")),
        ({"subject": "a", "value": 0}, (409, "outcome_conflict", "outcomes[2].value")),
        ({"arm": "x", "value": 0}, (422, "unknown_arm", "outcomes[2].arm")),
    ],
)
def test_one_bad_outcome_stops_the_whole_batch(api, last, expected):
    trial = api.create_trial()
    api.allocate_batch(trial, subjects=["a", "b"])
    outcomes = [{"subject": "a", "value": 1}, {"arm": "a", "value": 1}, last]
    response = api.post(f"trials/{trial}/outcomes/batch", json={"outcomes": outcomes})
    assert refusal(response) == expected
    assert (api.total(trial, "allocated"), api.total(trial, "observed")) == (2, 0)


def test_a_repeat_inside_a_batch_counts_once(api):
    trial = api.create_trial()
    api.allocate(trial, "s")
    known, elsewhere = {"subject": "s", "value": 1}, {"subject": "e", "arm": "b", "value": 0}
    answers = api.report_batch(trial, [known, elsewhere, known, elsewhere])
    assert answers[:2] == answers[2:]
    assert api.total(trial, "observed") == 2


def test_an_outcome_by_arm_is_external_and_uses_none_of_the_horizon(api):
    trial = api.create_trial(horizon=1)
    api.report_batch(trial, [{"arm": "a", "value": 1}] * 3)
    first = api.listed(f"trials/{trial}/allocations")[0]
    assert (first["origin"], first["probability"], first["status"]) == (
        "external",
        None,
        "observed",
    )
    assert api.allocate(trial)["sequence"] == 4


def test_outcomes_are_taken_after_enrolment_closes_and_for_retired_arms(api):
    trial = api.create_trial(horizon=3)
    for allocation, status in zip(
        api.allocate_batch(trial, count=3), ["running", "paused", "finished"], strict=True
    ):
        if status == "running":
            api.call("PATCH", f"trials/{trial}/arms/{allocation['arm']}", retired=True)
        api.amend(trial, status=status)
        api.report(trial, allocation, 1)
    assert api.total(trial, "observed") == 3


def test_totals_do_not_depend_on_the_order_or_suffer_from_a_large_offset(api):
    values = [1e9 + step**2 / 7 for step in range(24)]
    arms = []
    for slug, ordered in (("forward", values), ("backward", values[::-1])):
        api.create_trial(slug, arms="a", **NUMERIC)
        api.report_batch(slug, [{"arm": "a", "value": value} for value in ordered])
        arms.append(api.arms(slug)["a"])
    assert arms[0] == arms[1]
    assert arms[0]["mean"] == pytest.approx(statistics.mean(values), rel=1e-15)
    assert arms[0]["sd"] == pytest.approx(statistics.stdev(values), rel=1e-9)


def test_a_numeric_outcome_stays_within_the_trials_bounds(api):
    trial = api.create_trial(**NUMERIC | {"outcome": {"type": "numeric", "min": 0, "max": 5}})
    response = api.post(f"trials/{trial}/outcomes", json={"arm": "a", "value": 5.1})
    assert refusal(response) == (422, "invalid", "value")


def test_the_date_of_observation_is_kept_and_needs_its_zone(api):
    trial = api.create_trial()
    api.allocate(trial, "s")
    path, body = f"trials/{trial}/outcomes", {"subject": "s", "value": 1}
    assert (
        refusal(api.post(path, json=body | {"observed_at": "2027-01-02T02:00"}))[2] == "observed_at"
    )
    api.call("POST", path, **body, observed_at="2027-01-02T15:00:00+13:00")
    assert api.listed(path)[0]["observed_at"] == "2027-01-02T02:00:00Z"


def test_a_date_that_cannot_be_stored_or_would_be_misread_is_refused(api):
    path, body = f"trials/{api.create_trial()}/outcomes", {"arm": "a", "value": 1}
    for moment in ("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", 20270104, "20270104"):
        response = api.post(path, json=body | {"observed_at": moment})
        assert refusal(response) == (422, "invalid", "observed_at")
    api.call("POST", path, **body, observed_at="2027-01-02T18:00:00+16:00")
    assert [row["observed_at"] for row in api.listed(path)] == ["2027-01-02T02:00:00Z"]


@pytest.mark.parametrize("overtaken", [1, 120])
@pytest.mark.parametrize(("value", "status"), [(1, 200), (0, 409)])
def test_a_large_batch_that_is_overtaken_while_it_waits_counts_once(
    api, monkeypatch, overtaken, value, status
):
    trial, subjects = api.create_trial(), [str(n) for n in range(120)]
    api.allocate_batch(trial, subjects=subjects)

    def look_then_be_overtaken(*arguments):
        monkeypatch.undo()
        found = reporting.foresee(*arguments)
        api.report_batch(trial, [{"subject": s, "value": value} for s in subjects[:overtaken]])
        return found

    monkeypatch.setattr(reporting, "foresee", look_then_be_overtaken)
    outcomes = [{"subject": subject, "value": 1} for subject in subjects]
    response = api.post(f"trials/{trial}/outcomes/batch", json={"outcomes": outcomes})
    assert response.status_code == (201 if (overtaken, value) == (1, 1) else status)
    counted = 120 if value else overtaken
    assert api.total(trial, "observed") == counted
    assert len(api.listed(f"trials/{trial}/outcomes")) == counted


def test_a_large_batch_counts_whole_when_a_subject_is_erased_while_it_waits(api, monkeypatch):
    trial = api.create_trial(**NUMERIC)
    made = api.allocate_batch(trial, subjects=[str(n) for n in range(120)])

    def look_then_erase(*arguments):
        monkeypatch.undo()
        found = reporting.foresee(*arguments)
        api.call("POST", f"trials/{trial}/erasures", subject="7")
        return found

    monkeypatch.setattr(reporting, "foresee", look_then_erase)
    api.report_batch(trial, [{"allocation": a["id"], "value": at / 4} for at, a in enumerate(made)])
    rows = api.listed(f"trials/{trial}/allocations")
    assert [row["value"] for row in rows] == [at / 4 for at in range(120)]
    assert [at for at, row in enumerate(rows) if row["subject"] is None] == [7]
