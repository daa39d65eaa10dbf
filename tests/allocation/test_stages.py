"""Staged projects in the design and the state, whichever of them gets funded."""

import pytest

from allocation.design import ArmDesign, Design, OutcomeDesign
from allocation.engine import Closed, Engine
from allocation.policies.fixed import Fixed
from tests.allocation.engines import allocate, dumps, load

STAGES = [
    {"key": "screen", "reward": -1, "next": {"screen": 0.1, "animal": 0.3}},
    {"key": "animal", "reward": -4, "effort": 2, "next": {"screen": 0.7, "launch": 0.3}},
    {"key": "launch", "reward": 300, "effort": 5},
]


def design(stages=STAGES, budget=None):
    # A fixed ratio funds whatever is open, which shows the rules that hold before any index.
    return Design.model_construct(
        outcome=OutcomeDesign(type="staged"),
        policy=Fixed(name="fixed"),
        budget=budget,
        arms=[ArmDesign.model_validate({"key": key, "stages": stages}) for key in "ab"],
    )


def projects(**fields):
    return Engine(design(**fields), bytes(32))


def move(engine, *keys):
    for key in keys:
        engine.observe(allocate(engine, eligible=[0]), [engine.design.read_value(0, key)])


def stages(engine):
    return [view.stage for view in engine.describe()]


def test_a_project_survives_json_and_names_its_outcomes():
    staged = design()
    arm = staged.arms[0]
    assert ArmDesign.model_validate(arm.model_dump(mode="json", exclude_none=True)) == arm
    assert [staged.read_value(0, key) for key in ("screen", "launch", "end")] == [0, 2, -1]
    assert [staged.show_value(0, value) for value in (0.0, 2.0, -1.0)] == [
        "screen",
        "launch",
        "end",
    ]
    for value in ("clinic", 1, ["end"]):
        with pytest.raises(ValueError, match="key of a stage"):
            staged.read_value(0, value)


def test_outcomes_move_a_project_on_and_each_stage_costs_its_effort():
    engine = projects()
    move(engine, "screen", "animal", "launch")
    assert (stages(engine), engine.spent) == (["launch", "screen"], 4)
    copy = load(projects(), dumps(engine))
    move(copy, "end")
    assert (stages(copy), copy.spent) == (["end", "screen"], 9)
    assert copy.shares().tolist() == [0, 1]


def test_a_project_has_one_pending_allocation_at_most():
    engine = projects()
    assert sorted(allocate(engine, 2)) == [0, 1]
    for ask in (engine.decide, lambda: engine.enrol([0])):
        with pytest.raises(Closed, match="awaits an outcome"):
            ask()
    engine.close(1, "missing")
    assert allocate(engine) == [1]


def test_a_stage_that_the_budget_cannot_cover_is_not_started():
    engine = projects(budget=7)
    move(engine, "animal", "launch")
    assert engine.shares().tolist() == [0, 1]


@pytest.mark.parametrize("path", [[2], [1, -1], [-1, 0]])
def test_an_impossible_move_is_refused(path):
    with pytest.raises(ValueError, match=r"leads only to|has ended"):
        projects().check([0] * len(path), path)


def test_a_corrected_move_revives_a_project():
    engine = projects()
    move(engine, "screen", "end")
    engine.reopen(0, "observed", -1)
    engine.observe([0], [1], corrected=True)
    engine.relearn([0, 0], [0, 1])
    assert stages(engine) == ["animal", "screen"]


def test_an_amendment_cannot_move_a_project():
    engine = projects()
    move(engine, "animal")
    with pytest.raises(ValueError, match="present stage"):
        engine.amend(design([STAGES[0], STAGES[2], STAGES[1]]))
    engine.amend(design([*STAGES, {"key": "sequel"}]))
    assert stages(engine) == ["animal", "screen"]
