import io

import pytest

from trials.files.combinations import CombinationFile
from trials.files.outcomes import Expected
from trials.files.problems import FileError


def read(levels, *cells):
    text = "dose;yield\n" + "".join(f"{cell};1\n" for cell in cells)
    rows = CombinationFile(io.BytesIO(text.encode()), {"dose": levels}, Expected("numeric"), {})
    return [row.combination["dose"] for row in rows]


def test_a_level_that_is_a_number_is_read_as_spreadsheets_write_it():
    assert read([2.5, 20, 1000], "2,5", "20,0", "1.000") == ["2.5", "20", "1000"]


def test_a_level_that_is_text_is_not_taken_for_a_number():
    assert read(["007", 7, "none"], "007", "7.0", "None") == ["007", "7", "none"]


def test_a_number_that_could_be_either_of_two_levels_is_refused():
    with pytest.raises(FileError, match="could be 1 or 1000"):
        read([1, 1000], "1.000")
