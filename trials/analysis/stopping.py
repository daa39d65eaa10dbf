"""Stopping rules that act. Workers make the amendments, which take effect when committed."""

from allocation.inference.answers import StoppingAdvice, advise, not_randomised
from allocation.inference.stopping import without
from trials.access import SERVER
from trials.analysis.totals import hand_made, planned_horizon
from trials.models import Allocation, AuditAction, Look, TrialStatus
from trials.record.group import Request
from trials.record.ledger import Ledger
from trials.record.queue import submit
from trials.record.state import TrialState
from trials.services import audit


def look(state: TrialState) -> None:
    """Take the look that is due, if one is. Requests wait only if it calls for a change."""
    trial, rules = state.trial, state.design.stopping
    if not (rules and rules.act and trial.status == TrialStatus.RUNNING):
        return
    outcomes = int(state.engine.state.trial["clock"])
    last = Look.objects.filter(trial=trial).values_list("outcomes", flat=True).first() or 0
    if rules.looks(outcomes) > rules.looks(last):
        if _due(state):
            submit(trial.slug, Request(SERVER, _act))
        # Only now, so that a worker that dies in between leaves the look to the next.
        Look.objects.update_or_create(trial=trial, defaults={"outcomes": outcomes})


def _due(state: TrialState) -> StoppingAdvice | None:
    unrandomised = not_randomised(state.engine, hand_made(state.trial))
    advice = advise(state.engine, unrandomised, planned_horizon(state))
    running = state.trial.status == TrialStatus.RUNNING
    return advice if running and advice and advice.acts and advice.advice != "go_on" else None


def _act(ledger: Ledger) -> list[Allocation]:
    # Judged again under the lock: a correction or an amendment may have come since.
    ledger.flush()
    advice = _due(ledger.state)
    if advice is None:
        return []
    if advice.advice == "drop":
        design = without(ledger.design, [ledger.state.numbers[key] for key in advice.arms])
        changes = ledger.amend(design, SERVER.name, advice.detail)
    else:
        changes = ledger.amend(ledger.design, SERVER.name, advice.detail, status="finished")
    Look.objects.get_or_create(trial=ledger.trial)
    Look.objects.filter(trial=ledger.trial, first_act=None).update(first_act=ledger.trial.version)
    what = f"{', '.join(changes)} (version {ledger.trial.version})"
    audit.note(SERVER, AuditAction.CHANGED, what, ledger.trial, advice.detail)
    return []
