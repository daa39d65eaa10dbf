import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from allocation.simulation import Scenario, html_report, simulate
from allocation.simulation.figures import verdict
from tests.allocation.engines import CLASSIC, make_design
from tests.allocation.simulation.worlds import EVEN
from tests.conftest import needs
from tests.harness.programs import find

MARKUP = '</script><img src=x onerror="document.title=1">$title'


@pytest.fixture(scope="module")
def browser():
    chromium = needs(lambda: find("chromium"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize("runs", [1, 50])
def test_the_report_draws_offline_and_keeps_names_as_text(browser, tmp_path, runs):
    arms = [{"key": MARKUP}, {}]
    designs = {MARKUP: make_design(EVEN, arms), "other": make_design(CLASSIC["thompson"], arms)}
    path = tmp_path / "report.html"
    found = simulate(designs, Scenario(means=[0.3, 0.5], steps=200, runs=runs))
    path.write_text(html_report(found), encoding="utf-8")
    page, requests, errors = browser.new_page(viewport={"width": 390, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(path.as_uri())
    assert (requests, errors) == ([path.as_uri()], [])
    assert (page.locator("canvas").count(), page.locator("img").count()) == (2, 0)
    assert page.locator(".u-label").all_inner_texts()[1:3] == [MARKUP, "other"]
    assert page.locator(".overview td").first.inner_text() == "20"
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert Axe().run(page).violations_count == 0


def test_a_winner_is_named_only_if_the_runs_can_tell():
    even, thompson = make_design(EVEN, 2), make_design(CLASSIC["thompson"], 2)
    scenario = Scenario(means=[0.1, 0.9], steps=50, runs=50)
    assert verdict(simulate([even, thompson], scenario)).startswith("“thompson” did best")
    assert "too close to call" in verdict(simulate([even, thompson, thompson], scenario))
