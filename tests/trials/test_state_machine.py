"""Any sequence of actions leaves totals that equal a recount kept here, apart from the server."""

import statistics
from itertools import count

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from trials.record.verify import verify
from trials.services import silence

POLICIES = st.sampled_from(
    [
        {"name": "gittins"},
        {"name": "epsilon_greedy", "forgetting": {"mode": "window", "size": 2}},
        {"name": "ucb", "forgetting": {"mode": "exponential"}},
        {"name": "explore_then_commit", "m": 2},
        {"name": "thompson"},
        {"name": "win_stay"},
        {"name": "fixed"},
    ]
)
VALUES = {"binary": st.sampled_from([0, 1]), "numeric": st.sampled_from([0, 0.1, -7.3, 1e12])}
slugs = (f"t{number}" for number in count())


class Trial(RuleBasedStateMachine):
    def __init__(self, api, let_hours_pass):
        super().__init__()
        self.let_hours_pass = let_hours_pass
        self.api, self.slug, self.rows = api, None, []

    @initialize(
        kind=st.sampled_from(list(VALUES)), policy=POLICIES, means=st.sampled_from(["missing", 0])
    )
    def create(self, kind, policy, means):
        self.values, self.means = VALUES[kind], means
        design = {"outcome": {"type": kind}, "silence": {"window": 3600, "means": means}}
        self.slug = self.api.create_trial(next(slugs), policy=policy, **design)

    @rule(size=st.integers(1, 4))
    def ask(self, size):
        batch = self.api.allocate_batch(self.slug, count=size)
        self.rows += [each | {"status": "pending", "value": None} for each in batch]

    @precondition(lambda self: self.rows)
    @rule(data=st.data())
    def report(self, data):
        row, value = data.draw(st.sampled_from(self.rows)), data.draw(self.values)
        body = {"allocation": row["id"], "value": value}
        status = self.api.post(f"trials/{self.slug}/outcomes", json=body).status_code
        if row["status"] == "void" or row.get("answer", value) != value:
            assert status == 409
            return
        assert status == (200 if "answer" in row else 201)
        row["answer"] = value
        if self.means == "missing":
            row.update(status="observed", value=value)

    @precondition(lambda self: any(row["status"] != "void" for row in self.rows))
    @rule(data=st.data(), status=st.sampled_from(["observed", "missing", "void"]))
    def correct(self, data, status):
        row = data.draw(st.sampled_from([row for row in self.rows if row["status"] != "void"]))
        row["answer"] = value = data.draw(self.values) if status == "observed" else None
        self.api.correct(
            self.slug, row, **{"status": status} if value is None else {"value": value}
        )
        if value is None or self.means == "missing" or row["status"] != "pending":
            row.update(status=status, value=value)

    @rule()
    def expire(self):
        self.let_hours_pass(2)
        silence.expire(self.slug)
        for row in self.rows:
            if row["status"] == "pending":
                value = row.get("answer", None if self.means == "missing" else 0)
                row.update(status="missing" if value is None else "observed", value=value)

    @rule(policy=POLICIES, new_arm=st.booleans())
    def amend(self, policy, new_arm):
        version = self.api.amend(self.slug, policy=policy)["version"]
        if new_arm:
            self.api.call("POST", f"trials/{self.slug}/arms", key=f"arm{version}")

    @invariant()
    def totals_equal_a_recount(self):
        for key, arm in self.api.arms(self.slug).items():
            rows = [row for row in self.rows if row["arm"] == key]
            assert arm["allocated"] == len(rows)
            for status in ("pending", "observed", "missing", "void"):
                assert arm[status] == sum(row["status"] == status for row in rows)
            values = [row["value"] for row in rows if row["status"] == "observed"]
            mean = pytest.approx(statistics.mean(values), rel=1e-14) if values else None
            assert arm["mean"] == mean

    def teardown(self):
        if self.slug:
            verify(self.slug)


def test_totals_always_equal_a_recount(api, let_hours_pass):
    quick = settings(
        max_examples=25,
        stateful_step_count=30,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Trial(api, let_hours_pass), settings=quick)
