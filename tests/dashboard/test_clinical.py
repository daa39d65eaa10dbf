"""The clinical preset, the analysis, the report and the proof."""

import json
import re
from hashlib import sha256

import pytest

from tests.dashboard.staff import MARKUP, Staff, run_jobs
from trials.models import Trial

ARMS = [{"key": "placebo", "control": True}, {"key": "drug", "label": MARKUP}]


def run(api, rounds=30, **design):
    """The drug works four times in five, and the placebo once."""
    api.create_trial("t", ARMS, **({"policy": {"name": "fixed"}} | design))
    given = {"placebo": 0, "drug": 0}
    for _ in range(rounds):
        outcomes = []
        for each in api.allocate_batch("t", count=4):
            given[each["arm"]] += 1
            worked = (given[each["arm"]] % 5 == 0) != (each["arm"] == "drug")
            outcomes.append({"allocation": each["id"], "value": worked})
        api.report_batch("t", outcomes)


def finished(staff, path, **typed):
    started = staff.open(path).submit(typed)
    assert "Waiting for a worker" in started.text
    run_jobs()
    return staff.open(started.path)


def test_the_preset_sets_the_rails_that_were_left_empty(admin, api):
    form = admin.open("/trials/new/")
    typed = {"name": "t", "arms": "placebo\na\nb\nc", "clinical": "on", "strata": "leeds\nyork"}
    assert form.submit(typed, control="sugar").marked == {"control"}
    assert form.submit(typed, horizon="many").marked == {"horizon"}
    rules = {"stopping": "on", "stopping.best": "on", "stopping.equivalent.margin": "0.05"}
    form.submit(typed | rules, control="placebo", block_size="12")
    made = api.trial("t")
    rails = ("burn_in", "random_block_sizes", "block_size", "min_probability", "control_share")
    assert [made[name] for name in rails] == [40, True, 12, 0.1, 0.25]
    assert (made["stopping"]["best"], made["stopping"]["equivalent"]) == ({}, {"margin": 0.05})

    nurse = Staff.with_role("client").open("/trials/t/allocate/")
    refused = nurse.submit(subject="p1")
    assert (refused.marked, refused.values["subject"]) == ({"stratum"}, ["p1"])
    assert not re.search(r"%|0\.25|block", nurse.submit(subject="p1", stratum="york").text)
    assert api.listed("trials/t/allocations")[0]["stratum"] == "york"


def test_the_analysis_shows_sequences_differences_and_advice(admin, api):
    run(api, stopping={"best": {}})
    page = admin.open("/trials/t/analysis/")
    assert f"{MARKUP} is likeliest to be best, with a chance of >99%" in page.text
    assert MARKUP not in page.html
    for confidence in (0.95, 0.8):
        drug = api.call("GET", f"trials/t/analysis?confidence={confidence}")["arms"][1]
        text = admin.open(f"/trials/t/analysis/?confidence={confidence}").text
        assert "80.0% {low:.1%} to {high:.1%} 60".format(**drug["interval"]) in text
        assert "+60.0% {low:.1%} to {high:.1%}".format(**drug["difference_interval"]) in text
    for path in ("/trials/", "/trials/t/", "/trials/t/analysis/"):
        assert f"finds “{MARKUP}” to be the best" in admin.open(path).text
    assert "best" not in Staff.with_role("client").open("/trials/").text

    api.allocate("t", arm="drug", reason="outage")
    text = admin.open("/trials/t/analysis/").text
    assert "guarantee does not hold" in text
    assert "1 not randomised" in text


def test_the_replays_are_started_shown_and_reported(admin, api):
    run(api)
    analyst = Staff.with_role("analyst")
    test = "/trials/t/analysis/rerandomisation/"
    assert analyst.open(test).submit(replays="3").marked == {"replays"}
    assert "p = 0.01: in 0 of 99 replays" in finished(analyst, test, replays="99").text
    weighted = finished(analyst, "/trials/t/analysis/weighting/").text
    estimate = re.search(rf"{re.escape(MARKUP)} ([\d.]+)%", weighted)[1]
    assert float(estimate) == pytest.approx(80, abs=2)

    api.correct("t", api.allocate("t"), status="void", reason="withdrew")
    api.allocate("t")
    api.amend("t", horizon=500, reason="More funding")
    report = analyst.open("/trials/t/report/")
    for part in ("Interim report", "More funding", "All 122 1 1 0 120", "p = 0.01", "No regulator"):
        assert part in report.text
    assert f"{estimate}%" in report.text
    assert MARKUP not in report.html


def test_a_method_whose_conditions_fail_says_why(admin, api):
    run(api, 2, policy={"name": "gittins"})
    text = finished(admin, "/trials/t/analysis/weighting/").text
    assert re.search("No number can be given.*floor", text)
    api.create_trial("n", outcome={"type": "numeric"})
    assert "No confidence sequence is valid" in admin.open("/trials/n/analysis/").text
    api.create_trial("s", [{"key": "p", "stages": [{"key": "a"}]}], outcome={"type": "staged"})
    for page in ("analysis", "report"):
        assert "no means to compare" in admin.open(f"/trials/s/{page}/").text


def test_the_seed_is_shown_only_once_the_trial_has_finished(admin, api):
    run(api, 1)
    seed = Trial.objects.get().seed

    def shown():
        record = b"".join(admin.get("/trials/t/proof/record/").streaming_content).decode()
        assert json.loads(record.splitlines()[0])["chain"] == api.trial("t")["chain"]
        return [record, *(admin.open(f"/trials/t/{page}/").html for page in ("proof", "report"))]

    for text in shown():
        assert seed not in text
        assert sha256(bytes.fromhex(seed)).hexdigest() in text
        assert api.trial("t")["chain"] in text
    api.amend("t", status="finished")
    assert all(seed in text for text in shown())


def test_a_cut_off_is_calibrated_and_put_in_the_design(admin, api):
    api.create_trial("t", ARMS, policy={"name": "fixed"}, horizon=40)
    typed = {"rivals": None, "world": "typed", "means": "0.3, 0.7", "calibrate": "0.1"}
    assert admin.open("/trials/t/simulate/").submit(typed, runs="20").marked == {"runs"}
    page = finished(admin, "/trials/t/simulate/", **typed)
    assert re.search("Type I error .* Power .* Naive coverage", page.text)
    cut_off = float(re.search(r"reaches ([\d.]+)", page.text)[1])
    assert 0.8 < cut_off < 1
    form = admin.open(re.search(r'/trials/t/settings/\?simulation=[^#"]+', page.html)[0])
    assert api.trial("t")["stopping"] is None
    form.submit()
    assert api.trial("t")["stopping"]["best"]["probability"] == pytest.approx(cut_off)
    assert admin.open("/trials/t/settings/?simulation=nonsense").status == 404
