import io
import random

import pytest

from tests.harness.api import refusal
from tests.trials.transfer.helpers import NUMERIC, bad_rows, finished, imported, send, totals
from trials.access import COMMAND_LINE
from trials.background import jobs, tasks
from trials.models import Upload, UploadChunk
from trials.services import silence
from trials.transfer import imports, uploads

RESULTS = "arm,outcome\na,1\na,0\nb,1\nb,\n"
STAGES = [
    {"key": "screen", "reward": -1, "next": {"animal": 0.5}},
    {"key": "animal", "reward": -1, "next": {"market": 0.5}},
    {"key": "market", "reward": 100},
]


def test_earlier_results_count_and_use_none_of_the_horizon(api):
    trial = api.create_trial(horizon=2)
    result = imported(api, trial, RESULTS)
    assert (result["recorded"], result["missing"], result["external"]) == (4, 1, 4)
    assert totals(api, trial, "observed", "missing", "mean") == {"a": (2, 0, 0.5), "b": (1, 1, 1)}
    assert len(api.allocate_batch(trial, count=2)) == 2
    assert api.listed(f"trials/{trial}/audit")[0]["action"] == "imported"


def test_the_same_rows_count_once_however_they_are_saved(api):
    trial = api.create_trial()
    imported(api, trial, RESULTS)
    again = imported(
        api, trial, "\ufeffResults\r\n\r\nArm;Outcome\r\nA;yes\r\na;no\r\nb;TRUE\r\nb;NA"
    )
    assert (again["already_imported"], again["recorded"]) == (True, 0)
    assert api.total(trial, "allocated") == 4


def test_a_longer_file_adds_only_the_subjects_that_are_new(api):
    trial, first = api.create_trial(), "subject,arm,outcome\n007,a,1\n7,b,0\n"
    imported(api, trial, first)
    result = imported(api, trial, first + "8,b,1\n8,b,1\n")
    assert (result["recorded"], result["unchanged"]) == (1, 3)
    assert totals(api, trial) == {"a": (1, 1), "b": (2, 0.5)}


def test_a_repeat_does_not_bring_back_an_erased_subject(api):
    trial, file = api.create_trial(), "subject,arm,outcome\nann,a,1\n"
    imported(api, trial, file)
    api.call("POST", f"trials/{trial}/erasures", subject="ann")
    assert imported(api, trial, file)["already_imported"]
    assert [row["subject"] for row in api.listed(f"trials/{trial}/allocations")] == [None]


def test_every_bad_row_is_listed_and_nothing_counts(api):
    trial = api.create_trial(arms="a", outcome={"type": "numeric", "max": 100})
    _, done, void, *_ = api.allocate_batch(trial, subjects=["ok", "done", "void", "s", "t"])
    api.report(trial, done, 5)
    api.correct(trial, void, status="void")
    file = "Patient,Yield\nok,1\nnobody,1\ndone,6\nvoid,1\ns,n.d.\nt,101\nok,2\n"
    expected = [(3, "Patient"), *((row, "Yield") for row in range(4, 9))]
    assert bad_rows(api, trial, file) == expected
    assert totals(api, trial) == {"a": (1, 5)}
    assert not UploadChunk.objects.exists()


def test_a_subject_is_remembered_across_a_long_file(api):
    trial = api.create_trial()
    file = "subject,arm,outcome\n" + "".join(f"s{n},a,{n % 2}\n" for n in range(10_010))
    assert bad_rows(api, trial, file + "s1,a,0\ns2,b,0\n") == [(10_012, "outcome"), (10_013, "arm")]
    assert imported(api, trial, file + "s1,a,1\n")["unchanged"] == 1
    assert totals(api, trial)["a"] == (10_010, 0.5)


def test_an_unknown_arm_is_refused_unless_arms_may_be_added(api):
    trial = api.create_trial(arms="a")
    assert bad_rows(api, trial, RESULTS) == [(4, "arm"), (5, "arm")]
    assert imported(api, trial, RESULTS, add_arms=True)["new_arms"] == ["b"]
    assert totals(api, trial) == {"a": (2, 0.5), "b": (1, 1)}


@pytest.mark.parametrize("means", [0, "missing"])
def test_a_file_leaves_the_same_log_as_the_same_reports_through_the_api(api, let_hours_pass, means):
    """Allocations that have expired, that are overdue and that are in time, and outsiders."""
    generator, pair = random.Random(1), ("by-api", "by-file")
    for group in ("expired", "overdue", "fresh"):
        let_hours_pass(2)
        for trial in pair:
            if group == "expired":
                design = {"silence": {"window": 3600, "means": means}, "policy": {"name": "fixed"}}
                api.create_trial(trial, "a", **NUMERIC, **design)
            if group == "overdue":
                silence.expire(trial)
            api.allocate_batch(trial, subjects=[f"{group}{n}" for n in range(4)])
    rows = [
        (f"{g}{n}", v)
        for g in ("expired", "overdue", "fresh", "new")
        for n, v in enumerate([0, 2.5, None])
    ]
    generator.shuffle(rows)
    seen = "2027-01-01T10:00:00Z"
    reports = [
        {"subject": who, "arm": "a", "observed_at": seen}
        | ({"status": "missing"} if value is None else {"value": value})
        for who, value in rows
    ]
    api.report_batch("by-api", reports)
    lines = [f"{who},a,{'' if value is None else value},{seen}\n" for who, value in rows]
    imported(api, "by-file", "subject,arm,outcome,date\n" + "".join(lines))
    for _ in range(2):
        for listing in ("outcomes", "allocations", "arms"):
            one, other = (_without_ids(api.listed(f"trials/{t}/{listing}")) for t in pair)
            assert one == other
        let_hours_pass(2)
        for trial in pair:
            silence.expire(trial)


def _without_ids(rows):
    own = ("id", "allocation", "batch", "created_at")
    return [{name: value for name, value in row.items() if name not in own} for row in rows]


def test_a_file_of_held_outcomes_alone_is_stored(api):
    trial = api.create_trial(arms="a", silence={"window": 3600, "means": 0})
    api.allocate(trial, "s")
    imported(api, trial, "subject,outcome\ns,1\n")
    assert [row["kind"] for row in api.listed(f"trials/{trial}/outcomes")] == ["held"]


def test_a_project_moves_stage_by_stage_in_the_order_of_the_rows(api):
    trial = api.create_trial(arms=[{"key": "drug", "stages": STAGES}], outcome={"type": "staged"})
    assert bad_rows(api, trial, "arm,outcome\ndrug,market\n") == [(2, "outcome")]
    imported(api, trial, "arm,outcome\ndrug,animal\ndrug,Market\n")
    assert api.arms(trial)["drug"]["stage"] == "market"


def test_an_archived_trial_takes_no_file(api):
    trial = api.create_trial()
    api.amend(trial, status="archived")
    assert finished(api, send(api, trial, RESULTS))["problem"]["code"] == "trial_archived"


def test_a_client_reports_by_id_but_adds_no_results_and_sees_only_its_own_jobs(api):
    trial, client = api.create_trial(arms="a"), api.as_role("client")
    client.allocate(trial, "s")
    assert refusal(send(client, trial, RESULTS))[0] == 403
    assert refusal(send(client, trial, "subject,arm,outcome\ns,z,1", add_arms=True))[0] == 403
    assert bad_rows(client, trial, "subject,arm,outcome\nt,a,1\n,a,1") == [
        (2, "subject"),
        (3, "subject"),
    ]
    assert imported(client, trial, "subject,arm,outcome\ns,a,1\n")["recorded"] == 1
    others = api.url + send(api, trial, RESULTS).headers["Location"]
    assert client.get(others).status_code == client.delete(others).status_code == 404


def test_a_key_that_is_revoked_before_its_job_runs_imports_nothing(api):
    trial, admin = api.create_trial(), api.as_role("admin")
    response = send(admin, trial, RESULTS)
    api.delete(f"keys/{api.listed('keys')[0]['id']}")
    assert finished(api, response)["problem"]["status"] == 401
    assert api.total(trial, "allocated") == 0


def test_a_preview_shows_the_columns_and_the_faults_and_stores_nothing(api):
    trial = api.create_trial()
    shown = send(api, trial, "Note,Treatment,Cured\nx,A,yes\n", "imports/preview").json()
    assert shown["columns"] == {"arm": "Treatment", "outcome": "Cured"}
    assert (shown["sample"][0]["arm"], shown["tally"]["recorded"], shown["complete"]) == (
        "a",
        1,
        True,
    )
    unclear = send(api, trial, "x,y\na,1\n", "imports/preview").json()
    assert (unclear["headings"], unclear["problems"][0]["option"]) == (["x", "y"], "columns")
    long = send(api, trial, "arm,outcome\na,2\n" + "a,1\n" * 11_000, "imports/preview").json()
    assert ([each["row"] for each in long["problems"]], long["complete"]) == ([2], False)
    assert api.total(trial, "allocated") == Upload.objects.count() == 0


def test_options_settle_what_a_file_leaves_in_doubt(api):
    trial, file = api.create_trial(**NUMERIC), "arm;outcome;date\na;1,234;01/02/2027 09:00\n"
    assert bad_rows(api, trial, file) == [(2, "outcome"), (2, "date")]
    imported(api, trial, file, decimal=",", date_order="dmy", timezone="Asia/Tokyo")
    (row,) = api.listed(f"trials/{trial}/allocations")
    assert (row["value"], row["observed_at"]) == (1.234, "2027-02-01T00:00:00Z")


def test_what_is_plain_from_the_request_is_refused_without_a_job(api):
    trial = api.create_trial()
    assert refusal(send(api, trial, "x,y\na,1\n"))[:2] == (422, "columns_unclear")
    assert refusal(send(api, trial, RESULTS, arm_colum="x")) == (422, "unknown_field", "arm_colum")
    assert refusal(send(api, trial, RESULTS, timezone="Mars"))[2] == "timezone"
    assert refusal(send(api, trial, "arm,outcome\n" + "a,1\n" * 5_000_100))[0] == 413
    for size, status in ((201 * 2**20, 413), (len(RESULTS) + 1, 400)):
        assert (
            refusal(send(api, trial, RESULTS, headers={"Content-Length": str(size)}))[0] == status
        )
    assert api.post(f"trials/{trial}/imports", files={"file": RESULTS.encode()}).status_code == 415
    assert not Upload.objects.exists()


def test_a_repeated_request_gets_the_same_job(api):
    trial, key = api.create_trial(), {"Idempotency-Key": "k"}
    first, again = (send(api, trial, RESULTS, headers=key) for _ in range(2))
    assert first.json()["id"] == again.json()["id"]
    assert refusal(send(api, trial, RESULTS + "a,1\n", headers=key))[1] == "idempotency_key_reused"
    assert finished(api, again)["result"]["recorded"] == 4
    assert not Upload.objects.exists()


def test_an_upload_that_is_confirmed_twice_makes_one_job(api):
    trial = api.create_trial()
    upload = uploads.store(COMMAND_LINE, trial, io.BytesIO(b"x,y\na,1\n"))
    choices = {"arm_column": "x", "outcome_column": "y"}
    first, again = (imports.start(COMMAND_LINE, trial, upload.pk, choices) for _ in range(2))
    assert first.pk == again.pk
    jobs.run(str(first.pk))
    assert api.total(trial, "observed") == 1


def test_a_cancelled_import_counts_nothing_and_keeps_no_file(api):
    trial = api.create_trial()
    response = send(api, trial, RESULTS)
    api.delete(api.url + response.headers["Location"])
    assert finished(api, response)["status"] == "cancelled"
    assert api.total(trial, "allocated") == Upload.objects.count() == 0


def test_an_abandoned_upload_is_tidied_but_not_one_that_a_job_awaits(api, let_hours_pass):
    trial = api.create_trial()
    uploads.store(COMMAND_LINE, trial, io.BytesIO(b"subject,outcome\nann,1\n"))
    queued = send(api, trial, RESULTS)
    tasks.tidy.run()
    assert Upload.objects.count() == 2
    let_hours_pass(25)
    tasks.tidy.run()
    assert Upload.objects.count() == UploadChunk.objects.count() == 1
    jobs.run(queued.json()["id"])
    assert api.total(trial, "allocated") == 4
