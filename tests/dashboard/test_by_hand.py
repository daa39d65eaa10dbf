"""Allocating, reporting, correcting and importing, without a program."""

import csv
import io

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.dashboard.staff import Staff, run_jobs


def allocations(api):
    return api.listed("trials/t/allocations")


def upload(staff, text, kind="outcomes"):
    file = SimpleUploadedFile("results.csv", text.encode())
    return staff.open(f"/trials/t/files/{kind}/").submit(file=file)


def test_a_double_click_or_a_reload_allocates_once(admin, api):
    api.create_trial()
    form = admin.open("/trials/t/allocate/batch/")
    first, second = form.submit(count="6"), form.submit(count="6")
    assert first.path == second.path
    assert [each["id"] in admin.open(first.path).text for each in allocations(api)] == [True] * 6
    admin.open("/trials/t/allocate/batch/").submit(count="6")
    assert len(allocations(api)) == 12


def test_a_subject_gets_an_eligible_arm_and_keeps_it(admin, api):
    api.create_trial(arms="abc")
    assert "p1 gets c" in admin.open("/trials/t/allocate/").submit(subject="p1", eligible="c").text
    again = admin.open("/trials/t/allocate/").submit(subject="p1", eligible="a").text
    assert "Already allocated" in again
    assert "p1 gets c" in again


def test_a_batch_that_does_not_fit_is_refused_in_words(admin, api):
    api.create_trial(horizon=2)
    page = admin.open("/trials/t/allocate/batch/").submit(subjects="x\ny\nz")
    assert "leaves no room" in page.text
    assert page.values["subjects"] == ["x\ny\nz"]


def test_an_arm_chosen_by_hand_needs_a_reason_and_is_marked(admin, api):
    api.create_trial()
    form = admin.open("/trials/t/allocate/chosen/")
    assert form.submit(arm="b").marked == {"reason"}
    form.submit(arm="b", reason="The network was down")
    (made,) = allocations(api)
    assert (made["arm"], made["origin"], made["probability"]) == ("b", "manual", None)
    assert "not randomised" in admin.open(f"/trials/t/log/{made['id']}/").text


def test_a_preview_shows_chances_and_stores_nothing(admin, api):
    api.create_trial(arms="abcd")
    assert admin.open("/trials/t/allocate/preview/").text.count(" 25%") == 4
    assert admin.open("/trials/t/allocate/preview/?eligible=a&eligible=b").text.count(" 50%") == 2
    assert allocations(api) == []


def test_missing_and_no_are_different_outcomes_and_a_second_answer_is_refused(admin, api):
    api.create_trial()
    no, lost = (f"/trials/t/outcomes/of/{each['id']}/" for each in api.allocate_batch("t", count=2))
    admin.press(no, value="0")
    admin.press(lost, missing="1")
    assert "Another outcome has been reported" in admin.press(no, value="1").text
    assert [(a["status"], a["value"]) for a in allocations(api)] == [
        ("observed", 0),
        ("missing", None),
    ]
    assert "Nothing is waiting" in admin.open("/trials/t/outcomes/").text


def test_a_pending_subject_is_found_whatever_the_case_of_its_letters(admin, api):
    api.allocate_batch(api.create_trial(), subjects=["Émile", "Zoë (a.b)"])
    searches = [("émile", "Émile", "Zoë"), ("ZOË", "Zoë", "Émile"), (" (A.", "Zoë", "Émile")]
    for typed, found, other in searches:
        page = admin.open(f"/trials/t/outcomes/?q={typed}").text
        assert (found in page, other in page) == (True, False)


def test_an_outcome_is_entered_by_subject_or_by_id(admin, api):
    api.create_trial(outcome={"type": "numeric", "max": 10})
    _, second = api.allocate_batch("t", subjects=["x", "y"])
    form = admin.open("/trials/t/outcomes/by-subject/")
    for wrong in ("11", "nan", "1,5", ""):
        assert form.submit(subject="x", value=wrong).marked == {"value"}
    assert form.submit(subject="nobody", value="1").marked == {"subject"}
    form.submit(subject="x", value="-2.5")
    form.submit(subject=second["id"], value="3")
    assert [each["value"] for each in allocations(api)] == [-2.5, 3]


def test_a_pending_project_offers_only_the_stages_that_it_can_reach(admin, api):
    stages = [{"key": "one", "next": {"two": 1}}, {"key": "two", "next": {"three": 0.5}}]
    project = {"key": "p", "stages": [*stages, {"key": "three", "reward": 9}]}
    api.create_trial(arms=[project], outcome={"type": "staged"})
    made = api.allocate("t")
    assert "On to two Missing" in admin.open("/trials/t/outcomes/").text
    admin.press(f"/trials/t/outcomes/of/{made['id']}/", value="two")
    assert api.arms("t")["p"]["stage"] == "two"


def test_one_allocation_or_its_batch_is_corrected_and_the_history_stays(admin, api):
    api.create_trial()
    first, *_ = api.allocate_batch("t", count=3)
    api.report("t", first, 1)
    path = f"/trials/t/log/{first['id']}/"
    assert admin.open(path).submit(value="0").marked == {"reason"}
    admin.open(path).submit(value="0", reason="Misread")
    assert allocations(api)[0]["value"] == 0
    page = admin.open(path).submit(status="void", whole_batch="on", reason="Dropped the plate")
    assert api.total("t", "void") == 3
    assert "Reported Yes" in page.text
    assert "Corrected No superuser Misread" in page.text


def test_an_erased_subject_is_on_no_page(admin, api):
    api.create_trial()
    sheet = admin.open("/trials/t/allocate/").submit(subject="patient-7").path
    admin.open("/trials/t/settings/erase/").submit(subject="patient-7")
    for path in (sheet, "/trials/t/log/", "/trials/t/outcomes/", "/trials/t/log/audit/"):
        assert "patient-7" not in admin.open(path).html
    assert api.total("t", "allocated") == 1


def test_a_client_downloads_a_sheet_fills_it_in_and_imports_it_once(admin, api):
    api.create_trial()
    api.allocate_batch("t", count=4)
    bench = Staff.with_role("client")
    sheet = bench.get("/trials/t/files/download/sheet/?format=csv").getvalue().decode("utf-8-sig")
    rows = [f"{row['allocation']},yes" for row in csv.DictReader(io.StringIO(sheet))]
    preview = upload(bench, "\n".join(["allocation,result", *rows]))
    assert "New outcomes 4" in preview.text
    assert api.total("t", "observed") == 0
    job = preview.submit()
    assert "Waiting for a worker" in job.text
    run_jobs()
    assert preview.submit().path == job.path
    assert "Imported Rows 4 New outcomes 4" in bench.open(job.path).text
    assert api.total("t", "observed") == 4
    export = admin.get("/trials/t/files/download/export/?format=jsonl").getvalue()
    assert len(export.splitlines()) == 4


def test_the_matched_columns_can_be_changed(admin, api):
    api.create_trial()
    preview = upload(admin, "arm,result,retest\na,0,1\na,0,1\n")
    assert "result (matched)" in preview.text
    admin.open(f"{preview.path}?outcome_column=retest&subject_column=+none").submit()
    run_jobs()
    assert (api.arms("t")["a"]["observed"], api.arms("t")["a"]["mean"]) == (2, 1)


def test_bad_rows_are_listed_by_row_and_column_before_and_after_confirming(admin, api):
    api.create_trial()
    preview = upload(admin, "arm,result\na,1\nb,maybe\n")
    assert '3 result "maybe"' in preview.text
    job = admin.press(preview.path)
    run_jobs()
    assert '3 result "maybe"' in admin.open(job.path).text
    assert api.total("t", "observed") == 0


def test_arms_are_imported_after_a_preview(admin, api):
    api.create_trial()
    preview = upload(admin, "name;capacity\nc;5\n", "arms")
    assert "1 new arm" in preview.text
    assert "c" not in api.arms("t")
    preview.submit()
    assert api.arms("t")["c"]["capacity"] == 5


def test_a_file_past_the_limit_is_refused_unread(admin, api):
    api.create_trial()
    response = admin.post("/trials/t/files/outcomes/", CONTENT_LENGTH=str(300 * 1024**2))
    assert (response.status_code, b"200 MB" in response.content) == (413, True)
