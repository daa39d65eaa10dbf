import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, transaction
from django.db.models import F

from trials.models import Allocation, Arm, Outcome, Totals, Trial


@pytest.fixture
def trial(api):
    trial = api.create_trial(arms=["a", "b", {"key": "c", "capacity": 50}], horizon=60)
    for turn in range(20):
        api.report(trial, api.allocate(trial, f"s{turn}"), int(turn % 3 == 0))
    api.allocate_batch(trial, count=5)
    return trial


def test_an_untouched_record_is_verified(trial, capsys):
    call_command("verify", trial)
    assert "repeated: 25" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("tamper", "named"),
    [
        (
            lambda: Allocation.objects.filter(sequence=7).update(arm=(F("arm") + 1) % 3),
            "allocation 7",
        ),
        (lambda: Allocation.objects.filter(sequence=9).update(probability=0.123), "allocation 9"),
        (lambda: Allocation.objects.filter(sequence=5).update(value=1), "allocation 5"),
        (lambda: Allocation.objects.filter(sequence=25).delete(), "allocation 21: batch"),
        (lambda: Outcome.objects.filter(number=4).delete(), "allocation 5"),
        (lambda: Outcome.objects.filter(number=20).update(value=1), "outcome 20"),
        (lambda: Totals.objects.filter(arm=0).update(state=b""), 'arm "a"'),
        (lambda: Arm.objects.filter(number=0).update(design='{"key": "a", "effort": 2}'), "design"),
        (lambda: Trial.objects.update(seed="00" * 32), "allocation|chain"),
    ],
)
def test_a_changed_row_is_found(trial, tamper, named):
    tamper()
    with pytest.raises(CommandError, match=named):
        call_command("verify", trial)


@pytest.mark.parametrize(
    "breach",
    [
        lambda: Allocation.objects.filter(sequence=2).update(subject="s0"),
        lambda: Outcome.objects.filter(number=2).update(sequence=1),
        lambda: Trial.objects.update(enrolled=61),
        lambda: Trial.objects.update(budget=24),
        lambda: Totals.objects.filter(arm=2).update(enrolled=51),
        lambda: Totals.objects.update(observed=F("observed") + 1),
    ],
)
def test_the_database_itself_holds_once_only_and_the_caps(trial, breach):
    with pytest.raises(IntegrityError), transaction.atomic():
        breach()
