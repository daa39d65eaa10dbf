import json
from itertools import product

import pytest
from django.core.management import CommandError, call_command

from tests.trials.api.test_combinations import FACTORS


@pytest.fixture
def simulate(tmp_path, capsys):
    def run(design, *flags):
        (tmp_path / "design.json").write_text(json.dumps(design))
        call_command("simulate", tmp_path / "design.json", "--runs", "3", *flags)
        return capsys.readouterr().out

    return run


@pytest.fixture
def grid(tmp_path):
    rows = [f"a{a},b{b},{a + 10 * b}" for a, b in product(range(6), range(5))]
    (tmp_path / "grid.csv").write_text("\n".join(["a,b,yield", *rows]))
    return str(tmp_path / "grid.csv")


def test_a_simulation_takes_levels_and_scores_from_a_file(simulate, grid):
    design = {"factors": {"a": [], "b": []}, "policy": {"name": "genetic", "repeats": False}}
    found = json.loads(simulate(design, "--data", grid, "--json"))
    total = sum(range(6)) * 5 + 10 * sum(range(5)) * 6
    assert (found["steps"], found["total_outcome"]["mean"]) == (30, total)
    assert found["regret"] == {"mean": 30 * 45 - total, "se": 0}
    assert found["best_arm_share"]["mean"] == pytest.approx(1 / 30)


def test_a_simulation_makes_up_a_landscape(simulate):
    design = {"schedule": {"slots": 8, "activities": list("ABC")}, "outcome": {"goal": "minimize"}}
    found = json.loads(simulate(design, "--means", "random", "--steps", "96", "--json"))
    first, *_, last = (each["mean"] for each in found["by_generation"])
    assert last < first - 1
    assert found["regret"]["mean"] > 0
    assert "True mean by generation" in simulate(
        {"factors": FACTORS, "outcome": {"type": "binary"}}
    )


def test_a_simulation_names_what_it_cannot_use(simulate, grid):
    with pytest.raises(CommandError, match="--noise"):
        simulate({"factors": FACTORS}, "--noise", "skewed")
    with pytest.raises(CommandError, match="no row for a a9"):
        simulate({"factors": {"a": ["a1", "a9"], "b": []}}, "--data", grid)
