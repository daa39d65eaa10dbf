import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.harness.api import refusal
from trials.background import tasks
from trials.services.silence import overdue_trials


def sweep():
    tasks.catch_up(lambda task, *arguments: task.run(*arguments))


def counts(api, trial):
    arm = api.arms(trial)["a"]
    return arm["pending"], arm["observed"], arm["missing"], arm["mean"]


def test_quick_successes_wait_for_the_slow_failures(api, let_hours_pass):
    trial = api.create_trial(arms="a", silence={"window": 3600, "means": 0})
    visitors = api.allocate_batch(trial, count=4)
    api.report(trial, visitors[0], 1)
    sweep()
    assert counts(api, trial) == (4, 0, 0, None)
    let_hours_pass(2)
    api.allocate(trial)
    sweep()
    assert counts(api, trial) == (1, 4, 0, 0.25)


def test_a_held_outcome_is_once_only_too(api):
    trial = api.create_trial(arms="a", silence={"window": 3600, "means": 0})
    api.allocate(trial, "s")
    posts = [{"subject": "s", "value": value} for value in (1, 1, 0)]
    statuses = [api.post(f"trials/{trial}/outcomes", json=body).status_code for body in posts]
    assert statuses == [201, 200, 409]


def test_a_correction_inside_the_window_waits_too(api, let_hours_pass):
    trial = api.create_trial(arms="a", silence={"window": 3600, "means": 0})
    api.correct(trial, api.allocate(trial), value=1)
    assert counts(api, trial) == (1, 0, 0, None)
    let_hours_pass(2)
    sweep()
    assert counts(api, trial) == (0, 1, 0, 1)


@pytest.mark.parametrize("worker_came_first", [True, False])
def test_where_silence_is_a_value_a_late_outcome_is_kept_but_not_counted(
    api, let_hours_pass, worker_came_first
):
    trial = api.create_trial(arms="a", silence={"window": 3600, "means": 0})
    visitor = api.allocate(trial)
    let_hours_pass(2)
    if worker_came_first:
        sweep()
    api.report(trial, visitor, 1)
    assert counts(api, trial) == (0, 1, 0, 0)
    log = api.listed(f"trials/{trial}/outcomes")
    assert [(row["kind"], row["reported"]) for row in log] == [("expiry", None), ("late", 1)]
    api.correct(trial, visitor, value=1)
    assert counts(api, trial) == (0, 1, 0, 1)


def test_where_silence_is_missing_outcomes_count_at_once_and_late_ones_too(api, let_hours_pass):
    trial = api.create_trial(arms="a", silence={"window": 3600, "means": "missing"})
    prompt, slow = api.allocate_batch(trial, count=2)
    api.report(trial, prompt, 1)
    assert counts(api, trial) == (1, 1, 0, 1)
    let_hours_pass(2)
    sweep()
    assert counts(api, trial) == (0, 1, 1, 1)
    api.report(trial, slow, 0)
    assert counts(api, trial) == (0, 2, 0, 0.5)


def test_a_window_that_is_part_of_the_measure_is_fixed_once_an_outcome_counts(api, let_hours_pass):
    trial = api.create_trial(silence={"window": 60, "means": 0})
    api.allocate(trial)
    api.amend(trial, silence={"window": 3600, "means": 0})
    let_hours_pass(2)
    sweep()
    longer = {"version": 2, "silence": {"window": 86400, "means": 0}}
    response = api.patch(f"trials/{trial}", json=longer)
    assert refusal(response) == (409, "changes_meaning", "silence.window")
    assert api.amend(trial, horizon=9)["version"] == 3


def test_overdue_trials_are_found_in_one_query(api, let_hours_pass):
    api.create_trial("empty", silence={"window": 60})
    for slug, window in (("due", 3600), ("open", 86400)):
        api.allocate(api.create_trial(slug, silence={"window": window}))
    let_hours_pass(2)
    with CaptureQueriesContext(connection) as queries:
        assert overdue_trials() == ["due"]
    assert len(queries) == 1
