"""A trial's window: when an outcome counts, and what becomes of one that never comes."""

from datetime import datetime
from itertools import takewhile

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from trials.access import SERVER
from trials.models import Allocation, Trial, TrialStatus
from trials.record.group import Request
from trials.record.ledger import Ledger, Step
from trials.record.queue import submit
from trials.services.design_rules import silence_value

_AT_A_TIME = 2_000


class Window:
    def __init__(self, ledger: Ledger) -> None:
        silence = ledger.design.silence
        self._seconds = silence.window if silence else None
        self._default = silence_value(ledger.design)
        self._now = ledger.now

    def holds(self, allocation: Allocation) -> bool:
        """Whether its outcome must wait. Counting quick successes first would flatter an arm."""
        waiting = allocation.status == "pending" and allocation.origin != "external"
        return self._default is not None and waiting

    def has_closed(self, allocation: Allocation) -> bool:
        return self._seconds is not None and _age(allocation.created_at, self._now) >= self._seconds

    def steps(
        self, allocation: Allocation, answer: float | None, observed_at: datetime | None
    ) -> list[Step]:
        """What the first report for an allocation adds to the log."""
        if self.holds(allocation):
            if not self.has_closed(allocation):
                return [Step(allocation, "held", "pending", None, answer, observed_at)]
            # The clock decides that it is late, not how soon a worker came round.
            late = Step(allocation, "late", "observed", self._default, answer, observed_at)
            return [self.expiry(allocation), late]
        if allocation.status == "observed":
            return [Step(allocation, "late", "observed", allocation.value, answer, observed_at)]
        kind = "report" if allocation.status == "pending" else "late"
        return [Step(allocation, kind, status_of(answer), answer, answer, observed_at)]

    def expiry(self, allocation: Allocation) -> Step:
        value = allocation.answer if allocation.answered else self._default
        return Step(allocation, "expiry", status_of(value), value)


def status_of(value: float | None) -> str:
    return "missing" if value is None else "observed"


def overdue_trials() -> list[str]:
    """The slugs of those in which a window has closed on a pending allocation."""
    now = timezone.now()
    trials = Trial.objects.filter(settings__has_key="silence").exclude(status=TrialStatus.ARCHIVED)
    oldest = Subquery(_pending(OuterRef("pk")).values("created_at")[:1])
    found = trials.annotate(since=oldest).values_list("slug", "since", "settings__silence")
    return [
        slug for slug, since, silence in found if since and _age(since, now) >= silence["window"]
    ]


def expire(slug: str) -> None:
    """Close the windows that are due, a few at a time, so that requests get their turn."""
    while len(submit(slug, Request(SERVER, _expire_some)).allocations) == _AT_A_TIME:
        pass


def _expire_some(ledger: Ledger) -> list[Allocation]:
    if ledger.trial.status == TrialStatus.ARCHIVED:
        return []
    ledger.flush()
    window = Window(ledger)
    oldest = _pending(ledger.trial).values_list("sequence", flat=True)[:_AT_A_TIME]
    due = list(takewhile(window.has_closed, ledger.allocations(list(oldest))))
    ledger.settle([window.expiry(allocation) for allocation in due], SERVER.name)
    return due


def _pending(trial: Trial | OuterRef) -> QuerySet[Allocation]:
    return Allocation.objects.filter(trial=trial, status="pending").order_by("sequence")


def _age(since: datetime, now: datetime) -> float:
    return (now - since).total_seconds()
