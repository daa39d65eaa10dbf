"""However a table is saved, it gives the same rows or says what is wrong."""

import io
from datetime import UTC, date, datetime

import pytest

from tests.trials.files.helpers import opened, refusal, rows, values, workbook
from trials.files.outcomes import Expected, OutcomeFile

CLEAN = "subject,arm,outcome,date\n007,Café,12.5,2027-01-15\n8,B,,2027-02-01\n9,B,-3,\n"
ROWS = [
    (None, "007", "Café", 12.5, "observed", datetime(2027, 1, 15, tzinfo=UTC)),
    (None, "8", "B", None, "missing", datetime(2027, 2, 1, tzinfo=UTC)),
    (None, "9", "B", -3.0, "observed", None),
]
FORMS = {
    "clean": CLEAN,
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace("12.5", "12,5"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Results, plate 4\nOutcome,yield\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n \n"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces around quotes": CLEAN.replace("Café", ' "Café" ').replace(",date", ',"date" '),
    "case": CLEAN.upper(),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "separator after each row": CLEAN.replace("\n", ",\n").replace("date,", "date"),
    "fence": f"```csv\n{CLEAN}```\n",
    "day first": CLEAN.replace("2027-01-15", "15/01/2027").replace("2027-02-01", "01/02/2027"),
    "workbook": workbook(
        [],
        [None, "Plate 4"],
        [None, "Outcome (%)", "Arm", "Subject ID", "Date"],
        [None, 12.5, "Café", "007", date(2027, 1, 15)],
        [None, None, "B", 8, date(2027, 2, 1)],
        [None, -3, "B", 9],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_resaved_file_gives_the_same_rows_and_digest(form):
    file, clean = opened(FORMS[form], expected=Expected("numeric", ["Café", "B"])), opened(CLEAN)
    assert [row[1:] for row in file] == [(*row, None) for row in ROWS]  # None: no combination
    list(clean)
    assert file.digest == clean.digest


def test_any_change_of_meaning_changes_the_digest():
    changes = [("", ""), ("007", "7"), (",,", ",0,"), ("9,B", "9,C"), ("01-15", "01-16")]
    files = [opened(CLEAN.replace(*change)) for change in changes]
    assert len({(list(file), file.digest)[1] for file in files}) == len(changes)


def test_the_match_is_reported_before_any_row_is_read():
    file = opened("Plate 4\n,Patient ID,Ligand_name,Yield (%),note\n1,p,a,oops,x\n")
    assert file.columns == {"subject": "Patient ID", "arm": "Ligand_name", "outcome": "Yield (%)"}
    assert file.header_row == 2


def test_the_caller_can_name_columns_and_leave_one_out():
    columns = {"arm": "dish", "outcome": "TASTE", "date": ""}
    (row,) = rows("Dish,outcome,taste,date\na,1,2,soon\n", columns=columns)
    assert (row.arm, row.value, row.observed_at) == ("a", 2, None)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("arm,outcome\n", "row 1: the header has no rows"),
        ("arm;weight\na;1\n", 'for the outcome. The headings are "arm", "weight"'),
        ("arm,outcome,Outcome\na,1,2\n", 'columns 2 ("outcome") and 3 ("Outcome")'),
        ("arm,yield,score\na,1,2\n", "could each be the outcome"),
        ("arm,outcome\na,1\nb\n", "row 3: this row has 1 cell and the header has 2"),
        ("arm,outcome\na,12,5\n", "row 2: this row has 3 cells"),
        ("arm,outcome,note\na,12,5,\n", "row 2: this row has 4 cells"),
        ('arm,outcome,note\na,1,"open\nb,2,x\n', "row 2: a quote"),
        ('arm,outcome,note\na,1,"open\nb,2,"x"\n', "row 2: a quote"),
        ('"arm,outcome\na,1\n', "row 1: a quote"),
        ("arm,outcome\na,1\nb,2\nTotal,3\n", 'row 4: "Total" looks like a summary'),
        ("arm,outcome\n,1\n", 'row 2, column "arm": the cell is empty'),
        ("arm,outcome\nBeta.,1\nBeta,1\n", "only by a full stop"),
        ("arm,outcome\n#REF!,1\n", 'row 2, column "arm": "#REF!" is a spreadsheet error'),
        ("subject,outcome\n1.23457E+15,1\n", "a long id that a spreadsheet has rounded"),
        ("arm,outcome\na,\x1b[2J\n", '"\\u001b[2J" is not a number'),
        ("arm,outcome\na,1\n".encode("utf-16"), "row 1: the file is not UTF-8"),
        ("arm,outcome\na,1\n".encode("utf-16-le"), "row 1: the file is not UTF-8"),
        ("arm,outcome\nCafé,1\n".encode("cp1252"), "row 2: the file is not UTF-8"),
        (b"arm,outcome\n" + b"a,1\n" * 9000 + b"\xe9,1\n", "row 9002: the file is not UTF-8"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_broken_file_is_refused_with_the_cause(content, words):
    assert words in str(refusal(content))


def test_a_column_that_is_not_there_comes_with_the_headings_to_choose_from():
    error = refusal("arm,yield\na,1\n", columns={"outcome": "yeild"})
    assert (error.code, error.headings) == ("columns_unclear", ("arm", "yield"))


def test_bad_cells_are_listed_by_the_rows_that_a_spreadsheet_shows():
    error = refusal('Title\n\narm,yield,note\na,n.d.,"two\nlines"\n\na,1,\n#N/A,x,\n')
    places = [(problem.row, problem.column) for problem in error.problems]
    assert places == [(4, "yield"), (7, "arm"), (7, "yield")]


def test_reading_stops_after_a_hundred_problems():
    error = refusal("arm,outcome\n" + "a,x\n" * 5000)
    assert len(error.problems) == 100
    assert str(error).endswith("and at least 90 more.")


def test_the_callers_problems_join_the_list():
    file = opened("subject,outcome\nnobody,1\n")
    with pytest.raises(ValueError, match='row 2, column "subject": unknown'):
        for row in file:
            file.reject(row.row, "subject", "unknown")


def test_an_arm_that_is_called_total_is_data():
    assert values("arm,outcome\nTotal,3\n", expected=Expected("numeric", ["Total"])) == [3]


def test_progress_rises_to_the_end_and_the_file_stays_open():
    file, seen = io.BytesIO(b"arm,outcome\n" + b"a,1\n" * 25_000), []
    list(OutcomeFile(file, Expected("binary"), progress=lambda *step: seen.append(step)))
    assert [count for count, _ in seen] == [10_000, 20_000, 25_000]
    assert [share for _, share in seen] == pytest.approx([0.4, 0.8, 1], abs=0.001)
    assert not file.closed
