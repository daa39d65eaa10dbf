"""What holds whichever rule decides."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.allocation.engines import (
    CLASSIC,
    allocate,
    chances,
    dumps,
    load,
    make_design,
    make_engine,
    play,
    redraw,
    report,
    sample,
    tally,
)

every_policy = pytest.mark.parametrize("policy", CLASSIC.values(), ids=CLASSIC)
every_type = pytest.mark.parametrize("kind", ["binary", "numeric"])
LEARNING = {name: policy for name, policy in CLASSIC.items() if name not in ("fixed", "top_two")}


def world(kind, means, seed=1):
    random = np.random.default_rng(seed)
    if kind == "binary":
        return lambda arm: random.random() < means[arm]
    return lambda arm: random.normal(means[arm], 0.4)


@every_policy
@every_type
@pytest.mark.parametrize("batch", [1, 5, 1000])
def test_equal_arms_share_evenly_without_outcomes(policy, kind, batch):
    engine = make_engine(policy, 4, outcome={"type": kind})
    assert chances(engine) == pytest.approx([0.25] * 4)
    arms = [arm for _ in range(1000 // batch) for arm in allocate(engine, batch)]
    assert all(200 <= count <= 300 for count in tally(engine, arms))


@every_policy
@every_type
@pytest.mark.parametrize("batch", [1, 7])
def test_recorded_probabilities_are_the_frequencies(policy, kind, batch):
    engine = make_engine(policy, [{}, {}, {"known_value": 0.5}, {}], outcome={"type": kind})
    play(engine, world(kind, [0.4, 0.6, 0.5, 0.55]), 14)
    decisions = list(redraw(engine, 1500, batch))
    recorded = np.zeros(4)
    for decision in decisions:
        recorded[decision.arms] = decision.probabilities
    assert recorded.sum() == pytest.approx(1, abs=0.005)
    for place in {0, batch - 1}:
        seen = np.array(tally(engine, [decision.arms[place] for decision in decisions])) / 1500
        assert (abs(seen - recorded) <= 4.5 * np.sqrt(recorded * (1 - recorded) / 1500)).all()


@pytest.mark.parametrize("policy", LEARNING.values(), ids=LEARNING)
@every_type
@pytest.mark.parametrize(("goal", "best"), [("maximize", 2), ("minimize", 0)])
@pytest.mark.parametrize("batch", [1, 4])
def test_the_best_arm_gets_the_most(policy, kind, goal, best, batch):
    counts = np.zeros(3)
    for seed in range(5):
        engine = make_engine(policy, 3, seed, outcome={"type": kind, "goal": goal}, horizon=200)
        counts += tally(engine, play(engine, world(kind, [0.05, 0.5, 0.95], seed), 200, batch))
    # In batches, win-stay has one place to steer, and the others restore the balance.
    assert counts[best] > (300 if policy["name"] == "win_stay" and batch > 1 else 550)


@every_policy
def test_the_unit_and_origin_of_outcomes_change_nothing(policy):
    def choices(scale, shift, goal):
        engine = make_engine(policy, 4, outcome={"type": "numeric", "goal": goal}, horizon=150)
        outcome = world("numeric", [0.1, 0.5, 0.3, 0.4])
        return play(engine, lambda arm: outcome(arm) * scale + shift, 150)

    plain = choices(1, 0, "maximize")
    assert choices(1e-20, 0, "maximize") == plain
    assert choices(1000, 1e9, "maximize") == plain
    assert choices(-1e50, 0, "minimize") == plain


@every_policy
@every_type
@pytest.mark.parametrize("values", [[], [0], [1], [0, 0], [1, 1, 1], [0, 1]])
@pytest.mark.parametrize("arms_with_values", [1, 3])
def test_too_little_data_still_gives_numbers(policy, kind, values, arms_with_values):
    engine = make_engine(policy, 3, outcome={"type": kind})
    for arm in range(arms_with_values):
        report(engine, arm, values)
    json.dumps(engine.describe(), allow_nan=False)
    assert sum(chances(engine)) == pytest.approx(1)
    assert len(allocate(engine, 10)) == 10


@every_policy
@every_type
def test_only_eligible_live_arms_with_room_are_chosen(policy, kind):
    arms = [{"retired": True}, {"capacity": 4}, {}, {}, {}]
    engine = make_engine(policy, arms, outcome={"type": kind})
    for count in [1, 1, 1, 20, 1, 1, 30, 1]:
        chosen = allocate(engine, count, eligible=[0, 1, 2, 3])
        engine.observe(chosen, [float(arm == 1) for arm in chosen])
    counts = [engine.counts(arm).allocated for arm in range(5)]
    assert counts[:2] == [0, 4]
    assert counts[4] == 0


@every_policy
@every_type
def test_sure_things_alone_can_be_allocated(policy, kind):
    engine = make_engine(policy, [{"known_value": 0}, {"known_value": 1}], outcome={"type": kind})
    assert sum(chances(engine)) == pytest.approx(1)
    if policy in LEARNING.values() and policy["name"] != "win_stay":
        assert allocate(engine) + allocate(engine, 3) == [1] * 4


@every_policy
@every_type
def test_a_lone_arm_is_certain(policy, kind):
    engine = make_engine(policy, 1, outcome={"type": kind})
    assert play(engine, world(kind, [0.5]), 12) == [0] * 12
    assert engine.decide(3).probabilities == pytest.approx(1)


@every_policy
@every_type
def test_a_new_arm_leaves_the_others_intact(policy, kind):
    engine = make_engine(policy, 2, outcome={"type": kind})
    play(engine, world(kind, [0.3, 0.6]), 100)
    before, results = (
        dumps(engine),
        [(engine.counts(at), engine.describe()[at][:2]) for at in (0, 1)],
    )
    engine.amend(make_design(policy, 3, outcome={"type": kind}))
    assert [(engine.counts(at), engine.describe()[at][:2]) for at in (0, 1)] == results
    if policy["name"] != "fixed":  # which starts a new block
        assert dumps(engine) == [*before, b""]
    assert sum(chances(engine)) == pytest.approx(1)
    assert 2 in play(engine, world(kind, [0.3, 0.6, 0.6]), 40)


FORGETFUL = {
    mode: {"name": name, "forgetting": {"mode": mode}}
    for name, mode in [
        ("ucb", "exponential"),
        ("thompson", "change_detection"),
        ("epsilon_greedy", "window"),
        ("ucb", "blocks"),
        ("thompson", "random_walk"),
    ]
}


@pytest.mark.parametrize("policy", (CLASSIC | FORGETFUL).values(), ids=CLASSIC | FORGETFUL)
@every_type
def test_a_copy_kept_up_by_changed_arms_decides_alike(policy, kind):
    engine, copy = (make_engine(policy, 3, outcome={"type": kind}) for _ in range(2))
    outcome = world(kind, [0.3, 0.6, 0.5])
    for turn in range(60):
        arms = allocate(engine, 1 + turn % 3)
        engine.observe(arms[:2], [float(outcome(arm)) for arm in arms[:2]])
        copy.load_shared(engine.dump_shared())
        for arm in engine.take_changed():
            copy.load_arm(arm, engine.dump_arm(arm))
        assert np.array_equal(copy.decide(2), engine.decide(2))
    saved = dumps(engine)
    fresh = load(make_engine(policy, 3, outcome={"type": kind}), saved)
    assert fresh.describe() == copy.describe() == engine.describe()
    assert np.array_equal(fresh.decide(), engine.decide())
    assert dumps(engine) == saved


SIZES = st.sampled_from([1e-200, 1e-100, 1e-9, 1.0, 1.0 + 2**-52, 1e9, 1e100])
NUMBERS = st.just(0.0) | SIZES | SIZES.map(lambda size: -size)
HARSH_ARMS = st.one_of(
    st.just({}),
    st.fixed_dictionaries({"known_value": NUMBERS}),
    st.fixed_dictionaries({"prior": st.fixed_dictionaries({"mean": NUMBERS, "sd": SIZES})}),
    st.builds(sample, st.sampled_from([1, 2, 10**12]), NUMBERS, SIZES),
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.sampled_from(list((CLASSIC | FORGETFUL).values())),
    st.lists(HARSH_ARMS, min_size=1, max_size=4),
    st.none() | SIZES,
    st.lists(NUMBERS, max_size=14),
)
def test_numbers_at_the_limits_still_give_probabilities(policy, arms, sd, values):
    engine = make_engine(policy, arms, outcome={"type": "numeric", "sd": sd})
    for value in values:
        decision = engine.decide()
        assert 0 < decision.probabilities[0] <= 1
        engine.enrol(decision.arms)
        engine.observe(decision.arms, [value])
    assert engine.shares().sum() == pytest.approx(1)
    assert engine.shares(7).sum() == pytest.approx(1)
    json.dumps(engine.describe(), allow_nan=False)


@pytest.mark.parametrize("name", ["epsilon_greedy", "thompson", "ucb"])
def test_no_figure_is_shown_before_the_outcomes_give_it_a_scale(name):
    engine = make_engine(CLASSIC[name], 2, outcome={"type": "numeric"})
    assert engine.describe()[0][:6] == (None,) * 6
    report(engine, 0, [70])
    assert engine.describe()[0][:6] == (70, None, 70, None, None, None)
    report(engine, 0, [72])
    assert engine.describe()[0].estimate_sd > 0
