import pytest

from tests.harness.api import Api, refusal
from trials.models import ApiKey

TAKING_PART = {"allocate", "allocate_batch", "report_outcome", "report_outcomes"}
TAKING_PART |= {"import_outcomes", "preview_import", "get_import", "cancel_import"}
TAKING_PART |= {"get_bench_sheet"}
ANALYSING = {
    f"{verb}_{what}"
    for verb in ("start", "cancel")
    for what in ("rerandomisation", "weighted_estimates")
}
ADMINS_READ = {"list_keys", "list_audit"}
ACROSS_TRIALS = {"create_trial", "copy_trial", "list_audit"}


def operations(api):
    """Every operation in the schema, so that a new route cannot be forgotten here."""
    for path, methods in api.call("GET", "schema")["paths"].items():
        address = path.removeprefix("/api/v1/").format(slug="t", key="a", id="987654")
        for method, operation in methods.items():
            yield operation["operationId"], method.upper(), address


def let_in(caller, api):
    # A field that nothing takes, so that whoever is let in changes nothing.
    answers = {
        name: caller.request(method, address, json={"no such field": 1}).status_code
        for name, method, address in operations(api)
    }
    assert max(answers.values()) < 500
    return {name for name, status in answers.items() if status not in (401, 403)}


def test_each_role_reaches_its_own_operations_and_no_others(api):
    api.create_trial("t")
    everything = {name for name, _, _ in operations(api)}
    reading = {name for name, method, _ in operations(api) if method == "GET"} - ADMINS_READ
    for trial in (None, "t"):
        assert let_in(api.as_role("client", trial), api) == TAKING_PART
        assert let_in(api.as_role("analyst", trial), api) == reading | ANALYSING
    assert let_in(api, api) == everything
    assert let_in(api.as_role("admin", "t"), api) == everything - ACROSS_TRIALS


def test_a_key_for_another_trial_reaches_nothing_of_this_one(api):
    api.create_trial("t")
    other = api.as_role("admin", api.create_trial("other"))
    assert let_in(other, api) == {"list_trials", "list_keys", "create_key", "revoke_key"}
    assert [trial["slug"] for trial in other.listed("trials")] == ["other"]
    assert [key["trial"] for key in other.listed("keys")] == ["other"]
    for trial in (None, "t"):
        wider = other.post("keys", json={"name": "n", "role": "admin", "trial": trial})
        assert wider.status_code == 403
    assert other.delete(f"keys/{api.listed('keys')[-1]['id']}").status_code == 404


@pytest.mark.parametrize("state", ["revoked", "unknown", "absent"])
def test_without_a_good_key_everything_is_401(api, state):
    trial = api.create_trial("t")
    caller = api.as_role("admin")
    caller.allocate(trial, "s")
    if state == "revoked":
        assert api.delete(f"keys/{api.listed('keys')[0]['id']}").status_code == 204
    elif state == "unknown":
        caller.headers["Authorization"] = "Bearer nxa_0"
    else:
        del caller.headers["Authorization"]
    for _, method, address in [*operations(api), (None, "GET", "schema")]:
        assert refusal(caller.request(method, address))[0] == 401
    assert caller.post(f"trials/{trial}/allocations", json={"subject": "s"}).status_code == 401
    assert api.trial(trial)["allocated"] == 1


def test_a_client_is_shown_no_results_and_cannot_choose_an_arm(api):
    trial = api.create_trial()
    client = api.as_role("client")
    first = client.allocate(trial, "s")
    assert set(client.report(trial, first, 1)) == {"allocation", "subject", "arm", "value"}
    for shown in (first, client.allocate(trial, "s"), *client.allocate_batch(trial, count=2)):
        assert set(shown) == {"id", "subject", "arm", "payload"}
    by_arm = client.post(f"trials/{trial}/outcomes", json={"arm": "a", "value": 1})
    by_hand = client.post(f"trials/{trial}/allocations", json={"arm": "a", "reason": "r"})
    assert by_arm.status_code == by_hand.status_code == 403
    assert '"arm"' in by_arm.json()["detail"]


def test_a_batch_that_does_not_fit_tells_a_client_nothing_of_the_sequence(api):
    trial = api.create_trial(horizon=40)
    api.allocate_batch(trial, count=3)
    path, body = f"trials/{trial}/allocations/batch", {"count": 50}
    assert "37" in api.post(path, json=body).json()["detail"]
    refused = api.as_role("client").post(path, json=body)
    assert refusal(refused)[1] == "trial_full"
    assert "37" not in refused.text


def test_a_key_is_shown_once_and_stored_only_as_a_hash(api):
    request = {"json": {"name": "n", "role": "analyst"}, "headers": {"Idempotency-Key": "k"}}
    first, again = (api.post("keys", **request).json() for _ in range(2))
    assert again == first | {"key": None} == api.listed("keys")[0]
    assert first["key"] not in str(list(ApiKey.objects.values()))
    assert Api(api.url, first["key"], api._transport).listed("trials") == []
