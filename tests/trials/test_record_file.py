"""The exported record, checked as an outsider would: with nothing but the file."""

import hashlib
import json
from datetime import datetime

import pytest
from django.core.management import CommandError, call_command

from trials.record import checker


@pytest.fixture
def trial(api):
    forgetful = {"name": "thompson", "forgetting": {"mode": "window", "size": 5}}
    trial = api.create_trial(policy=forgetful)
    for turn in range(30):
        api.report(trial, latest := api.allocate(trial, f"s{turn}"), int(turn % 3 == 0))
        if turn == 8:
            api.correct(trial, latest, value=1)
        if turn == 12:
            api.call("POST", f"trials/{trial}/arms", key="c")
        if turn == 20:
            api.amend(trial, policy={"name": "epsilon_greedy"})
    api.call("POST", f"trials/{trial}/erasures", subject="s3")
    api.allocate_batch(trial, count=4, eligible=["a", "c"])
    api.allocate(trial, arm="b", reason="An outage.")
    api.report_batch(trial, [{"arm": "a", "value": 0}])
    return trial


@pytest.fixture
def lines(api, trial):
    api.amend(trial, status="finished")
    return exported(api, trial)


def exported(api, trial):
    return [json.loads(line) for line in api.get(f"trials/{trial}/record").text.splitlines()]


@pytest.fixture
def verified(tmp_path, capsys):
    def run(lines):
        path = tmp_path / "record.jsonl"
        path.write_text("\r\n".join(map(json.dumps, lines)), encoding="utf-8-sig")
        call_command("verify", str(path))
        return capsys.readouterr().out

    return run


def find(lines, event, **fields):
    return next(e for e in lines[1:] if e["event"] == event and fields.items() <= e.items())


def rehash(lines):
    """The chain as docs/verification.md describes it."""

    def sha(text):
        return hashlib.sha256(text.encode()).hexdigest()

    def text(name, value):
        if value and name.endswith("_at"):
            return datetime.fromisoformat(value).isoformat(timespec="microseconds")
        return "" if value is None else str(value)

    content = {
        "allocation": "arm origin probability batch_size eligible stratum method",
        "outcome": "kind status value answer observed_at",
        "amendment": "changes",
    }
    head = lines[0]["seed_hash"]
    for event in lines[1:]:
        names = f"event {content[event['event']]} actor created_at".split()
        event["digest"] = sha("\t".join(text(name, event[name]) for name in names))[:32]
        head = sha(f"{head}{event['digest']}{event.get('sequence') or event['version']}")
    lines[0]["chain"] = head


def test_a_finished_trials_file_repeats_every_draw(lines, verified):
    assert "repeated: 34." in verified(lines)


def test_the_chain_is_as_documented_and_ends_where_the_trial_says(api, trial, lines):
    rehash(lines)
    assert lines[0]["chain"] == api.trial(trial)["chain"]


def test_the_seed_is_promised_at_the_start_and_revealed_at_the_end(api, trial, verified):
    running, early = api.trial(trial), exported(api, trial)
    assert running["seed"] is early[0]["seed"] is None
    assert "Draws were not checked" in verified(early)
    seed = api.amend(trial, status="finished")["seed"]
    assert hashlib.sha256(bytes.fromhex(seed)).hexdigest() == running["seed_hash"]


@pytest.mark.parametrize(
    ("event", "which", "change", "named"),
    [
        ("allocation", {"sequence": 17}, {"probability": 0.25}, "allocation 17"),
        ("allocation", {"sequence": 33}, {"arm": 1}, "allocation 33"),
        ("allocation", {"sequence": 5}, {"method": 0}, "allocation 5"),
        ("allocation", {"sequence": 5}, {"arm": "x"}, "line 11"),
        ("outcome", {"number": 4}, {"value": 0.0}, "outcome 4"),
        ("amendment", {"version": 3}, {"changes": "{}"}, "version 3"),
    ],
)
def test_one_changed_field_is_named(lines, verified, event, which, change, named):
    find(lines, event, **which).update(change)
    with pytest.raises(CommandError, match=f"Mismatch at {named}:"):
        verified(lines)


def test_a_forger_who_mends_the_chain_is_caught_by_the_draws(lines, verified):
    find(lines, "allocation", sequence=33)["arm"] = 1
    rehash(lines)
    with pytest.raises(CommandError, match="allocation 33: arm"):
        verified(lines)


def test_a_shortened_file_or_another_seed_is_refused(lines, verified):
    for bad, named in (
        (lines[:-1], "end of the record"),
        (lines[1:], "line 1"),
        ([lines[0] | {"seed": "00" * 32}, *lines[1:]], "the seed"),
        ([lines[0] | {"seed": None}, *lines[1:]], "its seed is missing"),
        ([*lines[:2], lines[2] | {"sequence": 1.5}, *lines[3:]], 'line 3: "sequence"'),
    ):
        with pytest.raises(CommandError, match=named):
            verified(bad)


def test_whole_numbers_may_be_written_with_a_point(lines, verified):
    assert "repeated: 34." in verified(json.loads(json.dumps(lines), parse_int=float))


def test_a_later_release_tells_an_older_method_from_tampering(lines, verified, monkeypatch):
    monkeypatch.setattr(checker, "METHOD", checker.METHOD + 1)
    assert "Not repeated: 34" in verified(lines)


def test_the_audit_log_says_who_did_what_and_why(api, trial):
    api.as_role("analyst").get(f"trials/{trial}/record")
    log = [(e["actor"], e["action"], e["reason"]) for e in api.listed(f"trials/{trial}/audit")]
    assert log[::-1] == [
        ("admin", "created", None),
        ("admin", "corrected", "a slip"),
        ("admin", "changed", None),
        ("admin", "changed", None),
        ("admin", "erased", None),
        ("admin", "overrode", "An outage."),
        ("analyst", "exported", None),
    ]
