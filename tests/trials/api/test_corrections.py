import pytest

from tests.harness.api import refusal
from trials.background import tasks

POLICIES = [
    {"name": "epsilon_greedy"},
    {"name": "epsilon_greedy", "forgetting": {"mode": "window", "size": 3}},
]


@pytest.mark.parametrize("policy", POLICIES)
def test_a_corrected_typo_leaves_no_trace(api, policy):
    for slug, values in (("clean", [0.1, 0.2, 0.3, 0.7]), ("typo", [0.1, 0.2, 3e90, 0.7])):
        api.create_trial(slug, arms="a", outcome={"type": "numeric"}, policy=policy)
        allocations = api.allocate_batch(slug, count=4)
        for allocation, value in zip(allocations, values, strict=True):
            api.report(slug, allocation, value)
    api.correct("typo", allocations[2], value=0.3)
    assert api.arms("typo") == api.arms("clean")


def test_the_policy_follows_a_correction_and_the_log_keeps_both(api):
    trial = api.create_trial(policy={"name": "gittins", "discount": 0.9})
    first = api.allocate(trial)
    api.report(trial, first, 1)
    assert api.arms(trial)[first["arm"]]["index"] == pytest.approx(0.8000563, abs=5e-5)
    api.correct(trial, first, value=0, reason="Misread.")
    assert api.arms(trial)[first["arm"]]["index"] == pytest.approx(0.5001288, abs=5e-5)
    assert api.allocate(trial)["arm"] != first["arm"]
    log = api.listed(f"trials/{trial}/outcomes?allocation={first['id']}")
    assert [(row["kind"], row["value"], row["reason"]) for row in log] == [
        ("report", 1, None),
        ("correction", 0, "Misread."),
    ]


def test_a_void_allocation_keeps_its_subject_and_frees_its_place(api):
    trial = api.create_trial(horizon=1)
    first = api.allocate(trial, "s")
    api.report(trial, first, 1)
    api.correct(trial, first, status="void")
    assert api.allocate(trial, "s") == first
    assert api.allocate(trial, "next")["sequence"] == 2
    assert (api.total(trial, "void"), api.total(trial, "observed")) == (1, 0)
    late = api.post(f"trials/{trial}/outcomes", json={"subject": "s", "value": 1})
    undo = api.post(
        f"trials/{trial}/allocations/{first['id']}/corrections", json={"value": 1, "reason": "r"}
    )
    assert refusal(late)[1] == refusal(undo)[1] == "allocation_void"


def test_a_whole_batch_can_be_corrected(api):
    trial = api.create_trial()
    api.allocate(trial)
    plate = api.allocate_batch(trial, count=6)
    api.allocate(trial)
    api.report(trial, plate[0], 1)
    assert len(api.correct(trial, plate[4], status="missing", whole_batch=True)) == 6
    assert [api.total(trial, count) for count in ("pending", "observed", "missing")] == [2, 0, 6]


def test_a_correction_needs_a_reason_and_a_repeat_adds_nothing(api):
    trial = api.create_trial()
    path = f"trials/{trial}/allocations/{api.allocate(trial)['id']}/corrections"
    for reason in ({}, {"reason": " "}):
        assert refusal(api.post(path, json={"value": 1} | reason))[2] == "reason"
    statuses = [api.post(path, json={"value": 1, "reason": "r"}).status_code for _ in range(2)]
    assert statuses == [201, 200]
    assert len(api.listed(f"trials/{trial}/outcomes")) == 1


def test_an_erased_subject_is_gone_and_the_counts_stay(api):
    trial = api.create_trial()
    first = api.allocate(trial, "P-0417", arm="a", reason="P-0417 asked for it")
    api.report(trial, first, 1)
    api.correct(trial, first, value=0, reason="P-0417 relapsed")
    before = api.arms(trial)
    api.call("POST", f"trials/{trial}/erasures", subject="P-0417")
    assert api.arms(trial) == before
    for what in ("allocations", "outcomes", "versions", "audit", "record"):
        assert "P-0417" not in api.get(f"trials/{trial}/{what}").text
    assert api.post(f"trials/{trial}/erasures", json={"subject": "P-0417"}).status_code == 404


def test_an_erased_id_is_in_no_file_of_the_embedded_form_after_the_next_tidying(api, database):
    trial = api.create_trial()
    api.allocate(trial, "Patient-0417")
    api.call("POST", f"trials/{trial}/erasures", subject="Patient-0417")
    tasks.tidy.run()
    _, home = database
    assert not [path for path in home.iterdir() if b"Patient-0417" in path.read_bytes()]
