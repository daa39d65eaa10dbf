"""The hash chain. Each event has a digest of its content, and the trial the chain over them all.

Subjects' ids and reasons are left out, so that they can be erased. docs/verification.md gives the
format, which stored records depend on.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256

from trials.models import Allocation, Amendment, Outcome

Event = Allocation | Outcome | Amendment


def seed_hash(seed: str) -> str:
    """Published from the start, and the chain's first value."""
    return sha256(bytes.fromhex(seed)).hexdigest()


def seal(head: str, events: Iterable[Event]) -> str:
    """Give each event its digest, and return the chain's new head."""
    for event in events:
        event.digest = digest(event)
        head = link(head, event.digest, number_of(event))
    return head


def link(head: str, digest: str, number: int) -> str:
    return sha256(f"{head}{digest}{number}".encode()).hexdigest()


def number_of(event: Event) -> int:
    return event.version if isinstance(event, Amendment) else event.sequence


def digest(event: Event) -> str:
    """It holds nothing that depends on the event's place, so an import can work it out ahead."""
    if isinstance(event, Outcome):
        what = event.kind, event.status, event.value, event.answer, event.observed_at
        return _of_an_outcome(*what, event.actor, event.created_at)
    if isinstance(event, Allocation):
        content = (
            f"allocation\t{event.arm}\t{event.origin}\t{_number(event.probability)}\t"
            f"{event.batch_size}\t{event.eligible}\t{event.stratum}\t{event.method}"
        )
        if event.combination is not None:
            content += f"\t{event.combination}\t{event.generation}"
    else:
        content = f"amendment\t{event.changes}"
    return _signed(content, event.actor, event.created_at)


@lru_cache(maxsize=256)  # A batch of yes-or-no outcomes has two digests in all.
def _of_an_outcome(
    kind: str,
    status: str,
    value: float | None,
    answer: float | None,
    observed_at: datetime | None,
    actor: str,
    created_at: datetime,
) -> str:
    content = f"{kind}\t{status}\t{_number(value)}\t{_number(answer)}\t{_time(observed_at)}"
    return _signed(f"outcome\t{content}", actor, created_at)


def _signed(content: str, actor: str, created_at: datetime) -> str:
    return sha256(f"{content}\t{actor}\t{_time(created_at)}".encode()).hexdigest()[:32]


def _number(value: float | None) -> str:
    # Adding zero makes a float of an int, and 0.0 of -0.0, as a database may.
    return "" if value is None else repr(value + 0.0)


@lru_cache(maxsize=256)
def _time(moment: datetime | None) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds") if moment else ""
