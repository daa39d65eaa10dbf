import io

import pytest

from allocation.design import Design
from tests.trials.files.helpers import workbook
from trials.files.arms import read_arms
from trials.files.problems import FileError


def test_a_pasted_table_takes_the_shape_of_the_api():
    found = read_arms(
        "Key\tName\tSuccesses\tFailures\tPrior alpha\tPrior beta\tEffort\tCapacity\tOwner\n"
        "007\tOld favourite\t9\t6\t\t\t1,5\t40\tme\n"
        "new\t\t\t\t2\t2"
    )
    assert found.arms == [
        {
            "key": "007",
            "label": "Old favourite",
            "history": {"successes": 9, "failures": 6},
            "effort": 1.5,
            "capacity": 40,
        },
        {"key": "new", "prior": {"alpha": 2, "beta": 2}},
    ]
    assert (found.rows, found.ignored, found.columns["label"]) == ([2, 3], ["Owner"], "Name")


def test_a_history_may_be_a_mean_or_successes_out_of_a_count():
    found = read_arms("name,n,mean,sd,successes,known_value\na,4,-1.5,2,,\nb,10,,,3,\nc,,,,,0\n")
    assert found.arms == [
        {"key": "a", "history": {"count": 4, "mean": -1.5, "sd": 2}},
        {"key": "b", "history": {"successes": 3, "failures": 7}},
        {"key": "c", "known_value": 0},
    ]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Luigi\n\n Smith, Jones & Co \n007", ["Luigi", "Smith, Jones & Co", "007"]),
        ("Arm\nA\nB\n", ["A", "B"]),
        ("My arms\n\nname\nA\n", ["A"]),
        ("arm,\nA,\nB,\n", ["A", "B"]),
        ("Treatment\nControl", ["Treatment", "Control"]),
        ("Control\nTreatment\nSham", ["Control", "Treatment", "Sham"]),
        ("Luigi\nCost, Cutter\nSuccess", ["Luigi", "Cost, Cutter", "Success"]),
        ("arm\nTreatment\nA\nB", ["Treatment", "A", "B"]),
        ("a\nb\nProject, big\nc", ["a", "b", "Project, big", "c"]),
    ],
)
def test_a_list_of_names_needs_no_header(text, keys):
    assert read_arms(text).arms == [{"key": key} for key in keys]


def test_a_list_may_be_any_column_of_a_workbook():
    file = io.BytesIO(workbook([], [None, "a, b"], [None, 7]))
    assert read_arms(file).arms == [{"key": "a, b"}, {"key": "7"}]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Restaurant\nLuigi\nThai", "could be a heading or an arm"),
        ("a,9,6\nb,1,1", "no column was found for the key"),
        ("a\t9\nb\t1", "no column was found for the key"),
        ("a\nb\na", 'row 3: "a" is already in row 1'),
        ("arm,successes\na,3", 'row 2, column "successes": a history needs two'),
        ("arm,successes,count\na,3,2", "do not add up"),
        ("arm,successes,failures\na,1.5,2", "not a count"),
        ("arm,alpha\na,2", 'needs "beta"'),
        ("arm,effort\na,0", "above 0"),
        ("arm,effort\n,1", "no name"),
        ("\n".join(f"a{n}" for n in range(10_001)), "more than 10,000 arms"),
    ],
    ids=lambda value: value[:30],
)
def test_unclear_arms_are_refused(text, words):
    with pytest.raises(FileError) as caught:
        read_arms(text)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("binary", "arm,successes,failures,alpha,beta,capacity\na,9,6,,,40\nb,,,2,2,"),
        ("numeric", "arm,n,mean,sd,prior mean,prior sd,effort\na,4,-1,2,,,3\nb,,,,-5,2,"),
    ],
)
def test_a_design_accepts_the_arms_as_they_are(kind, text):
    arms = read_arms(text).arms
    design = Design.model_validate(
        {"outcome": {"type": kind}, "policy": {"name": "thompson"}, "arms": arms}
    )
    assert design.arms[1].prior.model_dump(exclude_none=True) == arms[1]["prior"]
