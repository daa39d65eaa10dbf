from tests.trials.transfer.helpers import NUMERIC, send

ARMS = "Arm;Label;Successes;Failures;Phone\nOLD;;;;1\nnew;The new one;9;6;2\n"


def test_new_arms_are_added_in_one_amendment_and_a_repeat_adds_none(api):
    trial = api.create_trial(arms=["old"])
    previewed = send(api, trial, ARMS, "arm-imports/preview").json()
    first, again = (send(api, trial, ARMS, "arm-imports") for _ in range(2))
    assert (first.status_code, again.status_code) == (201, 200)
    assert first.json() == previewed
    assert [previewed[name] for name in ("added", "unchanged", "ignored")] == [
        ["new"],
        ["old"],
        ["Phone"],
    ]
    assert api.arms(trial)["new"]["history"] == {"successes": 9, "failures": 6}
    assert api.trial(trial)["version"] == 2


def test_a_repeated_request_gets_the_first_answer(api):
    trial, key = api.create_trial(), {"Idempotency-Key": "k"}
    first, again = (send(api, trial, "c\nd\n", "arm-imports", key).json() for _ in range(2))
    assert first["added"] == again["added"] == ["c", "d"]


def test_arms_that_do_not_fit_the_trial_are_listed_by_row(api):
    trial = api.create_trial(**NUMERIC)
    file = "arm,effort,alpha,beta\nc,,,\na,2,,\nd,,1,1\n"
    errors = send(api, trial, file, "arm-imports").json()["errors"]
    assert [each["row"] for each in errors] == [3, 4]
    assert list(api.arms(trial)) == ["a", "b"]
