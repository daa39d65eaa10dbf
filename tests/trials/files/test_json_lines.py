from tests.trials.files.helpers import refusal, rows


def test_each_line_is_a_row_and_its_values_are_taken_as_they_are():
    read = rows('{"subject": "\'=x ", "outcome": 1.234}\n\n{"outcome": null, "subject": "007"}\n')
    assert [(row.row, row.subject, row.value) for row in read] == [
        (1, "'=x ", 1.234),
        (3, "007", None),
    ]


def test_a_broken_line_or_a_new_key_is_refused_by_its_line():
    for line in ('{"arm": ', "[1]", '{"arm": "a", "Outcome": 1}', '{"arm": "a", "outcome": NaN}'):
        assert refusal('{"arm": "a", "outcome": 1}\n' + line).problems[0].row == 2
