import csv
import io
from statistics import mean

import pytest

from allocation.combinations import population
from tests.harness.api import refusal
from trials.background.tasks import prepare
from trials.models import Allocation, Outcome, Tile, Trial
from trials.record import document, group
from trials.record.checker import Mismatch
from trials.record.state import StateCache
from trials.record.verify import verify
from trials.services.silence import expire

# In an order that is neither alphabetical nor by length, which is how PostgreSQL sorts keys.
FACTORS = {"solvent": ["DMF", "THF", "water"], "base": ["KOH", "CsF"], "ligand": [1, 2.5, 3, 4]}
ONE = {"solvent": "THF", "base": "KOH", "ligand": 2.5}
DAY = {"slots": 4, "activities": ["Admin", "Exercise", "X"]}


def create(api, policy=None, slug="t", **design):
    design = design if "schedule" in design else {"factors": FACTORS} | design
    policy = {"name": "genetic", "population": 6} | (policy or {})
    api.call("POST", "trials", slug=slug, policy=policy, **design)
    return slug


def worth(levels):
    return 10 * (levels["solvent"] == "THF") + 5 * (levels["base"] == "CsF") + levels["ligand"]


def play(api, trial, count=6, score=worth):
    made = api.allocate_batch(trial, count=count)
    api.report_batch(trial, [{"allocation": m["id"], "value": score(m["payload"])} for m in made])
    return made


def upcoming(api, trial):
    return api.call("GET", f"trials/{trial}/generations/upcoming")


def forget_cached_states(monkeypatch):
    monkeypatch.setattr(group, "_states", StateCache())


def test_factors_are_enough_for_a_trial_that_hands_out_combinations(api):
    made = api.call("POST", "trials", slug="t", factors=FACTORS)
    assert (made["policy"]["name"], list(made["factors"])) == ("genetic", list(FACTORS))
    given = api.allocate("t", "well A1")
    assert list(given["payload"]) == list(FACTORS)
    assert all(level in FACTORS[name] for name, level in given["payload"].items())
    assert given["probability"] is None
    assert api.allocate("t", "well A1") == given


def test_generations_improve_and_are_summed_up(api):
    trial = create(api)
    scores = [[worth(each["payload"]) for each in play(api, trial)] for _ in range(6)]
    listed = api.listed(f"trials/{trial}/generations?limit=4")
    assert [(each["generation"], each["observed"], each["best"]) for each in listed] == [
        (number, 6, max(some)) for number, some in enumerate(scores, 1)
    ]
    assert [each["mean"] for each in listed] == pytest.approx([*map(mean, scores)])
    assert listed[-1]["mean"] > listed[0]["mean"]
    members = api.listed(f"trials/{trial}/allocations?generation=2")
    assert [worth(each["payload"]) for each in members] == scores[1]


def test_what_was_learned(api):
    trial = create(api, {"repeats": False})
    for _ in range(4):
        play(api, trial)
    learned = api.call("GET", f"trials/{trial}/learned?best=1")
    best = {"solvent": "THF", "base": "CsF", "ligand": 4}
    assert learned["best"] == [{"levels": best, "tries": 1, "mean": 19}]
    thf = next(each for each in learned["levels"] if each["levels"] == {"solvent": "THF"})
    assert (thf["tries"], thf["effect"]) == (8, pytest.approx(10 * 2 / 3, abs=0.2))
    found = api.call("GET", f"trials/{trial}/schemata?pattern=TC*")
    assert (found["tries"], found["mean"]) == (4, 15 + mean(FACTORS["ligand"]))
    assert refusal(api.get(f"trials/{trial}/schemata?pattern=Q")) == (422, "invalid", "pattern")


def test_an_empty_trial_has_learned_nothing(api):
    learned = api.call("GET", f"trials/{create(api)}/learned")
    assert (learned["best"], learned["pairs"], learned["levels"][0]["effect"]) == ([], [], None)
    assert api.call("GET", "trials/t/schemata?pattern=*")["mean"] is None


def test_a_day_is_scored_slot_by_slot_and_corrected(api):
    trial = create(api, schedule=DAY, fixed={"1": "Exercise"})
    day = api.allocate(trial)
    assert day["payload"]["1"] == "Exercise"
    too_few = api.post(f"trials/{trial}/outcomes", json={"allocation": day["id"], "value": [1]})
    assert refusal(too_few) == (422, "invalid", "value")
    api.report(trial, day, [1, 0.5, 0, None])
    assert api.call("GET", f"trials/{trial}/allocations/{day['id']}")["value"] == 0.5
    assert api.correct(trial, day, value={"2": 1, "3": 0.5})[0]["value"] == 0.75


def test_the_upcoming_members_are_those_handed_out_by_any_process(api, monkeypatch):
    trial = create(api)
    play(api, trial)
    coming, given = upcoming(api, trial), []
    for _ in range(6):
        forget_cached_states(monkeypatch)
        made = api.allocate(trial)
        api.report(trial, made, worth(made["payload"]))
        given.append(made["payload"])
    assert coming == {"generation": 2, "members": given}


def test_a_request_takes_what_a_worker_bred_and_would_have_bred_the_same(api, monkeypatch):
    trial = create(api)
    play(api, trial)
    prepare(trial)
    assert Tile.objects.filter(key__startswith="brood/").count() == 1
    with monkeypatch.context() as patched:
        patched.delattr(population, "breed")
        api.allocate_batch(trial, count=6)
    assert verify(trial).drawn == 12  # which breeds for itself


def test_a_correction_is_used_at_once_whatever_was_bred_before(api):
    trial = create(api, {"method": "classic", "crossover": 0, "mutation": 0})
    first = play(api, trial, score=lambda _: 0)
    api.correct(trial, first[0], value=1)
    prepare(trial)
    assert api.allocate(trial)["payload"] == first[0]["payload"]
    other = next(each for each in first if each["payload"] != first[0]["payload"])
    api.correct(trial, first[0], status="void")
    api.correct(trial, other, value=1)
    assert api.allocate(trial)["payload"] == other["payload"]


def test_the_first_generation_is_bred_from_recorded_combinations(api):
    trial = create(api, {"method": "classic", "mutation": 0}, horizon=6)
    past = {"subject": "May 1", "combination": ONE, "value": 3}
    client = api.as_role("client")
    assert client.post(f"trials/{trial}/outcomes", json=past).status_code == 403
    assert [api.post(f"trials/{trial}/outcomes", json=past).status_code for _ in "12"] == [201, 200]
    other = api.post(f"trials/{trial}/outcomes", json=past | {"combination": ONE | {"ligand": 1}})
    assert refusal(other) == (409, "subject_has_another_arm", "combination")
    assert [each["payload"] for each in client.allocate_batch(trial, count=6)] == [ONE] * 6
    assert refusal(api.post(f"trials/{trial}/allocations", json={}))[1] == "trial_full"


def test_without_repeats_nothing_comes_twice_until_all_is_tried(api, monkeypatch):
    trial = create(api, {"repeats": False})
    api.allocate(trial, combination=ONE, reason="a hunch")
    given = [ONE]
    for count in (5, 1, 14, 3):
        forget_cached_states(monkeypatch)
        given += [each["payload"] for each in play(api, trial, count)]
    assert len({tuple(each.values()) for each in given}) == 24
    spent = api.post(f"trials/{trial}/allocations", json={})
    assert refusal(spent)[:2] == (409, "combinations_exhausted")
    api.amend(trial, factors=FACTORS | {"base": ["KOH", "CsF", "TEA"]})
    assert api.allocate(trial)["payload"]["base"] == "TEA"


def test_a_new_rule_holds_from_the_next_request(api):
    trial = create(api)
    api.allocate(trial)
    api.amend(trial, forbidden=[{"solvent": "DMF"}, {"ligand": 1, "base": "KOH"}])
    for each in api.allocate_batch(trial, count=30):
        assert each["payload"]["solvent"] != "DMF"
        assert (each["payload"]["ligand"], each["payload"]["base"]) != (1, "KOH")


def test_silence_scores_a_member(api):
    trial = create(api, silence={"window": 1e-6, "means": 0})
    api.allocate_batch(trial, count=8)
    expire(trial)
    assert [each["observed"] for each in api.listed(f"trials/{trial}/generations")] == [6, 2]
    assert api.call("GET", f"trials/{trial}/learned")["modelled"] == 8


def test_what_makes_no_sense_for_combinations_is_refused_by_name(api):
    trial = create(api)
    made = api.allocate(trial)
    post, patch = "POST", "PATCH"
    backwards = dict(reversed(FACTORS.items()))
    for method, path, body, expected in [
        (post, "/outcomes", {"arm": "combination", "value": 1}, (422, "invalid", "arm")),
        (
            post,
            "/outcomes",
            {"combination": {"base": "KOH"}, "value": 1},
            (422, "invalid", "combination"),
        ),
        (post, "/allocations", {"arm": "combination", "reason": "x"}, (422, "invalid", "arm")),
        (post, "/arms", {"key": "new"}, (422, "invalid", "arms")),
        (patch, "", {"version": 1, "burn_in": 5}, (422, "invalid", "burn_in")),
        (patch, "", {"version": 1, "stopping": {}}, (422, "invalid", "stopping")),
        (patch, "", {"version": 1, "factors": backwards}, (409, "changes_meaning", "factors")),
        ("GET", "/preview", None, (409, "not_for_combinations", None)),
        ("GET", "/analysis", None, (409, "not_for_combinations", None)),
        (post, "/analysis/rerandomisations", {}, (409, "not_for_combinations", None)),
        (
            "GET",
            f"/allocations/{made['id']}/explanation",
            None,
            (409, "not_for_combinations", None),
        ),
    ]:
        assert refusal(api.request(method, f"trials/{trial}{path}", json=body)) == expected
    arms = api.create_trial("arms")
    assert refusal(api.get(f"trials/{arms}/learned"))[:2] == (409, "not_for_arms")
    named = api.post(f"trials/{arms}/outcomes", json={"combination": ONE, "value": 1})
    assert refusal(named) == (422, "invalid", "combination")


@pytest.mark.parametrize("path", ["generations", "generations/upcoming", "learned", "schemata"])
def test_a_client_is_shown_no_results(api, path):
    assert api.as_role("client").get(f"trials/{create(api)}/{path}").status_code == 403


def test_a_draft_can_be_given_other_factors_and_a_trial_copied(api):
    trial = create(api, status="draft")
    backwards = dict(reversed(FACTORS.items()))
    api.amend(trial, factors=backwards)
    api.call("POST", f"trials/{trial}/copies", slug="copy", status="running")
    assert list(api.allocate("copy")["payload"]) == list(backwards)


@pytest.mark.parametrize("model", [Allocation, Outcome])
def test_a_changed_combination_is_found(api, model):
    trial = create(api)
    play(api, trial)
    row = model.objects.filter(sequence=3)
    true = row.get().combination
    row.update(combination="0 0 0" if true != "0 0 0" else "1 1 1")
    with pytest.raises(Mismatch, match=" 3: "):
        verify(trial)
    row.update(combination=true)


@pytest.mark.parametrize(("status", "drawn"), [("paused", 0), ("finished", 15)])
def test_the_record_file_verifies_with_and_without_its_seed(api, status, drawn):
    trial = create(api, {"repeats": False})
    play(api, trial, 7), play(api, trial, 8)
    api.amend(trial, status=status)
    lines = b"".join(document.write(Trial.objects.get())).splitlines()
    assert document.verify(lines).drawn == drawn


@pytest.mark.parametrize("path", ["export", "sheet"])
def test_files_have_a_column_for_each_factor(api, path):
    made = api.allocate_batch(create(api), count=3)
    rows = csv.DictReader(io.StringIO(api.get(f"trials/t/{path}").content.decode("utf-8-sig")))
    assert [{name: row[name] for name in FACTORS} for row in rows] == [
        {name: str(level) for name, level in each["payload"].items()} for each in made
    ]
