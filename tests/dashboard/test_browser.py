"""Whole journeys in Chromium, against a real server."""

import os
import subprocess

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.conftest import needs
from tests.dashboard.staff import MARKUP
from tests.harness.api import Api
from tests.harness.installation import COMMAND, Installation
from tests.harness.programs import eventually, find

PHONE, DESKTOP = {"width": 375, "height": 740}, {"width": 1280, "height": 800}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = needs(lambda: find("chromium"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("home")) as installation:
        yield installation.serve()


@pytest.fixture(scope="module")
def api(server):
    return Api(server.url, server.printed("Key"))


@pytest.fixture(scope="module")
def logged_in(browser, server):
    page = browser.new_page()
    page.goto(server.url)
    assert serious_violations(page) == []
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(server.printed("Password"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("Start your first trial")).to_be_visible()
    return page.context.storage_state()


@pytest.fixture
def page(browser, server, logged_in):
    """It fails the test on a console error, a dialog, or a request to another host."""
    faults = []
    with browser.new_context(base_url=server.url, storage_state=logged_in, viewport=DESKTOP) as tab:
        page = tab.new_page()
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        own = (server.url, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        yield page
    assert faults == []


def serious_violations(page):
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(page.url, each["id"], each["nodes"][0]["html"]) for each in serious]


def faults_of(page):
    """As it is, and then in dark colours on a phone."""
    faults, size = serious_violations(page), page.viewport_size
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(PHONE)
    faults += page.evaluate("axe.run({runOnly: ['color-contrast']})")["violations"]
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append((page.url, "wider than the screen"))
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(size)
    return faults


def click(page, name, role="link"):
    page.get_by_role(role, name=name, exact=True).first.click()


def test_a_trial_is_set_up_run_by_keyboard_and_understood(page, api):
    page.goto("/")
    click(page, "New trial")
    page.get_by_label("What is the trial called?").fill("Dinner")
    page.get_by_label("What are the options?").fill(f"{MARKUP}\nThe pub")
    page.get_by_text("How it decides").click()
    expect(page.get_by_label("Exploration (ε)")).to_be_hidden()
    page.get_by_label("ε-greedy").check()
    page.get_by_label("Exploration (ε)").fill("2")
    click(page, "Create the trial", "button")
    expect(page.get_by_label("Exploration (ε)")).to_be_focused()
    assert serious_violations(page) == []
    page.get_by_label("Gittins index").check()
    click(page, "Create the trial", "button")

    key = {"NEXTARM_KEY": api.headers["Authorization"].split()[1], "no_proxy": "*"}
    page.wait_for_url("**/connect/")
    for call in page.locator("pre").all_inner_texts():
        subprocess.run(f"{call} -sf", shell=True, check=True, env=os.environ | key)
    assert api.total("dinner", "observed") == 1

    click(page, "Allocate by hand")
    click(page, "A batch")
    page.get_by_label("How many?").fill("4")
    page.get_by_role("button", name="Allocate").dblclick()
    with page.expect_download() as download:
        click(page, "Excel sheet")
    assert download.value.suggested_filename == "dinner-sheet.xlsx"
    click(page, "Enter outcomes")
    expect(page.locator(".entry").first).to_be_focused()
    for key in ("y", "ArrowDown", "0", "m", "ArrowUp", "1"):
        page.keyboard.press(key)
    expect(page.locator(".recorded b")).to_have_text(["Yes", "Yes", "No", "Missing"])

    click(page, "Overview")
    page.locator(".u-over").first.hover()
    expect(page.locator(".u-legend").first).to_contain_text(MARKUP)
    page.get_by_text("As a table").first.click()
    api.allocate_batch("dinner", count=6)
    expect(page.locator(".facts dd").first).to_have_text("11")
    expect(page.locator("#table-shares table")).to_be_visible()
    expect(page.locator("#chart-shares canvas")).to_have_count(1)
    click(page, "Pause", "button")
    expect(page.get_by_text("This trial is paused")).to_be_visible()


def test_projects_are_pasted_into_the_table_and_funded(page, api):
    page.goto("/trials/new/")
    page.get_by_label("What is the trial called?").fill("Portfolio")
    page.get_by_label("Progress in stages").check()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    rows = [f"drug\tstep {n}\t-1\t1\tstep {n + 1}: 0.9" for n in range(5)] + ["\tstep 5\t50"]
    page.evaluate("text => navigator.clipboard.writeText(text)", "\n".join(rows))
    page.get_by_label("Project", exact=True).first.press("ControlOrMeta+v")
    click(page, "Create the trial", "button")
    click(page, "Allocate by hand")
    click(page, "Allocate", "button")
    click(page, "Enter outcomes")
    click(page, "On to step 1", "button")
    eventually(lambda: api.arms("portfolio")["drug"]["stage"] == "step 1", 20)


def test_numbers_are_entered_on_a_phone_and_a_slip_is_refused_in_place(page, api):
    api.create_trial("yield", outcome={"type": "numeric", "max": 100})
    api.allocate_batch("yield", count=2)
    page.set_viewport_size(PHONE)
    page.goto("/trials/yield/outcomes/")
    first = page.get_by_role("spinbutton").first
    first.press_sequentially("12.5\n")
    page.keyboard.type("125\n")
    expect(page.locator(".refusal")).to_contain_text("above this trial's max")
    page.get_by_role("spinbutton").fill("25")
    click(page, "Save", "button")
    expect(page.locator(".recorded b")).to_have_text(["12.5", "25"])


def test_a_file_is_imported_and_a_simulation_is_drawn(page, api):
    api.create_trial("bench", horizon=40)
    page.goto("/trials/bench/files/outcomes/")
    file = {"name": "r.csv", "mimeType": "text/csv", "buffer": b"arm;result;retest\na;no;yes\n"}
    page.get_by_label("File", exact=True).set_input_files(file)
    click(page, "Preview", "button")
    page.get_by_label("Outcome", exact=True).select_option("retest")
    expect(page.get_by_role("button", name="Import")).to_be_disabled()
    assert serious_violations(page) == []
    click(page, "Read it again", "button")
    click(page, "Import", "button")
    expect(page.get_by_role("heading", name="Imported")).to_be_visible()
    assert api.arms("bench")["a"]["mean"] == 1

    click(page, "Simulate")
    click(page, "Simulate", "button")
    expect(page.locator(".chart canvas")).to_have_count(2, timeout=180_000)
    assert serious_violations(page) == []


def test_a_schedule_is_set_up_and_its_diary_is_scored_on_a_phone(page, api):
    page.set_viewport_size(PHONE)
    page.goto("/trials/new/")
    click(page, "A schedule")
    page.get_by_label("What is the trial called?").fill("Day")
    page.get_by_label("What are the slots?").fill("08:00 to 13:00 every 30")
    page.get_by_label("What can fill a slot?").fill(f"Work\n{MARKUP}")
    page.get_by_text("Fixed and forbidden").click()
    page.get_by_label("Fixed", exact=True).fill(f"08:00 = {MARKUP}")
    assert faults_of(page) == []
    click(page, "Create the trial", "button")
    click(page, "Open the diary")
    click(page, "Get a plan", "button")
    page.get_by_role("radiogroup", name=f"08:00 {MARKUP}").get_by_label("1").check()
    page.get_by_role("radiogroup", name="12:30").get_by_label("½").check()
    assert faults_of(page) == []
    click(page, "Save the score", "button")
    expect(page.get_by_text("Recorded: 0.75")).to_be_visible()

    for value in (0.1, 0.4):
        api.report("day", api.allocate("day"), value)
    click(page, "Overview")
    expect(page.locator(".grid td.level").first).to_have_attribute("title", f"08:00: {MARKUP}")
    expect(page.locator("#chart-fitness canvas")).to_have_count(1)
    assert faults_of(page) == []
    click(page, "What was learned")
    page.get_by_label("Pattern").fill("<*")
    click(page, "Count", "button")
    expect(page.get_by_text("3 scores, with a mean of 0.42")).to_be_visible()
    assert faults_of(page) == []


def test_hundreds_of_combinations_are_modelled_on_a_request_threads_small_stack(page, api):
    schedule = {"slots": 12, "activities": ["Work", "Rest", "Play"]}
    policy = {"name": "genetic", "population": 300}
    api.call("POST", "trials", slug="wide", schedule=schedule, policy=policy)
    made = api.allocate_batch("wide", count=300)
    scores = [{"allocation": m["id"], "value": int(m["payload"]["5"] == "Play")} for m in made]
    api.report_batch("wide", scores)
    page.goto("/trials/wide/learned/")
    expect(page.locator(".effects tbody th").first).to_have_text("5 Play")


def test_a_clinical_trial_is_set_up_tested_and_its_record_verified(page, api, tmp_path):
    page.goto("/trials/new/")
    page.get_by_label("What is the trial called?").fill("Clinic")
    page.get_by_label("What are the options?").fill(f"Placebo\n{MARKUP}")
    page.get_by_label("Is one of them a control?").fill("Placebo")
    expect(page.locator("#options option")).to_have_text(["Placebo", MARKUP])
    page.get_by_label("Set it up as a clinical trial").check()
    click(page, "Create the trial", "button")
    page.wait_for_url("**/connect/")
    made = api.allocate_batch("clinic", count=20)
    api.report_batch("clinic", [{"allocation": m["id"], "value": m["arm"] == MARKUP} for m in made])

    click(page, "Analysis")
    expect(page.get_by_text(f"{MARKUP} is likeliest to be best")).to_be_visible()
    assert faults_of(page) == []
    click(page, "Re-randomisation")
    page.get_by_label("Replays").fill("99")
    click(page, "Start", "button")
    expect(page.get_by_text("of 99 replays")).to_be_visible(timeout=180_000)
    api.amend("clinic", status="finished")
    click(page, "Proof")
    with page.expect_download() as download:
        click(page, "Download the record")
    download.value.save_as(tmp_path / download.value.suggested_filename)
    command = page.locator("pre").last.inner_text().split()
    subprocess.run(
        [COMMAND, *command[1:]],
        cwd=tmp_path,
        check=True,
        env=os.environ | {"NEXTARM_HOME": str(tmp_path)},
    )


def test_the_api_reference_makes_a_call(page):
    page.goto("/api/docs/")
    page.locator("[id$=list_trials] .opblock-summary").click()
    click(page, "Try it out", "button")
    click(page, "Execute", "button")
    expect(page.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")


def test_every_page_in_the_menus_is_accessible_and_fits_a_phone(page, api):
    api.create_trial("full", [MARKUP * 4, "b", {"key": "offer", "known_value": 0.4}], horizon=99)
    for value in (0, 1, 1):
        made = api.allocate_batch("full", count=3)
        api.report("full", made[0], value)
    deeper = [f"/trials/full/{path}/" for path in ("arms/0", f"log/{made[0]['id']}")]
    waiting = ["/trials/full/", "/trials/new/", "/people/1/", "/keys/new/", "/password/", *deeper]
    faults = []
    for path in waiting:
        page.goto(path)
        menus = page.locator(".site a, .tabs a, .subtabs a")
        links = menus.evaluate_all("links => links.map(link => link.pathname)")
        waiting += [link for link in dict.fromkeys(links) if link not in waiting]
        faults += faults_of(page)
    assert len(waiting) > 25
    assert faults == []
