"""What in a trial is waiting for a person."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.utils import timezone

from allocation.inference.answers import advise, not_randomised
from dashboard.reasons import why_closed
from dashboard.wording import advised, count_of
from trials.analysis.totals import hand_made, planned_horizon
from trials.models import Allocation
from trials.queries import Standing
from trials.record.state import TrialState

_LONG_WAIT = timedelta(days=7)
_MANY_MISSING = 0.2


def standstill(state: TrialState) -> Iterator[str]:
    """Why it allocates nothing, where its status does not say so or it is easy to forget."""
    if state.trial.status == "draft":
        yield "Not started yet."
    if state.trial.status == "running" and (closed := why_closed(state)):
        yield f"{closed}."


def notices(state: TrialState, standings: Sequence[Standing]) -> Iterator[str]:
    status = state.trial.status
    if status == "archived":
        return
    if days := _longest_wait(state):
        yield f"An outcome has been pending for {days:,} days."
    missing = sum(standing.counts.missing for standing in standings)
    settled = missing + sum(standing.counts.observed for standing in standings)
    if missing >= 5 and missing > _MANY_MISSING * settled:
        yield f"{missing / settled:.0%} of the outcomes are missing."
    if state.design.stopping and status in ("running", "paused"):
        unrandomised = not_randomised(state.engine, hand_made(state.trial))
        advice = advise(state.engine, unrandomised, planned_horizon(state))
        if advice and advice.advice != "go_on":
            yield "Advice only: " * (not advice.acts) + advised(advice, state.design)
    shelved = sum(s.view.advice == "shelve" and s.view.stage != "end" for s in standings)
    if shelved and status == "running":
        yield f"{count_of(shelved, 'arm')} could be shelved."


def _longest_wait(state: TrialState) -> int:
    """In days, or 0 if it is nothing unusual. A trial with a window closes its own."""
    if state.design.silence:
        return 0
    pending = Allocation.objects.filter(trial=state.trial, status="pending").order_by("sequence")
    oldest = pending.values_list("created_at", flat=True).first()
    wait = timezone.now() - oldest if oldest else timedelta()
    return wait.days if wait >= _LONG_WAIT else 0
