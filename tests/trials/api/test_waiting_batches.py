"""Large batches of reports, which are judged before they wait for their turn."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.trials.transfer.helpers import closing_connection
from trials.models import Trial
from trials.record import holding
from trials.services import outcomes as reporting

SUBJECTS = [str(n) for n in range(120)]
SUCCESSES = [{"subject": subject, "value": 1} for subject in SUBJECTS]


@pytest.fixture
def made(api):
    return api.allocate_batch(api.create_trial(), subjects=SUBJECTS)


@pytest.fixture
def start():
    with ThreadPoolExecutor(24) as pool:
        yield lambda work: pool.submit(closing_connection, work)


@pytest.fixture
def sharing_a_commit(api, start, monkeypatch):
    """The batch looks, `meanwhile` commits, and then the batch and `other` run in one group."""

    def run(outcomes, meanwhile, other):
        has_looked, may_go_on = threading.Event(), threading.Event()

        def look_and_pause(*arguments):
            monkeypatch.undo()
            found = reporting.foresee(*arguments)
            has_looked.set()
            may_go_on.wait(60)
            return found

        monkeypatch.setattr(reporting, "foresee", look_and_pause)
        batch = start(lambda: api.post("trials/t/outcomes/batch", json={"outcomes": outcomes}))
        assert has_looked.wait(60)
        meanwhile()
        with holding.holding(Trial.objects.get().pk):
            may_go_on.set()
            time.sleep(0.2)
            answer = start(other)
            time.sleep(0.2)
        return batch.result(), answer.result()

    return run


def test_what_a_refused_batch_saw_is_not_shown_to_others(api, made, sharing_a_commit):
    batch, (corrected,) = sharing_a_commit(
        [*SUCCESSES, {"subject": "nobody", "value": 1}],
        lambda: api.call("POST", "trials/t/erasures", subject="7"),
        lambda: api.correct("t", made[7], value=1),
    )
    assert (batch.status_code, corrected["subject"], corrected["value"]) == (404, None, 1)


@pytest.mark.parametrize("reports", [SUCCESSES[7:8], SUCCESSES], ids=["one", "many"])
def test_a_report_beside_a_waiting_batch_goes_to_the_subjects_present_allocation(
    api, made, sharing_a_commit, reports
):
    def erase_and_enrol_again():
        api.call("POST", "trials/t/erasures", subject="7")
        api.allocate("t", "7")

    sharing_a_commit(
        [{"allocation": each["id"], "value": 1} for each in made],
        erase_and_enrol_again,
        lambda: api.report_batch("t", reports),
    )
    assert (api.total("t", "observed"), api.total("t", "pending")) == (121, 0)


def test_a_waiting_batch_does_not_bring_an_erased_subject_back(api, made, sharing_a_commit):
    batch, anew = sharing_a_commit(
        [{"allocation": each["id"], "value": 1} for each in made],
        lambda: api.call("POST", "trials/t/erasures", subject="7"),
        lambda: api.allocate("t", "7"),
    )
    assert anew["sequence"] == 121
    assert batch.status_code == 201
    assert api.call("GET", f"trials/t/allocations/{made[7]['id']}")["subject"] is None
    assert api.total("t", "observed") == 120


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_waiting_batches_leave_the_connections_to_others(api, made, start):
    other, body = api.create_trial("other"), {"outcomes": SUCCESSES}
    with holding.holding(Trial.objects.get(slug="t").pk):
        # More than the pool has.
        sent = [start(lambda: api.post("trials/t/outcomes/batch", json=body)) for _ in range(20)]
        time.sleep(1)
        start(lambda: api.allocate(other)).result()
    assert sorted(each.result().status_code for each in sent) == [200] * 19 + [201]


@pytest.mark.parametrize(
    ("meanwhile", "status", "observed"),
    [
        (lambda api: [api.amend("t", status=each) for each in ("finished", "archived")], 409, 0),
        (lambda api: api.amend("t", name="Renamed"), 201, 120),
    ],
)
def test_a_waiting_batch_is_judged_by_the_design_that_holds_at_its_turn(
    api, made, monkeypatch, meanwhile, status, observed
):
    def look_then_amend(*arguments):
        monkeypatch.undo()
        found = reporting.foresee(*arguments)
        meanwhile(api)
        return found

    monkeypatch.setattr(reporting, "foresee", look_then_amend)
    assert api.post("trials/t/outcomes/batch", json={"outcomes": SUCCESSES}).status_code == status
    assert api.total("t", "observed") == observed


def test_a_report_in_the_same_commit_as_a_batch_is_not_counted_twice(api, made, sharing_a_commit):
    body = {"subject": "7", "value": 1}
    batch, single = sharing_a_commit(
        SUCCESSES, lambda: None, lambda: api.post("trials/t/outcomes", json=body)
    )
    assert (batch.status_code, single.status_code) == (201, 200)
    assert len(api.listed("trials/t/outcomes")) == api.total("t", "observed") == 120
