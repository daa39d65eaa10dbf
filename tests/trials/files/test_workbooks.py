"""What is particular to xlsx, and the limits on size."""

import io
import struct

import pytest

from tests.trials.files.helpers import edited, refusal, rows, values, workbook
from trials.files.outcomes import Expected, OutcomeFile
from trials.files.problems import FileTooLarge

HEAD = ["arm", "outcome"]
SMALL = workbook(HEAD, ["a", 1])


def test_a_number_cell_is_never_ambiguous():
    assert values(workbook(HEAD, ["a", 1.234]), decimal=",") == [1.234]
    assert values(workbook(HEAD, ["a", True], ["a", False]), "binary") == [1, 0]


def test_rows_are_numbered_as_in_the_sheet():
    assert refusal(workbook([], [], [None, *HEAD], [], [None, "a", "x"])).problems[0].row == 5


@pytest.mark.parametrize(
    ("cell", "words"), [("#DIV/0!", "spreadsheet error"), ("=1+1", "no saved result")]
)
def test_a_formula_without_a_result_is_not_a_missing_outcome(cell, words):
    (problem,) = refusal(workbook(HEAD, ["a", cell])).problems
    assert (problem.row, problem.column) == (2, "outcome")
    assert words in problem.message


def test_a_formula_gives_its_saved_result():
    assert values(edited(SMALL, b"<v>1</v>", b"<f>1+1</f><v>2</v>")) == [2]


def test_a_merged_cell_is_not_a_missing_outcome():
    content = workbook(HEAD, ["a", 1], ["b"], change=lambda sheet: sheet.merge_cells("B2:B3"))
    assert 'row 3, column "outcome": the cell is merged' in str(refusal(content))


def test_an_id_too_long_for_a_number_cell_is_refused():
    assert "rounded" in str(refusal(workbook(["subject", "outcome"], [12345678901234567, 1])))


def test_several_sheets_need_a_choice_but_empty_and_hidden_ones_do_not():
    def add(state):
        def change(sheet):
            sheet.parent.create_sheet("Empty")
            other = sheet.parent.create_sheet("Day 2")
            other.append(HEAD)
            other.append(["b", 2])
            other.sheet_state = state

        return workbook(HEAD, ["a", 1], change=change)

    assert 'several sheets: "Sheet", "Day 2"' in str(refusal(add("visible")))
    assert values(add("visible"), sheet="day 2") == [2]
    assert 'no sheet "Day 3"' in str(refusal(add("visible"), sheet="Day 3"))
    assert values(add("hidden")) == [1]


@pytest.mark.parametrize(
    "content", [SMALL[:900], edited(SMALL, b"</row>", b"")], ids=["cut", "xml"]
)
def test_a_damaged_workbook_is_refused(content):
    assert "damaged" in str(refusal(content))


@pytest.mark.parametrize(
    ("old", "new"), [(b'ref="A1:B2"', b'ref="A1:XFD1048576"'), (b'r="B2"', b'r="XFD1048576"')]
)
def test_a_huge_range_with_few_cells_is_refused_before_loading(old, new):
    error = refusal(edited(SMALL, old, new))
    assert error.code == "file_too_large"
    assert "1,048,576 rows by 16,384 columns" in str(error)


def test_a_workbook_that_unpacks_past_the_limit_is_refused():
    content = bytearray(SMALL)
    struct.pack_into("<I", content, content.index(b"PK\x01\x02") + 24, 2**30 + 1)
    assert "more than 1 GB" in str(refusal(bytes(content)))


def test_a_file_past_200_megabytes_is_refused(tmp_path):
    with (tmp_path / "large.csv").open("w+b") as file, pytest.raises(FileTooLarge, match="200 MB"):
        file.truncate(200 * 2**20 + 1)
        OutcomeFile(file, Expected("binary"))


def test_too_many_rows_are_refused_before_any_is_read():
    with pytest.raises(FileTooLarge, match="5,000,000 rows"):
        OutcomeFile(io.BytesIO(b"arm,outcome\n" + b"a,1\n" * 5_001_000), Expected("binary"))


def test_an_endless_line_and_endless_arms_are_refused():
    with pytest.raises(FileTooLarge, match="256 KB"):
        rows("," * 600_000)
    with pytest.raises(FileTooLarge, match="10,000 arms"):
        rows("arm,outcome\n" + "".join(f"a{n},1\n" for n in range(10_001)))


def test_a_page_of_notes_beside_the_table_is_passed_over():
    def add_notes(sheet):
        sheet.parent.create_sheet("Read me", 0).append(["Measured on Tuesday"])

    assert values(workbook(HEAD, ["a", 1], change=add_notes)) == [1]


def test_a_row_of_formulas_without_results_is_not_an_empty_row():
    assert 'row 3, column "arm"' in str(refusal(workbook(HEAD, ["a", 1], ["=A2", "=B2"])))
