"""Creating trials and changing them."""

import pytest

from allocation.policies.registry import POLICIES
from tests.dashboard.staff import Staff

PROJECTS = {
    "outcome.type": "staged",
    "projects.project": ["drug", "", "", "device"],
    "projects.key": ["screen", "launch", "", "build"],
    "projects.reward": ["-1", "20", "", "2"],
    "projects.effort": ["", "2", "", ""],
    "projects.next": ["launch: 30%, screen: 0.1", "", "", ""],
}


def new_trial(admin, changes=None, **more):
    return admin.open("/trials/new/").submit(changes, **{"name": "T", "arms": "a\nb"} | more)


def test_an_empty_list_invites_the_first_trial(admin):
    assert "Start your first trial" in admin.open("/").text


def test_a_name_and_a_list_make_a_gittins_trial_and_end_with_its_calls(admin, api):
    page = new_trial(admin, name="Friday dinner", arms="Old favourite\nThe pub")
    trial = api.trial("friday-dinner")
    assert (trial["policy"]["name"], trial["status"]) == ("gittins", "running")
    assert list(api.arms("friday-dinner")) == ["Old favourite", "The pub"]
    assert "curl http://testserver/api/v1/trials/friday-dinner/allocations" in page.text


def test_pasted_cells_and_settings_reach_the_design(admin, api):
    settings = {
        "policy.name": "epsilon_greedy",
        "policy.epsilon_greedy.epsilon": ".25",
        "policy.epsilon_greedy.forgetting.mode": "window",
        "policy.epsilon_greedy.forgetting.window.size": "20",
        "policy.gittins.discount": "of a policy that was not chosen",
        "silence.window": "2 days",
        "silence.means": "0",
    }
    cells = "name\twins\tlosses\tcolour\na\t9\t6\tred\nb\t1\t1\tblue"
    page = new_trial(admin, settings, arms=cells, horizon="50", control="b")
    trial, arms = api.trial("t"), api.arms("t")
    assert trial["policy"]["epsilon"] == 0.25
    assert trial["policy"]["forgetting"] == {"mode": "window", "size": 20}
    assert (trial["horizon"], trial["silence"]) == (50, {"window": 172_800, "means": 0})
    assert (arms["a"]["history"], arms["b"]["control"]) == ({"successes": 9, "failures": 6}, True)
    assert 'not used: "colour"' in page.text


def test_every_policy_offers_every_one_of_its_settings(admin):
    page = admin.open("/trials/new/").html
    for policy in POLICIES:
        name = policy.model_json_schema()["properties"]["name"]["const"]
        for setting in set(policy.model_fields) - {"name"}:
            assert f'name="policy.{name}.{setting}' in page


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"horizon": "1,000"}, "horizon"),
        ({"policy.gittins.discount": "NaN"}, "policy.gittins.discount"),
        ({"silence.window": "3 months"}, "silence.window"),
        ({"silence.window": "500 ms"}, "silence.window"),
        ({"slug": "no spaces"}, "slug"),
        ({"arms": "a\nb\na"}, "arms"),
        ({"arms": "name\talpha\tbeta\na\t1\t1", "outcome.type": "numeric"}, "arms"),
    ],
)
def test_a_refused_form_keeps_what_was_typed_and_marks_the_field(admin, api, typed, field):
    page = new_trial(admin, **{"name": "Mine"} | typed)
    assert page.marked == {field}
    assert (page.values["name"], page.values[field]) == (["Mine"], [typed[field]])
    assert api.listed("trials") == []


def test_a_double_click_makes_one_trial(admin):
    form = admin.open("/trials/new/")
    assert [form.submit(name="T", arms="a\nb").path for _ in "12"] == ["/trials/t/connect/"] * 2


def test_projects_are_typed_and_edited_as_a_table(admin, api):
    new_trial(admin, PROJECTS, sure="0.5")
    screen, launch = api.arms("t")["drug"]["stages"]
    assert (screen["next"], launch["effort"]) == ({"launch": 0.3, "screen": 0.1}, 2)
    assert "Saved." in admin.open("/trials/t/arms/0/").submit({"stages.reward": ["-1", "40"]}).text
    assert api.arms("t")["drug"]["stages"] == [screen, launch | {"reward": 40}]
    assert api.arms("t")["Sure alternative"]["known_value"] == 0.5


@pytest.mark.parametrize("moves", ["lunch: 0.3", "launch", "launch: 0.7, screen: 0.7"])
def test_a_wrong_stage_is_marked_in_its_cell(admin, moves):
    page = new_trial(admin, PROJECTS | {"projects.next": [moves, "", "", ""]})
    assert page.marked == {"projects.next"}
    assert "Row 1, leads to:" in page.text
    assert page.values["projects.next"][0] == moves


def test_saving_an_untouched_form_changes_nothing(admin, api):
    policy = {"name": "thompson", "forgetting": {"mode": "exponential", "weight": 0.123456789012}}
    arm = {"key": "a", "payload": "5", "prior": {"alpha": 0.5, "beta": 2}, "effort": 0.1}
    api.create_trial(arms=[arm, "b"], policy=policy, horizon=9, silence={"window": 90})
    for path in ("settings/", "arms/0/"):
        assert "Saved." in admin.open(f"/trials/t/{path}").submit().text
    assert api.trial("t")["version"] == 1


def test_an_emptied_setting_is_removed_and_the_others_stay(admin, api):
    arm = {"key": "a", "effort": 2, "capacity": 3}
    api.create_trial(arms=[arm, "b"], horizon=9, policy={"name": "gittins", "discount": 0.9})
    admin.open("/trials/t/settings/").submit(horizon="", reason="More money")
    admin.open("/trials/t/arms/0/").submit(effort="", label="First")
    trial, arm = api.trial("t"), api.arms("t")["a"]
    assert (trial["horizon"], trial["policy"]["discount"]) == (None, 0.9)
    assert (arm["effort"], arm["capacity"], arm["label"]) == (1, 3, "First")
    assert "Horizon removed More money" in admin.open("/trials/t/log/versions/").text


def test_a_payload_is_json_or_plain_text_and_never_misread(admin, api):
    api.create_trial()
    assert admin.open("/trials/t/arms/0/").submit(payload='{"dose": 5').marked == {"payload"}
    for typed, stored in (('{"dose": 5}', {"dose": 5}), ("007", "007")):
        admin.open("/trials/t/arms/0/").submit(payload=typed)
        assert api.arms("t")["a"]["payload"] == stored


def test_a_stopping_rule_is_switched_on_without_settings_of_its_own(admin, api):
    new_trial(admin, {"stopping": "on", "stopping.best": "on"})
    assert "best" in api.trial("t")["stopping"]
    admin.open("/trials/t/settings/").submit(stopping="")
    assert api.trial("t")["stopping"] is None


def test_a_save_from_an_old_version_is_a_conflict_however_often_it_is_sent(admin, api):
    api.create_trial(horizon=10)
    late = Staff.with_role("admin").open("/trials/t/settings/")
    admin.open("/trials/t/settings/").submit(horizon="20")
    page = late.submit(budget="7").submit()
    assert "now at version 2" in page.text
    assert page.values["budget"] == ["7"]
    assert (api.trial("t")["horizon"], api.trial("t")["budget"]) == (20, None)


def test_arms_are_added_retired_and_brought_back(admin, api):
    api.create_trial()
    assert admin.open("/trials/t/arms/new/").submit(arms="c\na").marked == {"arms"}
    admin.open("/trials/t/arms/new/").submit(arms="c\nd")
    admin.press("/trials/t/arms/0/retire/")
    admin.press("/trials/t/arms/1/retire/")
    admin.press("/trials/t/arms/1/retire/", restore="")
    retired = {key: arm["retired"] for key, arm in api.arms("t").items()}
    assert retired == {"a": True, "b": False, "c": False, "d": False}


def test_a_trial_is_paused_finished_copied_archived_and_deleted(admin, api):
    api.create_trial(horizon=7)
    assert (
        "Only a draft or archived" in admin.open("/trials/t/settings/delete/").submit(slug="t").text
    )
    for status in ("paused", "paused", "running", "finished", "archived"):
        assert not admin.open("/trials/t/settings/status/").submit(status=status).marked
        assert api.trial("t")["status"] == status
    admin.open("/trials/t/settings/copy/").submit(name="Again")
    assert admin.open("/trials/t/settings/delete/").submit(slug="other").marked == {"slug"}
    admin.open("/trials/t/settings/delete/").submit(slug="t")
    (left,) = api.listed("trials")
    assert (left["slug"], left["status"], left["horizon"]) == ("again", "draft", 7)
