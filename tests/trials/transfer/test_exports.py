import io
import json
from collections import Counter

import openpyxl
import pytest

from tests.trials.transfer.helpers import NUMERIC, as_csv, bad_rows, imported, table, totals
from trials.access import COMMAND_LINE
from trials.services import silence
from trials.transfer.exports import export

AWKWARD = ["=1+1", "007", " padded ", 'é;"x"', "-5", "1.2E+15", "NA"]


@pytest.fixture
def trial(api, let_hours_pass):
    """One with every kind of allocation."""
    slug = api.create_trial(arms=["=a", "b"], silence={"window": 3600, "means": 0}, **NUMERIC)
    made = api.allocate_batch(slug, subjects=AWKWARD) + api.allocate_batch(slug, count=3)
    for allocation, value in zip(made[:4] + made[-1:], [0.1 + 0.2, -3, 1234, 1e-7, 2], strict=True):
        api.report(slug, allocation, value)
    let_hours_pass(2)
    silence.expire(slug)
    api.report(slug, made[4], 9)
    api.correct(slug, made[1], value=1.234)
    api.correct(slug, made[2], status="void")
    api.correct(slug, made[5], status="missing")
    api.report(slug, api.allocate(slug, "held"), 1)
    api.allocate(slug)
    api.report_batch(slug, [{"arm": "b", "value": 4, "observed_at": "2027-01-01T10:00:00.5Z"}])
    return slug


def test_an_export_says_what_the_api_says(api, trial):
    lines = api.get(f"trials/{trial}/export?format=jsonl").text.splitlines()
    same = ("sequence", "subject", "arm", "status", "reported", "probability", "origin")
    for row, listed in zip(
        map(json.loads, lines), api.listed(f"trials/{trial}/allocations"), strict=True
    ):
        assert (row["allocation"], row["outcome"]) == (listed["id"], listed["value"])
        assert [row[name] for name in same] == [listed[name] for name in same]
    rows = table(api.get(f"trials/{trial}/export").content)
    assert rows[0]["subject"] == "'=1+1"
    for status, count in Counter(row["status"] for row in rows).items():
        assert api.total(trial, status) == count


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_an_export_changes_nothing_in_its_trial_and_fills_a_copy(api, trial, kind):
    exported = api.get(f"trials/{trial}/export?format={kind}").content
    log = api.listed(f"trials/{trial}/outcomes")
    assert imported(api, trial, exported)["recorded"] == 0
    assert api.listed(f"trials/{trial}/outcomes") == log
    api.call("POST", f"trials/{trial}/copies", slug="copy")
    imported(api, "copy", exported)
    names = ("observed", "missing", "mean", "sd")
    assert totals(api, "copy", *names) == totals(api, trial, *names)
    assert set(AWKWARD) - {row["subject"] for row in api.listed("trials/copy/allocations")} == {
        " padded "
    }
    api.report_batch(trial, [{"arm": "b", "value": 5}])
    later = api.get(f"trials/{trial}/export?format={kind}").content
    assert imported(api, "copy", later)["recorded"] == 1


def test_an_export_is_as_of_the_moment_it_began(api, trial, let_hours_pass):
    expected = api.get(f"trials/{trial}/export").content
    download = export(COMMAND_LINE, trial, {})
    let_hours_pass(2)
    silence.expire(trial)
    for allocation in api.listed(f"trials/{trial}/allocations"):
        api.correct(trial, allocation, status="void")
    api.allocate(trial)
    assert b"".join(download.chunks) == expected


def test_a_sheet_is_filled_in_and_its_blank_rows_stay_pending(api):
    trial, client = api.create_trial(arms="a"), api.as_role("client")
    plate = client.allocate_batch(trial, subjects=["007", "=x", "c", "d"])
    client.allocate(trial, "of another batch")
    rows = table(client.get(f"trials/{trial}/sheet", params={"batch": plate[2]["id"]}).content)
    assert [row["allocation"] for row in rows] == [each["id"] for each in plate]
    assert not {"sequence", "probability"} & set(rows[0])
    for row, outcome in zip(rows, ["yes", "0", "NA", ""], strict=True):
        row["outcome"] = outcome
    imported(client, trial, as_csv(rows))
    assert totals(api, trial, "observed", "missing", "pending") == {"a": (2, 1, 2)}
    left = table(api.get(f"trials/{trial}/sheet").content)
    assert [(row["subject"], row["sequence"]) for row in left] == [
        ("d", "4"),
        ("of another batch", "5"),
    ]


def test_a_sheet_as_a_workbook_keeps_text_as_text_and_comes_back(api):
    trial = api.create_trial(arms=[{"key": "=a", "payload": {"dose": 1}}])
    api.allocate_batch(trial, subjects=["007", "=1+1"])
    book = openpyxl.load_workbook(io.BytesIO(api.get(f"trials/{trial}/sheet?format=xlsx").content))
    assert [(cell.value, cell.data_type) for cell in book.active["B"][1:]] == [
        ("007", "s"),
        ("=1+1", "s"),
    ]
    book.active["D3"] = True
    book.save(file := io.BytesIO())
    imported(api, trial, file.getvalue())
    assert totals(api, trial, "observed", "pending") == {"=a": (1, 1)}


def test_a_sheet_is_refused_by_another_trial(api):
    api.allocate(api.create_trial(arms="a"))
    (row,) = table(api.get("trials/t/sheet").content)
    other = api.create_trial("other", arms="a")
    assert bad_rows(api, other, as_csv([row | {"outcome": "1"}])) == [(2, "allocation")]
