"""What the pages say about a trial."""

import gc
import html
import json
import re
from datetime import UTC, datetime

import pytest
from django.core.cache import cache
from django.db import connection
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext

from allocation.inference.answers import ArmAnalysis
from dashboard.views.report import report
from tests.dashboard.staff import MARKUP, run_jobs
from trials.models import Allocation, Heartbeat

# At a discount of 0.9, the published indices of these records are 0.6300 and 0.6346.
RECORDS = [
    {"key": "known", "history": {"successes": 9, "failures": 6}},
    {"key": "new", "history": {"successes": 1, "failures": 1}},
]
DISCOUNTED = {"name": "gittins", "discount": 0.9}
PAGES = ["", "arms/", "log/", "log/outcomes/", "outcomes/", "allocate/preview/", "simulate/"]


def charts(page):
    found = re.findall(r'id="chart-(\w+)" data-chart="([^"]*)"', page.html)
    return {name: json.loads(html.unescape(data)) for name, data in found}


def play(api, rounds, count, value=lambda arm: int(arm == "a"), slug="t"):
    for _ in range(rounds):
        made = api.allocate_batch(slug, count=count)
        api.report_batch(slug, [{"allocation": a["id"], "value": value(a["arm"])} for a in made])


def test_the_first_sentence_says_what_is_next_and_why(admin, api):
    api.create_trial(arms=RECORDS, policy=DISCOUNTED)
    sentence = "Next is new: it has the highest index, 63.5% (an expected 50.0%, plus 13.5% for"
    assert sentence in admin.open("/trials/t/").text


def test_where_less_is_better_the_lowest_index_is_next(admin, api):
    api.create_trial(arms=RECORDS, policy=DISCOUNTED, outcome={"goal": "minimize"})
    assert "lowest index, 36.5% (an expected 50.0%, less 13.5%" in admin.open("/trials/t/").text


def test_why_this_arm_shows_the_moment_of_the_decision(admin, api):
    api.create_trial(arms=RECORDS, policy=DISCOUNTED)
    first = api.allocate("t")
    api.report("t", first, 0)
    play(api, 5, 1)
    text = admin.open(f"/trials/t/log/{first['id']}/").text
    assert "went to new: it had the highest index, 63.5%" in text
    assert "known 58.8% +4.18% 63.0% 0%" in text


def test_an_outcome_from_elsewhere_has_a_page_but_no_decision(admin, api):
    api.create_trial()
    made = api.call("POST", "trials/t/outcomes", arm="a", value=1)
    page = admin.open(f"/trials/t/log/{made['allocation']}/")
    assert "gathered elsewhere" in page.text
    assert "Corrected 1 allocation" in page.submit(value="0", reason="Misread").text


def test_a_sure_thing_gives_advice_and_a_full_trial_asks_for_attention(admin, api):
    poor = {"key": "poor", "history": {"successes": 1, "failures": 30}}
    arms = [RECORDS[1], poor, {"key": "offer", "known_value": 0.55}]
    api.create_trial(arms=arms, policy=DISCOUNTED, horizon=1)
    text = admin.open("/trials/t/").text
    assert all(each in text for each in ("new Go on", "poor Shelve", "offer Sure thing"))
    api.allocate("t")
    assert "Every place is taken." in admin.open("/").text


def test_a_long_wait_asks_for_attention(admin, api, let_hours_pass):
    api.create_trial()
    api.allocate("t")
    let_hours_pass(8 * 24)
    assert "pending for 8 days" in admin.open("/").text


def test_the_charts_end_at_the_totals_and_estimate_the_gain(admin, api):
    api.create_trial(policy={"name": "fixed", "ratio": {"a": 3, "b": 1}})
    play(api, 5, 8)
    api.call("POST", "trials/t/arms", key="late", retired=True)
    drawn = charts(admin.open("/trials/t/"))
    ends = {line["name"]: (line["series"], line["mean"][-1]) for line in drawn["shares"]["lines"]}
    assert ends == {"a": (0, 75), "b": (1, 25), "late": (2, 0)}
    # Ten allocations moved from b, with 0 of 10 and so a rate of 1/12, to a, with 31/32.
    assert drawn["gain"]["lines"][0]["mean"][-1] == pytest.approx(10 * (31 / 32 - 1 / 12))


def test_no_gain_is_claimed_from_the_luck_of_many_arms(admin, api):
    api.create_trial(arms=[f"arm {number}" for number in range(21)])
    made = api.allocate_batch("t", count=42)
    api.report_batch("t", [{"allocation": m["id"], "value": at % 2} for at, m in enumerate(made)])
    assert "even split" not in admin.open("/trials/t/").text


def test_the_likely_range_is_the_middle_of_the_belief(admin, api):
    api.create_trial(arms=[{"key": "a", "history": {"successes": 1, "failures": 0}}, "b"])
    # Beta(2, 1) has the distribution function x², so its quantiles are square roots.
    assert "15.8% to 98.7%" in admin.open("/trials/t/").text


@pytest.mark.parametrize("kind", ["binary", "numeric"])
def test_too_little_data_never_shows_as_nan(admin, api, kind):
    for name in ("gittins", "ucb", "epsilon_greedy"):
        api.create_trial(name, "abc", outcome={"type": kind}, policy={"name": name})
        for _ in range(3):
            for path in PAGES[:2]:
                page = admin.open(f"/trials/{name}/{path}")
                assert page.status == 200
                assert not re.search(r"\b(nan|NaN|inf|Infinity|None)\b", page.html)
            play(api, 1, 3, lambda arm: 0, name)


def test_a_page_does_the_same_work_however_old_the_trial(admin, api):
    def work(slug):
        admin.get(f"/trials/{slug}/")
        cache.clear()
        with CaptureQueriesContext(connection) as queries:
            page = admin.open(f"/trials/{slug}/")
            assert len(charts(page)["shares"]["steps"]) <= 61
            return len(queries)

    for slug, rounds, count in (("young", 10, 10), ("old", 70, 100)):
        api.create_trial(slug, policy=DISCOUNTED)
        play(api, rounds, count, slug=slug)
    assert work("young") == work("old")


def test_two_thousand_arms_make_a_small_page_and_can_be_searched(admin, api):
    api.create_trial(arms=[f"arm-{number}" for number in range(2000)], policy=DISCOUNTED)
    play(api, 3, 700)
    page = admin.open("/trials/t/")
    assert len(page.html) < 100_000
    assert [len(line["mean"]) > 1 for line in charts(page)["shares"]["lines"]] == [True] * 7
    assert "1 arm " in admin.open("/trials/t/arms/?q=ARM-1999").text
    assert [admin.open(f"/trials/t/{path}").status for path in PAGES] == [200] * len(PAGES)


def test_a_report_gives_every_arm_and_leaves_none_for_the_collector(admin, api):
    api.create_trial(arms=[f"<{number}>" for number in range(120)])
    api.call("PATCH", "trials/t/arms/<0>", control=True)
    request = RequestFactory().get("/trials/t/report/")
    request.user = admin.user
    gc.collect()
    gc.disable()
    try:
        page = report(request, "t").content.decode()
        left = sum(type(each) is ArmAnalysis for each in gc.get_objects())
    finally:
        gc.enable()
    assert left == 0
    # In the flow, the rates, the differences from the control and the chances.
    assert {page.count(f"&lt;{number}&gt;</span>") for number in range(1, 120)} == {4}
    assert "<b>&lt;1%</b>" in page


def test_an_unchanged_trial_is_not_sent_again(admin, api):
    api.create_trial()
    seen = json.loads(re.search(r"hx-headers='([^']*)'", admin.open("/trials/t/").html)[1])
    assert admin.get("/trials/t/", headers=seen).status_code == 204
    api.allocate("t")
    assert admin.get("/trials/t/", headers=seen).status_code == 200


def test_the_log_is_filtered_and_paged(admin, api):
    api.create_trial(policy={"name": "fixed"})
    api.allocate_batch("t", subjects=[f"s{number}" for number in range(120)])
    path, subjects = "/trials/t/log/?arm=a", []
    while path:
        page = admin.open(path)
        subjects += re.findall(r"\bs\d+\b", page.text)
        older = re.search(r'href="([^"]*)">Older', page.html)
        path = older and "/trials/t/log/" + html.unescape(older[1])
    given = api.listed("trials/t/allocations?arm=a")
    assert subjects == [each["subject"] for each in reversed(given)]


def test_trials_are_searched_and_archived_ones_put_away(admin, api):
    api.create_trial("one", name="Kinase screen")
    api.create_trial("two", name="Dinner")
    api.amend("two", status="archived")
    assert "Dinner" not in admin.open("/").text
    found = admin.open("/trials/?q=dinn").text
    assert ("Dinner" in found, "Kinase" in found) == (True, False)


@pytest.mark.parametrize(
    ("zone", "shown"),
    [
        ("America/Chicago", "14 Jan 2027, 20:00 CST"),
        ("Pacific/Tongatapu", "15 Jan 2027, 15:00 UTC+13"),
        ("../nowhere", "15 Jan 2027, 02:00 UTC"),
    ],
)
def test_times_are_local_and_name_their_zone(admin, api, zone, shown):
    api.create_trial()
    api.allocate("t")
    Allocation.objects.update(created_at=datetime(2027, 1, 15, 2, tzinfo=UTC))
    admin.cookies["zone"] = zone
    assert shown in admin.open("/trials/t/log/").text


def test_markup_stays_text_under_a_strict_policy(admin, api):
    api.create_trial(arms=[{"key": MARKUP, "label": MARKUP}, "a"], name=MARKUP)
    play(api, 3, 2)
    made = api.allocate("t", MARKUP, arm=MARKUP, reason=MARKUP)
    others = ["arms/0/", "allocate/", "log/versions/", "log/audit/", f"log/{made['id']}/"]
    for path in PAGES + others:
        page = admin.open(f"/trials/t/{path}")
        assert (page.status, MARKUP in page.html, MARKUP in page.text) == (200, False, True)
        assert "unsafe" not in page.response["Content-Security-Policy"]


def test_a_simulation_is_checked_queued_and_then_drawn(admin, api):
    api.create_trial(horizon=100)
    form = admin.open("/trials/t/simulate/")
    assert form.submit(world="typed", means="0.2, 7").marked == {"means"}
    assert form.submit(runs="999999999").marked == {"runs"}
    job = form.submit(world="typed", means="0.2, 0.8", rivals="fixed", runs="20")
    assert "Waiting for a worker" in job.text
    run_jobs()
    own, even = charts(admin.open(job.path))["regret"]["lines"]
    assert even["mean"][-1] == pytest.approx(50 * 0.6)
    assert own["mean"][-1] < even["mean"][-1]
    assert "It was cancelled" in form.submit().submit().text


def test_the_api_reference_starts_with_trials_and_lists_every_group(api):
    schema = api.call("GET", "schema")
    listed = [tag["name"] for tag in schema["tags"]]
    assert listed[:3] == ["trials", "allocations", "outcomes"]
    calls = [call for path in schema["paths"].values() for call in path.values()]
    assert set(listed) == {tag for call in calls for tag in call["tags"]}


def test_an_unknown_address_and_an_expired_form_are_explained(admin):
    lost = admin.open("/nowhere/")
    assert (lost.status, "<title>Not found · nextarm" in lost.html) == (404, True)
    assert "Not found There is no page at this address. Back to the trials" in lost.text
    assert "<h1>This form has expired</h1>" in admin.post("/trials/new/").content.decode()


def test_the_explorer_shows_the_published_table_and_compares_records(admin):
    text = admin.open("/explorer/").text
    assert "0 losses 0.7029 0.8001 0.8452" in text
    assert "Choose B" in text
    assert admin.open("/explorer/?discount=1").marked == {"discount"}


def test_health_tells_of_silent_workers_and_how_far_behind_they_are(admin, api):
    api.create_trial()
    api.allocate_batch("t", count=3)
    text = admin.open("/health/").text
    assert "No worker has been seen" in text
    assert "4 events behind" in text
    Heartbeat.objects.create(worker="box", seen_at=datetime.now(UTC))
    assert "All is well" in admin.open("/health/").text
