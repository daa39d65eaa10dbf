"""Workers, or the server's own threads, run the analyses and the stopping rules."""

from tests.harness.programs import eventually


def test_a_test_is_run_and_a_trial_is_stopped_without_anyone_waiting(site):
    api = site.apis[0]
    trial = api.create_trial("stops", policy={"name": "fixed"})
    made = api.allocate_batch(trial, count=60)
    api.report_batch(trial, [{"allocation": a["id"], "value": a["arm"] == "b"} for a in made])
    job = api.url + api.call("POST", f"trials/{trial}/analysis/rerandomisations", replays=99)["url"]
    eventually(lambda: api.call("GET", job)["status"] not in ("queued", "running"))
    assert api.call("GET", job)["result"]["p_value"] == 0.01
    api.amend(trial, stopping={"best": {}, "act": True})
    eventually(lambda: site.apis[1].trial(trial)["status"] == "finished")
    site.verify(trial)
