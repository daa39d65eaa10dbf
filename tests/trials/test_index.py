"""`nextarm index`."""

import json
import os
import re
import subprocess
import sys
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

DRUG = [
    {"key": "screen", "reward": -1, "next": {"animal": 0.3}},
    {"key": "animal", "reward": -4, "effort": 2, "next": {"clinic": 0.5}},
    {"key": "clinic", "reward": -20, "effort": 3, "next": {"launch": 0.6}},
    {"key": "launch", "reward": 300},
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("drug.json").write_text(json.dumps({"stages": DRUG}))


def text(line):
    call_command("index", *line.split(), stdout=(out := StringIO()))
    return out.getvalue()


def figures(line):
    return json.loads(text(f"{line} --json"))


def in_a_shell(line):
    command = [sys.executable, Path(__file__).parents[2] / "manage.py", "index", *line.split()]
    environment = os.environ | {"NEXTARM_HOME": "home"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_it_needs_no_database_and_takes_a_negative_mean():
    answer = json.loads(in_a_shell("--n 1 --mean -1e1 --discount 0.9 --json").stdout)
    assert answer["index"] == pytest.approx(-10 + 0.74658, abs=1e-4)
    assert not list(Path("home").glob("*"))


def test_the_examples_in_the_help_run():
    examples = re.findall(r"^  nextarm index (.*?)(?:  |$)", in_a_shell("--help").stdout, re.M)
    assert len(examples) == 6
    assert all(re.search(r"\d\.\d{3}", text(example)) for example in examples)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--wins 9 --losses 6 --discount 0.9", 0.6300),
        ("--alpha 10 --beta 7 --discount 0.9", 0.6300),
        ("--alpha 4 --beta 2 --successes 6 --failures 5 --discount 0.9", 0.6300),
        ("--wins 0", 0.8699),
        ("--wins 3 --discount 0", 0.8),
        ("--wins 0 --discount 0.9 --lower-is-better", 0.2971),
        ("--wins 6 --losses 9 --discount 0.9 --lower-is-better", 1 - 0.6300),
        ("--remaining 2", (1 / 2 + 1 / 2 * 2 / 3) / (1 + 1 / 2)),
        ("--remaining 2 --effort 4", 5 / 9 / 4),
        (f"--wins 0 --discount {0.9**0.5} --effort 2", 0.7029 * (1 - 0.9**0.5) / (1 - 0.9)),
        ("--n 10 --mean 5 --sd 2 --discount 0.9", 5 + 2 * 0.13132),
        ("--n 10 --mean 5 --sd 2 --discount 0.9 --lower-is-better", 5 - 2 * 0.13132),
        ("--n 20 --discount 0.9 --unknown-variance", 0.07444),
        ("--n 20 --discount 0.9 --dof 19", 0.07444),
        ("--n 3 --mean 7 --remaining 1", 7),
    ],
)
def test_one_index_is_printed_for_people_and_for_programs(line, expected):
    assert figures(line)["index"] == pytest.approx(expected, abs=6e-5)
    assert float(text(line).split()[1]) == pytest.approx(expected, abs=6e-5)


@pytest.mark.parametrize("goal", ["", "--lower-is-better"])
def test_the_bounds_enclose_the_index_which_is_the_mean_plus_the_bonus(goal):
    found = figures(f"--wins 2 --losses 5 --bounds {goal}")
    assert found["lower"] <= found["index"] <= found["upper"] < found["lower"] + 1e-6
    assert (found["mean"], found["discount"]) == (3 / 9, 0.99)
    assert found["index"] == pytest.approx(found["mean"] + found["bonus"])


def test_without_an_arm_it_prints_wins_across_and_losses_down():
    _, heading, *rows = (line.split() for line in text("--discount 0.9").splitlines())
    assert heading[-10:] == [row[0] for row in rows] == list("0123456789")
    assert (rows[0][1], rows[1][1], rows[1][10]) == ("0.7029", "0.5001", "0.8695")


def test_a_table_takes_a_size_a_prior_and_a_goal():
    table = figures("--table 2 --alpha 2 --beta 1 --discount 0.9 --lower-is-better")["table"]
    assert [len(row) for row in table] == [3, 3, 3]
    assert (table[0][0], table[1][2]) == pytest.approx((1 - 0.5001, 1 - 0.6010), abs=1e-4)


def test_each_stage_of_a_project_is_listed():
    stages = figures("--project drug.json --discount 0.95")["stages"]
    expected = {"screen": 7.610458, "animal": 16.318819, "clinic": 39.896196, "launch": 300}
    assert {stage["key"]: stage["index"] for stage in stages} == pytest.approx(expected)
    assert re.search(r"animal +16\.318819", text("--project drug.json --discount 0.95"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ("{}", 'needs "stages"'),
        ('{"stages": [{"key": "a", "next": {"b": 1}}]}', r'stages\[0\].next.b: .*no stage "b"'),
        ('{"stages": [{"key": "a", "rewrd": 1}]}', "rewrd"),
    ],
)
def test_a_faulty_project_file_is_refused_with_the_place(content, cause):
    Path("drug.json").write_text(content)
    with pytest.raises(CommandError, match=cause):
        text("--project drug.json")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--wins -1", "--wins.*at least 0"),
        ("--alpha 0", "--alpha.*above 0"),
        ("--n nan", "--n.*not a number"),
        ("--discount 1", "use --remaining"),
        ("--discount 0.99999 --wins 1", "0.9999"),
        ("--discount 0.9999 --wins 1 --effort 0.1", "power of --effort"),
        ("--discount 0.9 --remaining 4", "not allowed with"),
        ("--remaining 0", "remaining must"),
        ("--remaining 5 --bounds", "--bounds needs a discount"),
        ("--n 3 --wins 0", "--wins does not go with --n"),
        ("--table --remaining 4", "--remaining does not go with --table"),
        ("--table 1001", "0 to 1,000"),
        ("--project drug.json --effort 2", "--effort does not go with --project"),
        ("--project absent.json", "absent.json"),
        ("--sd 2", "needs --n"),
        ("--n 2 --unknown-variance", "infinite until --n is above 2"),
    ],
)
def test_bad_options_are_refused_with_the_way_out(line, cause):
    with pytest.raises(CommandError, match=cause):
        text(line)
