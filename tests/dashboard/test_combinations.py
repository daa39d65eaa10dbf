"""Trials of factors and of schedules."""

import re
from statistics import mean

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard import generations
from tests.dashboard.staff import MARKUP, Staff, run_jobs
from tests.trials.api.test_combinations import DAY, FACTORS, ONE, create, play, upcoming, worth

FOR_ALL = ("", "connect/", "allocate/", "allocate/batch/", "outcomes/", "today/", "files/outcomes/")
FOR_STAFF = (
    *("allocate/chosen/", "allocate/preview/", "log/", "log/outcomes/", "log/versions/"),
    *("log/audit/", "simulate/", "settings/", "learned/", "generations/", "report/", "proof/"),
)
FOR_ARMS = ("arms/", "arms/new/", "arms/0/", "files/arms/", "analysis/", "analysis/weighting/")
MARKED_UP = [
    {"factors": {MARKUP: [MARKUP, "b"], "heat": [1, 2, 3]}, "forbidden": [{MARKUP: "b"}]},
    {"schedule": {"slots": [MARKUP, *"abcdefghi"], "activities": [MARKUP, "Rest"]}},
]


@pytest.mark.parametrize("design", MARKED_UP)
def test_every_page_opens_empty_and_full_and_levels_stay_text(admin, api, design):
    create(api, **design)
    for page in (*FOR_ALL, *FOR_STAFF):
        assert admin.open(f"/trials/t/{page}").status == 200, page
    scores = iter(range(6))
    made = play(api, "t", score=lambda levels: next(scores))[0]
    api.allocate("t")
    own = [f"log/{made['id']}/", f"log/{made['id']}/sheet/", "generations/1/"]
    for page in (*FOR_ALL, *FOR_STAFF, *own, f"learned/?pattern={MARKUP}={MARKUP}"):
        opened = admin.open(f"/trials/t/{page}")
        assert (opened.status, MARKUP in opened.html) == (200, False), page
    for page in ("", "today/", "outcomes/", "log/", "learned/", "report/", *own):
        assert MARKUP in admin.open(f"/trials/t/{page}").text, page
    assert {admin.open(f"/trials/t/{page}").status for page in FOR_ARMS} == {409}
    assert "Generation 2" in admin.open("/trials/").text


def test_a_client_sees_its_plan_and_no_scores_or_plans_to_come(api):
    play(api, create(api), score=lambda levels: 73.25)
    client = Staff.with_role("client")
    client.open("/trials/t/today/").submit()
    for page in FOR_ALL:
        text = client.open(f"/trials/t/{page}").text
        assert not re.search(r"73\.2|[Gg]eneration|to come", text), page
    for page in (*FOR_STAFF, "generations/1/"):
        assert client.open(f"/trials/t/{page}").status == 403, page


def test_factors_and_rules_are_typed_and_survive_being_saved_again(admin, api):
    typed = {
        "factors": 'ligand: XPhos, 007\n"a:b": water, "1,4-dioxane", "20"\nheat: 20, 1.5, 1.50',
        "fixed": "heat = 20",
        "forbidden": 'ligand = XPhos, a:b = "1,4-dioxane"\na:b = 20',
        "policy.genetic.start": "ligand = 007, a:b = water, heat = 20",
        "policy.genetic.population": "3",
        "policy.genetic.repeats": None,
        "policy.genetic.method": "classic",
    }
    admin.open("/trials/new/?kind=factors").submit(typed, name="t")
    made = api.trial("t")
    assert made["factors"] == {
        "ligand": ["XPhos", "007"],
        "a:b": ["water", "1,4-dioxane", "20"],
        "heat": [20, 1.5, "1.50"],
    }
    assert made["forbidden"] == [{"ligand": "XPhos", "a:b": "1,4-dioxane"}, {"a:b": 20}]
    policy = [made["policy"][name] for name in ("population", "repeats", "method")]
    assert (policy, made["outcome"]["type"]) == ([3, False, "classic"], "numeric")
    assert api.allocate("t")["payload"] == {"ligand": "007", "a:b": "water", "heat": 20}

    form = admin.open("/trials/t/settings/")
    more = {"factors": form.values["factors"][0] + ", 80", "policy.genetic.population": "4"}
    form.submit(more, fixed="")
    after = api.trial("t")
    assert after["factors"] == made["factors"] | {"heat": [20, 1.5, "1.50", 80]}
    assert after["policy"] == made["policy"] | {"population": 4}
    assert (after["fixed"], after["forbidden"]) == (None, made["forbidden"])


def test_factors_are_pasted_as_columns(admin, api):
    pasted = "base\theat\r\nKOH\t20\r\n1,2-X\t60\r\n\t80"
    admin.open("/trials/new/?kind=factors").submit(name="t", factors=pasted)
    assert api.trial("t")["factors"] == {"base": ["KOH", "1,2-X"], "heat": [20, 60, 80]}


@pytest.mark.parametrize(
    ("typed", "slots"),
    [
        ("32", 32),
        ("am\npm", ["am", "pm"]),
        ("23:00 to 0:30 every 30", ["23:00", "23:30", "00:00"]),
    ],
)
def test_slots_are_counted_named_or_timed(admin, api, typed, slots):
    schedule = {"schedule.slots": typed, "schedule.activities": "Work\nRest"}
    admin.open("/trials/new/?kind=schedule").submit(schedule, name="t")
    assert api.trial("t")["schedule"] == {"slots": slots, "activities": ["Work", "Rest"]}


@pytest.mark.parametrize(
    ("field", "typed", "why"),
    [
        ("factors", "", "at least one"),
        ("factors", "base: KOH\nheat:", 'one level of "heat"'),
        ("factors", "base: KOH, KOH", '"KOH" is repeated'),
        ("factors", "base: KOH\nbase: CsF", "named twice"),
        ("factors", "just words", "cannot be read"),
        ("fixed", "base = NaH", 'no level "NaH"'),
        ("forbidden", "base KOH", "cannot be read"),
        ("forbidden", "base = KOH\nbase = CsF", "no level"),
        ("policy.genetic.population", "1", "2"),
        ("schedule.slots", "7 to 9 every hour", "cannot be read"),
        ("schedule.slots", "0", "1"),
        ("schedule.activities", "Work\nWork", "repeated"),
    ],
)
def test_a_refused_set_up_keeps_what_was_typed_and_marks_it(admin, field, typed, why):
    good = {"factors": "base: KOH, CsF", "schedule.slots": "4", "schedule.activities": "Work"}
    form = admin.open(f"/trials/new/?kind={'schedule' if 'schedule' in field else 'factors'}")
    refused = form.submit(good | {field: typed}, name="t")
    assert (refused.marked, refused.values[field]) == ({field}, [typed])
    errors = re.search(r'class="errorlist".*?</ul>', refused.html)[0].replace("&quot;", '"')
    assert why in errors
    assert errors.count("<li>") == 1


def test_a_diary_is_scored_by_slot_or_whole(api):
    create(api, schedule=DAY)
    diarist = Staff.with_role("client")

    def score(**typed):
        return diarist.open("/trials/t/today/").submit().submit(typed)

    refused = score(**{"slot-0": "1", "slot-2": "0.25", "value": "3"})
    assert (refused.marked, refused.values["slot-2"]) == ({"value"}, ["0.25"])
    assert "Recorded: 0.625" in refused.submit(value="").text
    score(value="0")
    score(missing="1")
    assert sorted(map(str, (each["value"] for each in api.listed("trials/t/allocations")))) == [
        "0.0",
        "0.625",
        "None",
    ]


def test_the_grid_and_the_findings_match_the_record(admin, api):
    made = [each["payload"] for each in play(api, create(api)) + play(api, "t")]
    coming = upcoming(api, "t")["members"]

    def cells(page):
        return re.findall(r'<td class="level [^>]*title="([^"]*)"', admin.open(page).html)

    def titles(members):
        return [f"{name}: {level}" for each in members for name, level in each.items()]

    assert cells("/trials/t/generations/1/") == titles(made[:6])
    assert cells("/trials/t/") == titles(made[6:])
    assert cells("/trials/t/allocate/preview/") == titles(coming)
    assert f"mean score of {mean(map(worth, made[6:])):.2f}" in admin.open("/trials/t/").text
    assert cells("/trials/t/learned/")[:3] == titles([max(made, key=worth)])
    scores = [worth(each) for each in made if each["solvent"] == "THF"]
    text = admin.open("/trials/t/learned/?pattern=T**").text
    assert f"{len(scores)} scores , with a mean of {mean(scores):.2f}" in text
    assert re.search(r"solvent THF \+\d", text)
    assert 'no level "Q"' in admin.open("/trials/t/learned/?pattern=Q").text


def test_the_overview_reads_only_recent_whole_generations(admin, api, monkeypatch):
    monkeypatch.setattr(generations, "_RECENT", 20)
    create(api, {"method": "classic"})
    counts = []
    for rounds in (1, 5):
        for _ in range(rounds):
            play(api, "t")
        admin.get("/trials/t/")
        with CaptureQueriesContext(connection) as queries:
            text = admin.open("/trials/t/").text
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert "Generation 6 has a mean" in text
    assert "in generation 4." in text


def test_a_combination_is_chosen_by_hand_and_a_diary_of_them_is_imported(admin, api):
    create(api, forbidden=[{"solvent": "DMF", "base": "KOH"}])
    form = admin.open("/trials/t/allocate/chosen/")
    chosen = {"factor-0": "DMF", "factor-1": "KOH", "factor-2": "2.5", "reason": "in stock"}
    assert "The rules forbid" in form.submit(chosen).text
    form.submit(chosen | {"factor-0": "THF"}, subject="mine")
    assert api.allocate("t", "mine")["payload"] == ONE
    table = f"{','.join(FACTORS)},outcome\nwater,CsF,3,7"
    preview = admin.open("/trials/t/files/outcomes/").submit(pasted=table)
    assert "water, CsF, 3" in preview.text
    preview.submit()
    run_jobs()
    assert "Recorded 7.00" in admin.open("/trials/t/generations/").text


def test_a_simulation_with_no_length_takes_the_one_that_the_form_offered(admin, api):
    create(api)
    api.amend("t", horizon=50_000)
    form = admin.open("/trials/t/simulate/")
    assert form.values["steps"] == ["10000"]
    assert "Waiting for a worker" in form.submit(steps="").text


def test_a_design_is_simulated_beside_the_other_method(admin, api):
    create(api)
    form = admin.open("/trials/t/simulate/")
    assert form.submit(runs="99999999").marked == {"runs"}
    started = form.submit(runs="2", steps="12", rivals=["method", "repeats"])
    run_jobs()
    text = admin.open(started.path).text
    assert "This design The classic method Without repeats" in text
    assert re.search(r"Different combinations tried .* 12 Regret", text)
