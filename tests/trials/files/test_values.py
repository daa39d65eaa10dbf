"""Numbers, answers, dates, statuses and names in cells."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.trials.files.helpers import refusal, rows, values
from trials.files.outcomes import Expected
from trials.files.problems import FileError
from trials.files.samples import read_samples


def outcomes(*cells, separator=";"):
    return f"arm{separator}outcome\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)


def dates(*cells):
    return "arm;outcome;date\n" + "".join(f"a;1;{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["0,125", "1234,567"], [0.125, 1234.567]),
        (["1,234,567", "1'234.5", "1\u202f234.5"], [1234567, 1234.5, 1234.5]),
        (["−3", "+4", "１２", "1.5E-3", ".5"], [-3, 4, 12, 0.0015, 0.5]),
        (["", "0", "NA", " "], [None, 0, None, None]),
    ],
)
def test_numbers_are_read_as_the_column_shows(cells, expected):
    assert values(outcomes(*cells)) == expected


@pytest.mark.parametrize(
    "cell", ["NaN", "inf", "1e999", "n.d.", "<5", "45%", "10²", "1_000", "1,2,3", "12 5", "yes"]
)
def test_what_is_no_finite_number_is_refused(cell):
    assert str(refusal(outcomes(cell))).startswith(f'row 2, column "outcome": "{cell}"')


def test_an_ambiguous_number_needs_the_decimal_mark():
    (problem,) = refusal(outcomes("1,234", "5", "2,500")).problems
    assert "could be 1.234 or 1234" in problem.message
    assert problem.option == "decimal"
    assert values(outcomes("1,234"), decimal=",") == [1.234]
    assert values(outcomes("1,234"), decimal=".") == [1234]


def test_a_point_is_decimal_by_default_only_where_commas_separate_cells():
    assert values(outcomes("1.234", separator=",")) == [1.234]
    assert refusal(outcomes("1.234")).problems[0].option == "decimal"
    assert refusal(outcomes("1,234", separator=",")).problems[0].option == "decimal"


def test_a_column_cannot_mix_decimal_marks():
    assert refusal(outcomes("1.5", "2,5")).problems[0].row == 3


def test_bounds_are_checked():
    expected = Expected("numeric", minimum=0, maximum=100)
    error = refusal(outcomes("-1", "0", "100", "101"), expected=expected)
    assert [problem.row for problem in error.problems] == [2, 5]


def test_binary_outcomes_take_the_usual_words():
    cells = ["Yes", "no", "TRUE", "false", "1", "0", "1.0", "0,00", ""]
    assert values(outcomes(*cells), "binary") == [1, 0] * 4 + [None]
    assert "not yes or no" in str(refusal(outcomes("100"), "binary"))


def test_staged_outcomes_are_stage_keys():
    expected = Expected("staged", stages=["animal"])
    assert values(outcomes("Animal ", "END", ""), expected=expected) == ["animal", "end", None]
    assert '"human" is no stage' in str(refusal(outcomes("human"), expected=expected))


def test_arms_match_known_keys_unless_that_is_ambiguous():
    expected = Expected("binary", ["Drug A", "CO", "Co", "14"])
    found = rows("arm,outcome\n drug  a ,1\nCO,1\nCo,1\n14.0,1\n", expected=expected)
    assert [row.arm for row in found] == ["Drug A", "CO", "Co", "14"]
    assert 'any of "CO", "Co"' in str(refusal("arm,outcome\nco,1\n", expected=expected))
    assert '"014" is no arm' in str(refusal("arm,outcome\n014,1\n", expected=expected))


def test_a_status_is_kept_and_must_agree_with_the_outcome():
    head = "allocation,outcome,status\n"
    found = rows(head + "a,,Pending\nb,1,void\nc,,\nd,0,\ne,1,pending\n")
    assert [row.status for row in found] == ["pending", "void", "missing"] + ["observed"] * 2
    assert len(refusal(head + "a,,observed\nb,1,missing\nc,1,viod\n").problems) == 3


def test_a_status_column_with_another_meaning_is_left_alone():
    assert values("arm,outcome,status\na,1,alive\n") == [1]


@pytest.mark.parametrize(
    "cell",
    [
        "2027-01-31T18:00:00Z",
        "2027-01-31 19:00+01:00",
        " 2027/1/31 18:00 UTC",
        "31.01.2027 18:00:00",
        "1/31/2027 6:00 PM",
        "31-Jan-27 18:00",
        "January 31st, 2027 18:00",
        "46418.75",
    ],
)
def test_a_plain_date_is_read_in_any_usual_form(cell):
    assert rows(dates(cell))[0].observed_at == datetime(2027, 1, 31, 18, tzinfo=UTC)


def test_a_later_row_or_the_option_settles_day_and_month():
    assert rows(dates("01/02/2027", "13/02/2027"))[0].observed_at.month == 2
    assert rows(dates("01/02/2027", "02/13/2027"))[0].observed_at.month == 1
    assert rows(dates("01/02/27"), date_order="dmy")[0].observed_at.month == 2
    for cell in ("01/02/2027", "27/01/13"):
        assert refusal(dates(cell)).problems[0].option == "date_order"


@pytest.mark.parametrize("cell", ["01/13/2027", "30/02/2027", "2027-02-30", "2027", "soon"])
def test_an_impossible_or_contrary_date_is_refused(cell):
    (problem,) = refusal(dates("13/01/2027", cell)).problems
    assert (problem.row, problem.column) == (3, "date")


def test_a_time_without_a_zone_is_in_the_given_one():
    (row,) = rows(dates("2027-01-31 20:00"), timezone=ZoneInfo("America/Chicago"))
    assert row.observed_at == datetime(2027, 2, 1, 2, tzinfo=UTC)


def test_samples_are_each_arms_observed_outcomes():
    text = "dish,y,status\nSoup,1,\nsoup ,2.5,\nSoup,,\nPie,0,\nPie,9,void\n"
    samples = read_samples(text, "dish", "y", kind="numeric")
    assert {arm: list(found) for arm, found in samples.items()} == {"Soup": [1, 2.5], "Pie": [0]}
    with pytest.raises(FileError, match='no outcome to draw for "b"'):
        read_samples("arm,outcome\na,1\nb,\n", kind="binary")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("a1309,;.\"'\n\r\t /-:e#\0\u200b", max_size=30))
def test_any_text_is_read_or_refused_by_row(body):
    try:
        found = rows("arm,outcome,date\n" + body)
    except FileError as error:
        assert all(problem.row for problem in error.problems)
    else:
        assert found and all(row.arm for row in found)
