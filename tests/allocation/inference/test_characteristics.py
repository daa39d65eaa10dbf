import json
from io import StringIO

import pytest
from django.core.management import call_command
from pydantic import ValidationError
from scipy import stats

from allocation.engine import Engine
from allocation.inference.answers import analyse
from allocation.inference.stopping import without
from allocation.simulation import Scenario, ScenarioError, Simulation, simulate, trace
from tests.allocation.inference.trials import design

CONTROLLED = [{"key": "a", "control": True}, "b"]


def examined(made, **scenario):
    return simulate(made, Scenario(inference=True, **scenario), threads=1).inference


@pytest.mark.parametrize("policy", ["gittins", "forward_gittins", "thompson", "epsilon_greedy"])
def test_sequences_cover_under_adaptive_policies_where_naive_intervals_do_not(policy):
    made = design(CONTROLLED, policy, horizon=72)
    adaptive, even = examined(made, means=[0.3, 0.5], runs=400, batch=3)
    for found in (adaptive.arms[0].mean, adaptive.arms[1].mean, adaptive.arms[1].difference):
        assert found.coverage.mean >= 0.95
    assert adaptive.arms[0].mean.naive_coverage.mean < 0.92
    assert adaptive.arms[0].mean.width_ratio < 1.8
    assert adaptive.type_i_error.mean <= 0.05
    assert adaptive.arms[0].bias.mean < -0.02
    assert abs(even.arms[0].bias.mean) < 3 * even.arms[0].bias.se


def test_an_even_trial_judged_once_has_the_size_and_power_of_a_z_test():
    arms = [{"key": key, "prior": {"mean": 0, "sd": 1000}} for key in "ab"]
    rules = {"best": {"probability": 0.975}, "after": 64}
    made = design(arms, outcome={"type": "numeric", "sd": 1}, horizon=64, stopping=rules)
    even = examined(made, means=[0, 0.5], runs=2000)[-1]
    assert even.type_i_error.mean == pytest.approx(0.05, abs=0.015)
    assert even.power.mean == pytest.approx(stats.norm.sf(1.96 - 2), abs=0.035)
    assert even.arms[0].mean.naive_coverage.mean == pytest.approx(0.95, abs=0.015)


def test_a_calibrated_cut_off_has_the_wanted_error_in_other_runs():
    rules = {"best": {"probability": 0.95}, "act": True, "every": 20}
    made = design(policy="epsilon_greedy", horizon=100, stopping=rules)
    assert examined(made, means=[0.3, 0.7], runs=300)[0].type_i_error.mean > 0.1
    for found in examined(made, means=[0.3, 0.7], runs=1000, calibrate=0.05):
        assert found.type_i_error.mean == pytest.approx(0.05, abs=0.025)
        assert found.cut_off > 0.95
        assert found.sample_size.mean < found.sample_size_if_alike.mean < 100


def test_rules_shorten_a_plain_simulation_only_if_they_act():
    rules, scenario = {"best": {}}, Scenario(means=[0.1, 0.9], runs=20)
    made = [design(policy="fixed", horizon=200, stopping=rules | {"act": a}) for a in (False, True)]
    advising, acting = simulate(made, scenario).designs
    assert acting.allocations.mean < 60 < advising.allocations.mean == 200


@pytest.mark.parametrize("policy", ["fixed", "thompson"])
def test_a_simulated_trial_drops_and_stops_where_an_engine_that_is_advised_does(policy):
    rules = {"best": {"probability": 0.999}, "drop": {"probability": 0.02}, "act": True}
    made = design("abcd", policy, horizon=600, block_size=4, min_probability=0.1, stopping=rules)
    seed, allocations = trace(made, Scenario(means=[0.1, 0.2, 0.5, 0.8]))
    engine, stops = Engine(made, seed), []
    for each in allocations:
        assert engine.decide().arms == [each.arm]
        engine.enrol([each.arm])
        engine.observe([each.arm], [each.value])
        advice = analyse(engine).stopping if each.sequence % 10 == 0 else None
        if advice and advice.advice == "drop":
            engine.amend(without(engine.design, ["abcd".index(key) for key in advice.arms]))
        stops += [each.sequence] * bool(advice and advice.advice == "best")
    assert stops == [len(allocations)]
    assert any(arm.retired for arm in engine.design.arms)


@pytest.mark.parametrize(
    ("outcome", "scenario"),
    [
        ({}, {"means": "random"}),
        ({}, {"means": [0.2, 0.8], "lost": 1}),
        ({}, {"means": [0.2, 0.8], "drift": {"rate": 0.1, "mean": [-0.1, 0.1]}}),
        ({"type": "numeric", "goal": "minimize"}, {"means": "random", "delay": 5}),
        ({"type": "numeric", "min": 0, "sd": 1}, {"means": "random", "batch": 7}),
    ],
)
def test_any_world_gives_figures_that_can_be_stored(outcome, scenario):
    made = design(CONTROLLED, outcome=outcome, horizon=30)
    found = simulate(made, Scenario(inference=True, runs=50, **scenario))
    assert Simulation.model_validate_json(found.model_dump_json()) == found
    assert found.inference[-1].type_i_error.mean < 0.2


def test_what_cannot_be_calibrated_is_refused():
    with pytest.raises(ValidationError, match="200 or more"):
        Scenario(calibrate=0.05, runs=100)
    sure = [{"key": "a", "prior": {"alpha": 1e6, "beta": 1}}, {"key": "b", "known_value": 0.1}]
    with pytest.raises(ScenarioError, match="all but certain"):
        examined(design(sure, horizon=10), means=[0.5], runs=200, calibrate=0.05)


def test_the_command_prints_and_reports_them(tmp_path):
    path, report = tmp_path / "d.json", tmp_path / "r.html"
    path.write_text(design(["<b>", "c"], horizon=20).model_dump_json(exclude_none=True))

    def printed(*flags):
        call_command(
            "simulate", path, "--means=0.2,0.8", "--runs=200", *flags, stdout=(out := StringIO())
        )
        return out.getvalue()

    assert json.loads(printed("--json"))["inference"] is None
    assert json.loads(printed("--json", "--calibrate=0.05"))["inference"][0]["cut_off"] > 0.5
    assert "even randomisation" in printed("--inference", f"--report={report}")
    assert "Type I error" in report.read_text()
    assert "&lt;b&gt;</td>" in report.read_text()
