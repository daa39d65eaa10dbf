import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from allocation.simulation import Scenario, ScenarioError, Simulation, simulate
from allocation.simulation.statistics import Moments, Quantiles
from tests.allocation.engines import CLASSIC, NUMERIC, make_design
from tests.allocation.simulation.worlds import PROJECT, projects, result


def test_a_seed_gives_one_result_on_any_number_of_threads():
    designs = [make_design({"name": name}, horizon=50) for name in ("thompson", "gittins")]
    scenario = Scenario(means="random", runs=777, delay=2, lost=0.1)
    one, two, five = (simulate(designs, scenario, threads=threads) for threads in (1, 2, 5))
    assert one == two == five
    assert simulate(designs, scenario.model_copy(update={"seed": 1})).designs != one.designs


def test_a_result_can_be_stored_as_json():
    found = simulate(make_design(), Scenario(means="random", steps=9, runs=1))
    assert Simulation.model_validate_json(found.model_dump_json()) == found
    assert found.designs[0].regret.se is None


def test_progress_rises_to_one():
    shares = []
    simulate(make_design(horizon=7), Scenario(means="random", steps=9), progress=shares.append)
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)


@pytest.mark.parametrize("stop", [KeyboardInterrupt, RuntimeError])
def test_raising_in_the_callback_stops_in_the_middle_of_a_run(stop):
    def cancel(share):
        if share > 0:
            raise stop(share)

    before = threading.active_count()
    with pytest.raises(stop) as stopped:
        simulate(make_design(), Scenario(means="random", steps=10**8, runs=100), progress=cancel)
    assert stopped.value.args[0] < 0.01
    assert threading.active_count() == before


def test_memory_does_not_grow_with_the_runs():
    def peak(runs):
        tracemalloc.start()
        result(make_design(), means="random", steps=5, runs=runs)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    result(make_design(), means="random", steps=5, runs=1)
    assert peak(80_000) < peak(20_000) + 60_000 * 8 / 2


def test_designs_with_one_name_are_told_apart():
    designs = [make_design(), make_design(CLASSIC["ucb"]), make_design()]
    found = simulate(designs, Scenario(means="random", steps=3, runs=2))
    assert [each.name for each in found.designs] == [
        "epsilon_greedy (1)",
        "ucb",
        "epsilon_greedy (3)",
    ]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.floats(0, 1e6, allow_subnormal=False), min_size=1), min_size=2))
def test_merged_summaries_agree_with_numpy(chunks):
    first, *others = map(np.array, chunks)
    moments, quantiles, values = Moments(first[:, None]), Quantiles(first), np.concatenate(chunks)
    for chunk in others:
        moments.merge(Moments(chunk[:, None]))
        quantiles.merge(Quantiles(chunk))
    assert moments.mean[0] == pytest.approx(values.mean())
    assert moments.se()[0] == pytest.approx(values.std(ddof=1) / len(values) ** 0.5, abs=1e-8)
    for share in (0.05, 0.5, 0.99):
        expected = np.quantile(values, share, method="inverted_cdf")
        assert quantiles.at(share) == pytest.approx(expected, rel=1e-3)


LOOP = [{"key": "again", "reward": 1, "next": {"again": 0.5}}]
BOUNDED = NUMERIC | {"min": 0}


@pytest.mark.parametrize(
    ("designs", "scenario", "data", "field"),
    [
        (make_design(), {}, None, "means"),
        (make_design(), {"means": [0.1, 0.2]}, None, "means"),
        (make_design(), {"means": [0.1, 0.2, 30]}, None, "means"),
        (make_design(), {"mean_range": [0, 2]}, None, "mean_range"),
        (make_design(), {"means": "random", "sd": 1}, None, "sd"),
        (make_design(), {"means": "random", "steps": None}, None, "steps"),
        (make_design(horizon=10**9), {"means": "random", "steps": None}, None, "steps"),
        (make_design(outcome=NUMERIC), {"means": "random", "sd": [1, 2]}, None, "sd"),
        (make_design(outcome=BOUNDED), {"means": "random", "noise": "skewed"}, None, "noise"),
        (make_design(arms=1), {"means": "random"}, {"arm0": [1]}, "means"),
        (make_design(arms=2), {}, {"arm0": [1]}, "data"),
        (make_design(arms=1), {}, {"arm0": [0, 0.5, 1]}, "data"),
        (make_design(arms=1, outcome=NUMERIC), {}, {"arm0": [1, np.nan]}, "data"),
        (make_design(arms=[{"retired": True}]), {"means": "random"}, None, "arms"),
        ([make_design(), make_design(arms=4)], {"means": "random"}, None, "arms"),
        ([make_design(), make_design(outcome=NUMERIC)], {"means": "random"}, None, "outcome.type"),
        ([], {"means": "random"}, None, "designs"),
    ],
)
def test_a_scenario_that_does_not_fit_is_refused_by_field(designs, scenario, data, field):
    with pytest.raises(ScenarioError) as refusal:
        simulate(designs, Scenario(**{"steps": 5} | scenario), data=data)
    assert refusal.value.field == field


def test_a_simulation_too_large_to_finish_is_refused_with_its_size():
    with pytest.raises(ScenarioError, match="1,000,000,000,000 allocations"):
        result(make_design(), means="random", steps=10**6, runs=10**6)


def test_projects_take_no_means_and_need_steps_if_they_can_loop():
    with pytest.raises(ScenarioError, match=r"^means"):
        result(projects([{"stages": PROJECT}]), means="random")
    with pytest.raises(ScenarioError, match=r"^steps"):
        result(projects([{"stages": LOOP}]))
