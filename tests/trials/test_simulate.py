"""`nextarm simulate`."""

import json
import os
import subprocess
import sys
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

ROOT = Path(__file__).parents[2]
EVEN = {
    "policy": {"name": "fixed", "repeats": 1},
    "horizon": 100,
    "arms": [{"key": "a"}, {"key": "b"}],
}


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, design=EVEN):
        Path("design.json").write_text(design if isinstance(design, str) else json.dumps(design))
        call_command("simulate", "design.json", *line.split(), stdout=(out := StringIO()))
        return json.loads(out.getvalue()) if "--json" in line else out.getvalue()

    return run


def test_it_needs_no_database_and_takes_negative_means(tmp_path):
    path = tmp_path / "design.json"
    path.write_text(json.dumps(EVEN | {"slug": "even", "outcome": {"type": "numeric"}}))
    flags = "--means -1,2 --sd 0 --steps 10 --batch 2 --delay 1 --runs 5 --seed 3 --json"
    done = subprocess.run(
        [sys.executable, ROOT / "manage.py", "simulate", path, *flags.split()],
        env=os.environ | {"NEXTARM_HOME": str(tmp_path / "home")},
        capture_output=True,
        check=True,
    )
    found = json.loads(done.stdout)
    assert found["regret"] == {"mean": 15, "se": 0}
    assert found["total_outcome"] == {"mean": 5, "se": 0}
    assert found["best_arm_share"] == {"mean": 0.5, "se": 0}
    assert done.stderr == b"" and not list(tmp_path.rglob("*.sqlite3"))


def test_flags_override_a_scenario_file(simulate):
    scenario = {"mean_range": [0, 1], "runs": 7, "drift": {"rate": 0.5, "mean": [0, 1]}}
    Path("world.json").write_text(json.dumps(scenario))
    found = simulate("--scenario world.json --means 0.3,0.5 --drift-rate 0 --json")
    assert found["regret"]["mean"] == pytest.approx(10)
    assert (found["scenario"]["runs"], found["scenario"]["steps"]) == (7, 100)


@pytest.mark.parametrize("arms", [{}, {"arms": [{"key": "placeholder"}]}])
def test_a_data_file_supplies_the_arms(simulate, arms):
    Path("yields.csv").write_text("ligand,yield\nx,10\ny,30\ny,50\nx,\n")
    design = {"outcome": {"type": "numeric"}, "policy": {"name": "fixed", "repeats": 1}} | arms
    flags = "--data yields.csv --arm-column ligand --outcome-column yield --steps 10 --json"
    found = simulate(flags, design)
    assert [(arm["key"], arm["true_mean"]) for arm in found["arms"]] == [("x", 10), ("y", 40)]
    assert found["regret"]["mean"] == 150


def test_several_designs_go_by_their_files_and_into_a_report(simulate):
    Path("rival.json").write_text(json.dumps(EVEN | {"policy": {"name": "thompson"}}))
    found = simulate("rival.json --means 0.1,0.9 --runs 20 --json --report out.html")
    assert [design["name"] for design in found["designs"]] == ["design", "rival"]
    assert found["designs"][1]["difference"]["regret"]["mean"] < -30
    assert "“rival” did best" in Path("out.html").read_text(encoding="utf-8")


def test_names_stay_text_in_the_terminal(simulate):
    design = EVEN | {"name": "\x1b[2Jwipe", "arms": [{"key": "[/bold]"}, {"key": ":smile:"}]}
    text = simulate("--means 0.3,0.5 --runs 3", design)
    assert "[/bold]" in text and ":smile:" in text and "\x1b" not in text


@pytest.mark.parametrize(
    ("line", "design", "words"),
    [
        ("", EVEN, "means: Give"),
        ("--means 0.3", EVEN, "means: Give one for each"),
        ("--means 0.3,nan", EVEN, "means[1]"),
        ("--means a,b", EVEN, "--means"),
        ("--means random --runs 0", EVEN, "runs:"),
        ("--means random --drift-rate 0.1", EVEN, "drift.mean:"),
        ("--mean-range 0.5,0.1", EVEN, "mean_range: Give the lower end first"),
        ("--means random --runs 9000000000", EVEN, "900,000,000,000 allocations"),
        ("--means random", EVEN | {"policy": {"name": "ucb", "m": 1}}, "design.json: policy.m:"),
        ("--means random", "{", "design.json is not valid JSON"),
        ("--means random", "[]", "one JSON object"),
        ("absent.json --means random", EVEN, "absent.json: No such file"),
        ("--data absent.csv", EVEN, "absent.csv: No such file"),
        ("--means random --arm-column a", EVEN, "--arm-column needs --data"),
        ("--means random --report absent/out.html", EVEN, "--report"),
    ],
)
def test_a_mistake_is_named(simulate, line, design, words):
    with pytest.raises(CommandError) as refusal:
        simulate(line, design)
    assert words in str(refusal.value)
