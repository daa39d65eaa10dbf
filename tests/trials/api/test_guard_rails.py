"""Guard rails through the API. The `api` fixture verifies each trial's record afterwards."""

from collections import Counter

import pytest
from django.core.management import CommandError, call_command

from allocation.presets import clinical_trial
from tests.harness.api import refusal
from trials.models import Allocation

ARMS = [{"key": "control", "control": True}, "a", "b"]
SITES = ["leeds", "york"]
FORWARD = {"name": "forward_gittins", "discount": 0.9}


def test_a_clinical_trial_runs_through_every_kind_of_event(api, capsys):
    rails = clinical_trial(3, control=True)
    trial = api.create_trial(arms=ARMS, policy=FORWARD, strata=SITES, **rails)
    for turn in range(70):
        given = api.allocate(trial, f"s{turn}", stratum=SITES[turn % 3 == 0])
        api.report(trial, given, int(given["arm"] == "a"))
        if turn > 30 and given["arm"] == "control":
            assert given["probability"] == pytest.approx(0.333)
        if turn > 30:
            assert given["probability"] >= rails["min_probability"]
        if turn % 20 == 5:
            api.allocate(trial, arm="b", reason="the pharmacy was out", stratum="york")
            api.allocate(trial, eligible=["a", "b"], stratum="york")
            api.allocate_batch(trial, count=4, stratum="leeds")
            api.call("POST", f"trials/{trial}/outcomes", arm="b", value=0)
            api.correct(trial, given, value=0)
            api.correct(trial, given, status="void")
        if turn == 52:
            api.call("POST", f"trials/{trial}/arms", key="c")
            api.amend(trial, strata=["hull", *SITES], block_size=5)
    call_command("verify", trial)
    assert "probabilities repeated: 90" in capsys.readouterr().out


def test_each_site_is_balanced_and_previewed_apart(api):
    trial = api.create_trial(burn_in=100, block_size=4, strata=SITES)
    first = api.allocate(trial, stratum="york")["arm"]
    for site, chance in [("york", 1 / 3), ("leeds", 1 / 2)]:
        preview = api.call("GET", f"trials/{trial}/preview?stratum={site}")["arms"]
        assert {arm["key"]: arm["probability"] for arm in preview}[first] == pytest.approx(chance)
    sites = ["leeds", "york"] * 7 + ["leeds"]
    given = Counter((site, api.allocate(trial, stratum=site)["arm"]) for site in sites)
    assert set((given + Counter([("york", first)])).values()) == {4}


@pytest.mark.parametrize("stratum", [None, "hull"])
@pytest.mark.parametrize(
    ("path", "body"), [("", {}), ("/batch", {"count": 2}), ("", {"arm": "a", "reason": "why"})]
)
def test_an_absent_or_unknown_stratum_is_refused_by_name(api, path, body, stratum):
    trial = api.create_trial(burn_in=8, strata=SITES)
    answer = api.post(f"trials/{trial}/allocations{path}", json=body | {"stratum": stratum})
    assert refusal(answer)[::2] == (422, "stratum")
    assert api.total(trial, "allocated") == 0


def test_an_arm_that_makes_the_floor_impossible_is_refused(api):
    trial = api.create_trial(min_probability=0.4)
    answer = api.post(f"trials/{trial}/arms", json={"key": "c"})
    assert refusal(answer)[::2] == (422, "min_probability")


@pytest.mark.parametrize(("arm", "field"), [("a", "max_probability"), ("control", "control_share")])
def test_retiring_an_arm_that_the_rails_need_is_refused(api, arm, field):
    trial = api.create_trial(arms=ARMS, control_share=0.3, max_probability=0.5)
    answer = api.patch(f"trials/{trial}/arms/{arm}", json={"retired": True})
    assert refusal(answer)[::2] == (422, field)


def test_a_changed_stratum_is_found(api):
    trial = api.create_trial(burn_in=8, strata=SITES)
    for _ in range(3):
        api.allocate(trial, stratum="york")
    Allocation.objects.filter(sequence=2).update(stratum="leeds")
    with pytest.raises(CommandError, match="allocation 2"):
        call_command("verify", trial)
    Allocation.objects.filter(sequence=2).update(stratum="york")
