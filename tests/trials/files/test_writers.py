import csv
import io
import json
from datetime import UTC, datetime
from itertools import count, islice

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.trials.files.helpers import rows
from trials.files.arms import read_arms
from trials.files.writers import csv_chunks, jsonl_chunks, write_xlsx

quick = settings(derandomize=True, max_examples=150, deadline=None)
AWKWARD = ["007", "#N/A", "1E+15", "<r>&</r>", "_x0041_", "'t Hoekje", "TRUE", "Total", "```"]
texts = st.sampled_from(AWKWARD) | st.text("'=+-@ \",;a1\u200b\xa0", min_size=1, max_size=5)
ids = texts | st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1, max_size=20)
numbers = st.none() | st.floats(allow_nan=False, allow_infinity=False)
moments = st.none() | st.datetimes(timezones=st.just(UTC))


def as_csv(headings, table):
    return b"".join(csv_chunks(headings, table))


def as_xlsx(headings, table, **options):
    write_xlsx(file := io.BytesIO(), headings, table, **options)
    return file.getvalue()


@pytest.mark.parametrize("write", [as_csv, as_xlsx])
@quick
@given(table=st.lists(st.tuples(ids, numbers, moments), min_size=1, max_size=4))
@example(table=[(text, 0.1 + 0.2, None) for text in AWKWARD])
@example(table=[("a", 1.234, None), ("Total", -1.0, None)])
def test_outcomes_read_back_unchanged(write, table):
    numbered = [(f"a{n}", *row) for n, row in enumerate(table)]
    found = rows(write(["allocation", "subject", "outcome", "observed_at"], numbered))
    assert [(row.subject, row.value, row.observed_at) for row in found] == table


@pytest.mark.parametrize("write", [as_csv, as_xlsx])
@quick
@given(label=texts | st.text("'=a\t\r\n\x01\" ,", min_size=1, max_size=6))
def test_free_text_reads_back_unchanged(write, label):
    file = io.BytesIO(write(["key", "label"], [("a", label)]))
    assert read_arms(file).arms == [{"key": "a", "label": label}]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1"])
def test_text_cannot_become_a_formula_but_negative_numbers_stay_numbers(text):
    content = as_csv([text, "n"], [(text, -2.5)]).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(content))) == [[f"'{text}", "n"], [f"'{text}", "-2.5"]]
    sheet = openpyxl.load_workbook(io.BytesIO(as_xlsx(["t", "n"], [(text, -2.5)]))).active
    assert (sheet["A2"].data_type, sheet["B2"].value) == ("s", -2.5)


def test_a_bench_sheet_is_filled_in_and_read_again():
    table = [("007", None), ("=x", None)]
    content = as_xlsx(["subject", "outcome"], table, choices={"outcome": ["yes", "no"]})
    book = openpyxl.load_workbook(io.BytesIO(content))
    assert book.active.data_validations.dataValidation[0].formula1 == '"yes,no"'
    assert book.active["A3"].value == "=x"
    book.active["B2"] = "yes"
    book.active["A3"] = "8"
    book.save(file := io.BytesIO())
    found = rows(file.getvalue(), "binary")
    assert [(row.subject, row.value) for row in found] == [("007", 1), ("8", None)]


def test_json_lines_keep_values_as_they_are():
    row = ("=é\u2028", -1.5, None, {"a": [1]}, datetime(2027, 1, 31, tzinfo=UTC))
    (line,) = b"".join(jsonl_chunks("abcde", [row])).decode().splitlines()
    assert list(json.loads(line).values()) == [*row[:4], "2027-01-31T00:00:00+00:00"]


@pytest.mark.parametrize("write", [csv_chunks, jsonl_chunks])
def test_rows_are_streamed(write):
    endless = ((n,) for n in count())
    assert len(list(islice(write(["n"], endless), 3))) == 3
