import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.harness.api import refusal
from trials.analysis.totals import hand_made
from trials.background import jobs, tasks
from trials.models import Trial

CONTROLLED = [{"key": "a", "control": True}, "b"]
EVEN = {"name": "fixed"}


def enrol(api, trial, count, rates, **ask):
    luck = random.Random(api.trial(trial)["allocated"])
    made = api.allocate_batch(trial, count=count, **ask)
    values = [int(luck.random() < rates[each["arm"]]) for each in made]
    outcomes = [{"allocation": a["id"], "value": v} for a, v in zip(made, values, strict=True)]
    api.report_batch(trial, outcomes)
    return made


def analysis(api, trial):
    return api.call("GET", f"trials/{trial}/analysis")


def finished(api, trial, kind, **body):
    started = api.post(f"trials/{trial}/analysis/{kind}", json=body)
    assert started.status_code == 202, started.text
    jobs.run(started.json()["id"])
    return api.call("GET", api.url + started.headers["Location"])


def test_the_streptomycin_trial_is_answered_but_not_called_randomised_here(api):
    trial = api.create_trial(arms=CONTROLLED)
    results = {"a": [1] * 17 + [0] * 35, "b": [1] * 38 + [0] * 17}
    api.report_batch(trial, [{"arm": k, "value": v} for k in results for v in results[k]])
    found = analysis(api, trial)
    treated = found["arms"][1]
    assert treated["difference"] == pytest.approx(38 / 55 - 17 / 52)
    assert treated["difference_interval"]["low"] > 0
    assert (found["randomised"], found["guaranteed"], treated["not_randomised"]) == (0, 0, 55)
    for kind in ("rerandomisations", "weighted-estimates"):
        job = finished(api, trial, kind)
        assert (job["result"], job["problem"]["code"]) == (None, "too_few_outcomes")


def test_a_hand_made_allocation_counts_as_not_randomised_until_it_is_void(api):
    trial = api.create_trial()
    made = api.allocate(trial, "s", arm="b", reason="allergy")
    assert [arm["not_randomised"] for arm in analysis(api, trial)["arms"]] == [0, 1]
    api.correct(trial, made, status="void")
    assert analysis(api, trial)["randomised"]


def test_intervals_widen_with_confidence_and_ignore_a_later_horizon(api):
    trial = api.create_trial(policy=EVEN, horizon=100)
    enrol(api, trial, 60, {"a": 0.5, "b": 0.5})
    usual = analysis(api, trial)["arms"][0]["interval"]
    surer = api.call("GET", f"trials/{trial}/analysis?confidence=0.99")["arms"][0]["interval"]
    assert surer["low"] < usual["low"] < usual["high"] < surer["high"]
    api.amend(trial, horizon=100_000)
    assert analysis(api, trial)["arms"][0]["interval"] == usual
    for bad in ("95", "nan", "x"):
        assert refusal(api.get(f"trials/{trial}/analysis?confidence={bad}"))[2] == "confidence"


@pytest.mark.parametrize(
    "policy", [{"name": "thompson", "forgetting": {"mode": "window", "size": 9}}, EVEN]
)
def test_a_replay_follows_every_kind_of_event(api, policy):
    """A job gives no number unless its replay under the trial's seed is the trial itself."""
    rails = {"burn_in": 12, "block_size": 4, "min_probability": 0.1, "random_block_sizes": True}
    trial = api.create_trial(arms=[*CONTROLLED, "c"], policy=policy, strata=["n", "s"], **rails)
    rates, luck = {"a": 0.2, "b": 0.8, "c": 0.5, "d": 0.5}, random.Random(0)
    for turn in range(60):
        stratum, eligible = luck.choice("ns"), luck.choice([None, None, ["a", "b"]])
        made = enrol(api, trial, luck.choice([1, 1, 6]), rates, stratum=stratum, eligible=eligible)
        if turn % 7 == 1:
            change = luck.choice([{"value": 0}, {"status": "void"}, {"status": "missing"}])
            api.correct(trial, made[0], **change)
        if turn % 20 == 2:
            api.allocate(trial, arm="b", reason="asked", stratum=stratum)
            api.report_batch(trial, [{"arm": "a", "value": 1}])
        if turn == 3:
            api.call("POST", f"trials/{trial}/arms", key="d")
        if turn == 30:
            api.call("PATCH", f"trials/{trial}/arms/c", retired=True)
            api.amend(trial, silence={"window": 1e-6})
            api.allocate(trial, stratum=stratum)
            tasks.catch_up(lambda *_: None)
            api.amend(trial, silence=None, policy={"name": "epsilon_greedy", "epsilon": 0.5})
    test = finished(api, trial, "rerandomisations", replays=19)
    assert (test["problem"], test["progress"]) == (None, 1)
    rows = api.listed(f"trials/{trial}/allocations?status=observed")
    drawn = [row["arm"] for row in rows if row["origin"] == "policy"]
    assert test["result"]["outcomes"] == len(drawn) < len(rows)
    assert len(test["result"]["cautions"]) == 2
    assert test["as_of"]["allocations"] == api.trial(trial)["allocated"]
    treated = finished(api, trial, "weighted-estimates")["result"]["arms"][1]
    assert treated["outcomes"] == drawn.count("b")


def test_jobs_are_listed_repeated_and_cancelled_by_an_analyst(api):
    trial, analyst = api.create_trial(), api.as_role("analyst")
    address = f"trials/{trial}/analysis/rerandomisations"
    first, again = (analyst.post(address, headers={"Idempotency-Key": "k"}).json() for _ in "12")
    assert analyst.listed(address) == [first] == [again]
    assert analyst.call("DELETE", f"{address}/{first['id']}")["status"] == "cancelled"
    anothers = f"{address}/{api.post(address).json()['id']}"
    assert analyst.delete(anothers).status_code == 403
    assert analyst.get(anothers).json()["status"] == "queued"
    elsewhere = f"trials/{api.create_trial('other')}/analysis/rerandomisations/{first['id']}"
    assert refusal(analyst.get(elsewhere))[1] == "unknown_job"
    assert refusal(analyst.post(address, json={"replays": 5}))[2] == "replays"
    assert api.as_role("client").get(f"trials/{trial}/analysis").status_code == 403


def test_a_rule_that_only_advises_changes_nothing(api):
    trial = api.create_trial(policy=EVEN, stopping={"best": {}})
    enrol(api, trial, 60, {"a": 0, "b": 1})
    tasks.prepare(trial)
    advice = analysis(api, trial)["stopping"]
    assert (advice["advice"], advice["arms"], advice["acts"]) == ("best", ["b"], False)
    assert api.trial(trial)["status"] == "running"


def test_rules_that_act_drop_an_arm_and_then_finish_the_trial_as_the_server(api):
    rules = {"best": {}, "drop": {}, "act": True}
    trial = api.create_trial(arms="abc", policy=EVEN, stopping=rules)
    enrol(api, trial, 90, {"a": 0, "b": 1, "c": 1})
    assert not api.arms(trial)["a"]["retired"]
    tasks.prepare(trial)
    assert [arm["retired"] for arm in api.arms(trial).values()] == [True, False, False]
    enrol(api, trial, 200, {"b": 0, "c": 1})
    for _ in range(2):
        tasks.prepare(trial)
    assert refusal(api.post(f"trials/{trial}/allocations"))[1] == "trial_finished"
    versions = sorted(api.listed(f"trials/{trial}/versions"), key=lambda each: each["version"])
    assert [each["actor"] for each in versions[1:]] == ["server", "server"]
    assert '"c"' in versions[-1]["reason"]
    assert finished(api, trial, "rerandomisations")["problem"]["code"] == "stopping_rule_acted"


def test_a_rule_acts_only_at_its_looks(api):
    rules = {"best": {"probability": 0.99}, "act": True, "after": 4, "every": 50}
    trial, statuses = api.create_trial(policy=EVEN, stopping=rules), []
    for count in (4, 48, 2):
        enrol(api, trial, count, {"a": 0, "b": 1})
        tasks.prepare(trial)
        statuses.append(api.trial(trial)["status"])
    assert statuses == ["running", "running", "finished"]


def test_a_rule_does_not_act_on_outcomes_that_were_not_randomised(api):
    trial = api.create_trial(stopping={"best": {}, "act": True})
    api.report_batch(trial, [{"arm": "a", "value": 0}, {"arm": "b", "value": 1}] * 50)
    tasks.prepare(trial)
    assert api.trial(trial)["status"] == "running"
    assert "not randomised" in analysis(api, trial)["stopping"]["detail"]


def test_staged_projects_have_no_means_to_compare(api):
    body = {"outcome": {"type": "staged"}, "arms": [{"key": "a", "stages": [{"key": "s"}]}]}
    api.call("POST", "trials", slug="t", **body)
    found = analysis(api, "t")
    assert "to compare" in found["no_intervals_because"]
    assert found["arms"][0]["chance_best"] is None
    assert finished(api, "t", "rerandomisations")["problem"]["code"] == "no_means"
    ruled = api.post("trials", json=body | {"slug": "u", "stopping": {"best": {}}})
    assert refusal(ruled)[2] == "stopping"


def test_combinations_have_no_arms_to_compare(api):
    body = {"factors": {"base": ["x", "y"], "heat": ["low", "high"]}}
    api.call("POST", "trials", slug="t", **body)
    assert refusal(api.get("trials/t/analysis"))[1] == "not_for_combinations"
    ruled = api.post("trials", json=body | {"slug": "u", "stopping": {"best": {}}})
    assert refusal(ruled)[2] == "stopping"


def test_hand_made_allocations_are_counted_through_their_own_index(api):
    trial = Trial.objects.get(slug=api.create_trial())
    api.allocate_batch(trial.slug, count=5000)
    with connection.cursor() as cursor, CaptureQueriesContext(connection) as queries:
        hand_made(trial)
        explain = "EXPLAIN QUERY PLAN" if connection.vendor == "sqlite" else "EXPLAIN"
        cursor.execute(f"{explain} {queries[0]['sql']}")
        assert "made_by_hand" in str(cursor.fetchall())
