import pytest
from pydantic import TypeAdapter, ValidationError

from allocation.design import Design, Key, Text, TrialDesign, faults

NUMERIC = {"type": "numeric", "min": 0, "max": 100}
STAGES = [{"key": "screen", "reward": -1, "next": {"launch": 0.3}}, {"key": "launch", "reward": 9}]


def body(arm=None, **fields):
    arms = [{"key": "a"}, {"key": "b"} | (arm or {})]
    return {"policy": {"name": "thompson"}, "arms": arms} | fields


def staged(*stages, **fields):
    arms = [{"key": "a", "stages": list(stages)}]
    return body(outcome={"type": "staged"}, arms=arms, **fields)


def policy(name, **settings):
    return body(policy={"name": name, **settings})


REFUSED = [
    (body(colour="red"), "colour", "unknown_field"),
    (body(float=1), "float", "unknown_field"),
    (body(arms=[]), "arms", "invalid"),
    (body(arms=[{"key": str(n)} for n in range(10_001)]), "arms", "limit"),
    (body(horizon="5"), "horizon", "invalid"),
    (body(horizon=True), "horizon", "invalid"),
    (body(horizon=10**30), "horizon", "invalid"),
    (body(budget=float("inf")), "budget", "invalid"),
    (body(budget=10**400), "budget", "invalid"),
    (body(slug="a b"), "slug", "invalid"),
    (body(slug="a\n"), "slug", "invalid"),
    (body(status="paused"), "status", "invalid"),
    (body({"key": "a"}), "arms[1].key", "invalid"),
    (body({"key": "x" * 201}), "arms[1].key", "limit"),
    (body({"key": "a\0"}), "arms[1].key", "invalid"),
    (body({"key": "\ud800"}), "arms[1].key", "invalid"),
    (body({"label": "\0"}), "arms[1].label", "invalid"),
    (body({"payload": "é" * 9000}), "arms[1].payload", "limit"),
    (body({"payload": {"x": [float("nan")]}}), "arms[1].payload", "invalid"),
    (body({"payload": ["\\\0"]}), "arms[1].payload", "invalid"),
    (body({"effort": 0}), "arms[1].effort", "invalid"),
    (body({"known_value": 2}), "arms[1].known_value", "invalid"),
    (body({"known_value": 1, "history": {"successes": 1}}), "arms[1].history", "invalid"),
    (body({"prior": {"alpha": 0, "beta": 1}}), "arms[1].prior.alpha", "invalid"),
    (body({"prior": {"alpha": 1}}), "arms[1].prior.beta", "invalid"),
    (body({"prior": {"mean": 1, "sd": 1}}), "arms[1].prior.mean", "invalid"),
    (body({"prior": {"alpha": 1, "beta": 1}}, outcome=NUMERIC), "arms[1].prior.alpha", "invalid"),
    (body({"prior": {"mean": 101, "sd": 1}}, outcome=NUMERIC), "arms[1].prior.mean", "invalid"),
    (body({"history": {"count": 5, "mean": 1}}, outcome=NUMERIC), "arms[1].history.sd", "invalid"),
    (body({"history": {"successes": 1.5}}), "arms[1].history.successes", "invalid"),
    (body({"stages": STAGES}), "arms[1].stages", "invalid"),
    (body(outcome={"sd": 1}), "outcome.sd", "invalid"),
    (body(outcome=NUMERIC | {"min": 100}), "outcome.max", "invalid"),
    (body(outcome=NUMERIC | {"max": 1e101}), "outcome.max", "limit"),
    (body(silence={"window": 60, "means": 2}), "silence.means", "invalid"),
    (body(silence={"window": 60, "means": "no"}), "silence.means", "invalid"),
    (body(policy="thompson"), "policy", "invalid"),
    (body(policy={}), "policy.name", "invalid"),
    (policy("tompson"), "policy.name", "invalid"),
    (policy("thompson", epsilon=0.1), "policy.epsilon", "unknown_field"),
    (policy("epsilon_greedy", epsilon=1.1), "policy.epsilon", "invalid"),
    (policy("ucb", forgetting={"mode": "slowly"}), "policy.forgetting.mode", "invalid"),
    (policy("ucb", forgetting={"mode": "window", "size": 0}), "policy.forgetting.size", "invalid"),
    (policy("fixed", forgetting={"mode": "window"}), "policy.forgetting", "unknown_field"),
    (policy("fixed", ratio={"c": 2}), "policy.ratio.c", "invalid"),
    (policy("fixed", ratio={"policy": 0}), "policy.ratio.policy", "invalid"),
    (policy("holland"), "horizon", "invalid"),
    (policy("explore_then_commit"), "policy.m", "invalid"),
    (policy("explore_then_commit", gap=0.1), "horizon", "invalid"),
    (policy("win_stay", aspiration=1), "policy.aspiration", "invalid"),
    (staged(*STAGES), "policy.name", "invalid"),
    (staged(STAGES[0]), "arms[0].stages[0].next.launch", "invalid"),
    (staged({"key": "end"}), "arms[0].stages[0].key", "invalid"),
    (staged({"key": "x"}, {"key": "x"}), "arms[0].stages[0].key", "invalid"),
    (
        staged({"key": "x", "next": {"x": 0.6, "y": 0.5}}, {"key": "y"}),
        "arms[0].stages[0].next",
        "invalid",
    ),
    (staged(*({"key": str(n)} for n in range(2001))), "arms[0].stages", "limit"),
    (body(outcome={"type": "staged"}), "arms[0].stages", "invalid"),
]


@pytest.mark.parametrize(("sent", "field", "kind"), REFUSED, ids=[row[1] for row in REFUSED])
def test_a_bad_design_is_refused_by_name(sent, field, kind):
    with pytest.raises(ValidationError) as caught:
        TrialDesign.model_validate(sent)
    assert [(fault.field, fault.kind) for fault in faults(caught.value)] == [(field, kind)]


def test_a_design_survives_json():
    arm = {"prior": {"mean": 50, "sd": 9}, "payload": {"a": None, "b": "\\u0000"}, "capacity": 0}
    sent = body(arm, outcome=NUMERIC, silence={"window": 1.5, "means": 0}, budget=10, slug="A-1")
    sent["policy"]["forgetting"] = {"mode": "blocks"}
    design = TrialDesign.model_validate(sent)
    stored = design.model_dump(mode="json", exclude_none=True)
    assert stored["arms"][1]["payload"] == arm["payload"]
    assert TrialDesign.model_validate(stored) == design


def test_every_field_is_described():
    schema = TrialDesign.model_json_schema()
    for model in [schema, *schema["$defs"].values()]:
        for name, field in model["properties"].items():
            assert field.get("description"), (model["title"], name)


def test_keys_and_text_take_any_script():
    assert TypeAdapter(Key).validate_python("Ünï 试验 🎲") == "Ünï 试验 🎲"
    assert TypeAdapter(Text).validate_python("two\nlines") == "two\nlines"


@pytest.mark.parametrize("outcome", [{"type": "binary"}, NUMERIC])
@pytest.mark.parametrize("value", [float("nan"), "NaN", float("inf"), 10**400, "1", None, -1, 101])
def test_poison_is_no_outcome(outcome, value):
    with pytest.raises(ValueError, match=r"outcome|trial's"):
        Design.model_validate(body(outcome=outcome)).read_value(0, value)


def test_true_is_a_binary_outcome_but_no_number():
    binary, numeric = (Design.model_validate(body(outcome=outcome)) for outcome in ({}, NUMERIC))
    assert [binary.read_value(None, value) for value in (True, False, 1, 0.0)] == [1, 0, 1, 0]
    assert repr(binary.show_value(0, 1.0)) == "1"
    assert numeric.read_value(None, 100) == 100
    with pytest.raises(ValueError, match="number"):
        numeric.read_value(None, True)
