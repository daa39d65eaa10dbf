"""The state as a fold of events: totals, corrections and amendments."""

import statistics
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.allocation.engines import (
    NUMERIC,
    allocate,
    chances,
    dumps,
    load,
    make_design,
    make_engine,
    record,
    report,
    sample,
)

quick = settings(derandomize=True, deadline=None, max_examples=150)
magnitudes = st.just(0.0) | st.floats(1e-100, 1e100) | st.floats(0.1, 10)
outcomes = st.builds(lambda size, sign: size * sign, magnitudes, st.sampled_from([1, -1]))


def numeric(*values):
    engine = make_engine(outcome=NUMERIC, arms=1)
    report(engine, 0, values)
    return engine


@quick
@given(st.lists(outcomes, min_size=2, max_size=24), st.randoms(use_true_random=False))
def test_totals_are_exact_in_any_order(values, random):
    engine = numeric(*values)
    assert dumps(numeric(*random.sample(values, len(values)))) == dumps(engine)
    view = engine.describe()[0]
    assert view.mean == pytest.approx(float(sum(map(Fraction, values)) / len(values)), 3e-16, 0)
    spread = 1e-14 * max(map(abs, values))
    assert view.sd == pytest.approx(statistics.stdev(values), rel=1e-12, abs=spread)


@quick
@given(st.lists(outcomes, min_size=1, max_size=6), outcomes)
def test_a_correction_leaves_no_trace(values, typo):
    engine = numeric(typo, *values[1:])
    engine.reopen(0, "observed", typo)
    engine.observe([0], values[:1])
    assert dumps(engine) == dumps(numeric(*values))


@quick
@given(outcomes, st.integers(2, 50))
def test_equal_outcomes_have_that_mean_and_no_spread(value, count):
    assert numeric(*[value] * count).describe()[0][:2] == (value, 0)


def test_a_small_spread_survives_a_large_offset():
    values = [1e9 + step / 10 for step in range(30)]
    assert numeric(*values).describe()[0].sd == pytest.approx(statistics.stdev(values), rel=1e-12)


def test_equal_means_tie():
    engine = make_engine(outcome=NUMERIC)
    for arm, values in enumerate([[0.1], [0.1] * 3, [0.2, 0.0]]):
        report(engine, arm, values)
    assert chances(engine) == pytest.approx([1 / 3] * 3)


@quick
@given(st.lists(st.tuples(st.sampled_from("aeomvr"), st.integers(0, 99)), max_size=60))
def test_totals_always_equal_a_recount(steps):
    engine, rows = make_engine(arms=[{"effort": 1}, {"effort": 2}]), []
    for action, number in steps:
        if action in "ae":
            arm = allocate(engine)[0] if action == "a" else number % 2
            if action == "e":
                engine.enrol([arm], external=True)
            rows.append({"arm": arm, "status": "pending", "external": action == "e", "value": None})
        elif rows and (row := rows[number % len(rows)])["status"] != "void":
            change(engine, row, action, number % 3 // 2)
    for arm, view in enumerate(engine.describe()):
        own = [row for row in rows if row["arm"] == arm]
        statuses = [row["status"] for row in own]
        counts = [statuses.count(name) for name in ("pending", "observed", "missing", "void")]
        assert engine.counts(arm)[:5] == (len(own), *counts)
        values = [row["value"] for row in own if row["status"] == "observed"]
        assert view.mean == (statistics.fmean(values) if values else None)
    enrolled = [row["arm"] + 1 for row in rows if row["status"] != "void" and not row["external"]]
    assert (engine.sequence, engine.enrolled) == (len(rows), len(enrolled))
    assert engine.spent == sum(enrolled)


def change(engine, row, action, value):
    if row["status"] != "pending":
        engine.reopen(row["arm"], row["status"], row["value"])
    row["status"] = {"o": "observed", "m": "missing", "v": "void", "r": "pending"}[action]
    if action == "o":
        row["value"] = value
        engine.observe([row["arm"]], [value])
    elif action != "r":
        engine.close(row["arm"], row["status"], row["external"])


def test_mean_is_of_posted_outcomes_and_estimate_includes_prior_and_history():
    arms = [record(9, 6) | {"prior": {"alpha": 2, "beta": 3}}]
    for goal in ("maximize", "minimize"):
        engine = make_engine(arms=arms, outcome={"goal": goal})
        report(engine, 0, [1, 1, 1, 0])
        view = engine.describe()[0]
        assert (view.mean, view.sd, view.estimate) == pytest.approx((0.75, 0.5, 14 / 24))


def test_history_counts_like_the_outcomes_that_it_summarises():
    policy, earlier = {"name": "thompson"}, [1.0, 2.0, 6.0]
    summarised = make_engine(policy, [sample(3, 3, 7**0.5), sample(4, 2)], outcome=NUMERIC)
    posted = make_engine(policy, [{}, sample(4, 2)], outcome=NUMERIC)
    report(summarised, 0, [4, 1])
    report(posted, 0, [*earlier, 4, 1])
    assert chances(summarised) == pytest.approx(chances(posted))
    assert 0.5 < chances(posted)[0] < 0.99


def test_an_amendment_keeps_the_totals_and_takes_effect():
    engine = make_engine(arms=2)
    report(engine, 0, [1, 1])
    report(engine, 1, [0])
    engine.amend(make_design(arms=2, outcome={"goal": "minimize"}))
    assert chances(engine) == [0, 1]
    engine.amend(make_design(arms=[{}, {"retired": True}], outcome={"goal": "minimize"}))
    assert chances(engine) == [1, 0]
    assert engine.counts(0).observed == 2


@pytest.mark.parametrize("fields", [{"arms": 2}, {"outcome": NUMERIC}])
def test_an_amendment_cannot_lose_or_reread_outcomes(fields):
    engine = make_engine()
    report(engine, 0, [1])
    with pytest.raises(ValueError, match=r"removed|cannot change"):
        engine.amend(make_design(**fields))


def test_loading_replaces_a_later_state_too():
    engine = make_engine({"name": "ucb", "forgetting": {"mode": "window"}}, outcome=NUMERIC)
    report(engine, 0, [3.5, 1])
    saved, seen = dumps(engine), engine.describe()
    report(engine, 0, [1e50] * 70)
    report(engine, 1, [2])
    assert dumps(load(engine, saved)) == saved
    assert engine.describe() == seen


@pytest.mark.parametrize(
    ("arms", "values"), [([3], [1]), ([-1], [1]), ([0], [0.5]), ([0], [float("nan")]), ([0], [])]
)
def test_a_bad_report_changes_nothing(arms, values):
    engine = make_engine()
    engine.enrol([0])
    saved = dumps(engine)
    with pytest.raises(ValueError, match=r"numbered|binary outcome|one value"):
        engine.observe(arms, values)
    assert dumps(engine) == saved


def test_only_an_allocation_that_exists_can_change():
    engine = make_engine()
    engine.enrol([0])
    with pytest.raises(ValueError, match="too few pending"):
        engine.observe([0, 0], [1, 1])
    with pytest.raises(ValueError, match="too few pending"):
        engine.close(1, "void")
    with pytest.raises(ValueError, match="too few observed"):
        engine.reopen(0, "observed", 1)
    assert engine.counts(0) == (1, 1, 0, 0, 0, 1)


def test_draws_follow_from_the_seed():
    first, again, other = (allocate(make_engine(seed=seed), 50) for seed in (1, 1, 2))
    assert first == again != other
