"""What holds for every request: limits, problem documents and idempotency keys."""

import json

import pytest

from tests.harness.api import refusal


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("trials", {"slug": "x", "arms": [{"key": str(n)} for n in range(10_001)]}, "10,000"),
        ("trials/t/allocations/batch", {"count": 10_001}, "10,000"),
        ("trials/t/allocations/batch", {"subjects": ["s"] * 10_001}, "10,000"),
        ("trials/t/outcomes/batch", {"outcomes": [{"arm": "a", "value": 1}] * 10_001}, "10,000"),
        ("trials/t/allocations", {"subject": "s" * 201}, "200"),
        ("trials/t/arms", {"key": "c", "payload": "x" * 16_385}, "16 KB"),
        ("trials/t/arms", f'{{"key": "c", "payload": {nested(32)}}}', "32"),
        ("trials/t/arms", nested(100_000), "32"),
        ("trials/t/allocations", " " * 11_000_000, "10 MB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_request_past_a_limit_is_told_which(api, path, body, named):
    api.create_trial("t")
    response = api.post(path, content=body if isinstance(body, str) else json.dumps(body))
    assert refusal(response)[:2] in ((413, "limit_exceeded"), (422, "limit_exceeded"))
    assert named.replace(",", "") in response.json()["detail"].replace(",", "")


def test_a_request_at_the_limits_is_served(api):
    trial = api.create_trial(arms=[str(n) for n in range(9_999)])
    api.post(
        f"trials/{trial}/arms", content=f'{{"key": "c", "payload": {nested(31)}}}'
    ).raise_for_status()
    batch = api.allocate_batch(trial, count=10_000)
    api.report_batch(trial, [{"allocation": each["id"], "value": 1} for each in batch])
    assert api.total(trial, "observed") == 10_000
    assert refusal(api.post(f"trials/{trial}/arms", json={"key": "more"}))[1] == "limit_exceeded"


def test_whatever_is_malformed_gets_a_problem_document(api):
    path = f"trials/{api.create_trial()}/allocations"
    assert refusal(api.post(path, content="{'subject': 1}"))[:2] == (400, "invalid_json")
    assert refusal(api.post(path, content=b'{"subject": "\xff"}'))[:2] == (400, "invalid_json")
    assert refusal(api.post(path, content='{"subject": "\\ud800"}'))[0] in (400, 422)
    assert refusal(api.post(path, json={"subject": "a\0"}))[2] == "subject"
    assert refusal(api.post(path, json=[]))[0] == 422
    assert refusal(api.post(path, json={"subjcet": "s"})) == (422, "unknown_field", "subjcet")
    assert refusal(api.post(f"{path}?subject=s")) == (422, "unknown_field", "subject")
    assert refusal(api.put(path))[:2] == (405, "method_not_allowed")
    assert refusal(api.post("nowhere"))[:2] == (404, "not_found")
    assert refusal(api.get(path, headers={"Host": "elsewhere.test"}))[:2] == (400, "unknown_host")
    assert api.trial("t")["allocated"] == 0


def test_json_is_read_as_curl_and_windows_send_it(api):
    path = f"trials/{api.create_trial()}/allocations"
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    response = api.post(path, content='\ufeff{"subject": "é"}\r\n', headers=form)
    assert response.json()["subject"] == "é"


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("trials", {"slug": "other", "arms": [{"key": "a"}]}),
        ("trials/t/copies", {"slug": "other"}),
        ("trials/t/arms", {"key": "c"}),
        ("trials/t/allocations", {}),
        ("trials/t/allocations/batch", {"count": 3}),
        ("trials/t/outcomes", {"arm": "a", "value": 1}),
        ("trials/t/outcomes/batch", {"outcomes": [{"arm": "a", "value": 1}] * 2}),
    ],
)
def test_a_repeat_with_the_same_idempotency_key_does_nothing(api, path, body):
    api.create_trial("t")
    once = {"Idempotency-Key": "k"}
    first = api.post(path, json=body, headers=once)
    trials = api.listed("trials")
    again = api.post(f"{path}/", json=body, headers=once)
    assert (first.status_code, first.json()) == (201, again.json())
    assert (again.status_code, api.listed("trials")) == (201, trials)
    other = api.post("trials/t/allocations", json={"subject": "s"}, headers=once)
    assert refusal(other) == (422, "idempotency_key_reused", "Idempotency-Key")


def test_idempotency_keys_are_each_callers_own_and_a_refusal_uses_none_up(api):
    path = f"trials/{api.create_trial(status='draft')}/allocations"
    once = {"Idempotency-Key": "k"}
    assert api.post(path, headers=once).status_code == 409
    api.amend("t", status="running")
    ids = {caller.post(path, headers=once).json()["id"] for caller in (api, api.as_role("client"))}
    assert len(ids) == 2


def test_the_schema_is_valid_and_describes_each_route(api):
    from drf_spectacular.validation import validate_schema

    schema = api.call("GET", "schema")
    validate_schema(schema)
    ask = schema["paths"]["/api/v1/trials/{slug}/allocations/"]["post"]
    assert ask["requestBody"]["content"]["application/json"]["schema"]["$ref"].endswith("/Ask")
    assert "subject" in schema["components"]["schemas"]["Ask"]["properties"]
    assert "Idempotency-Key" in [parameter["name"] for parameter in ask["parameters"]]
