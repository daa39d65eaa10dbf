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
    if isinstance(event, Allocation):
        content = (
            f"allocation\t{event.arm}\t{event.origin}\t{_number(event.probability)}\t"
            f"{event.batch_size}\t{event.eligible}\t{event.stratum}\t{event.method}"
        )
        if event.combination is not None:
            content += f"\t{event.combination}\t{event.generation}"
    elif isinstance(event, Outcome):
        content = (
            f"outcome\t{event.kind}\t{event.status}\t{_number(event.value)}\t"
            f"{_number(event.answer)}\t{_time(event.observed_at)}"
        )
    else:
        content = f"amendment\t{event.changes}"
    return sha256(f"{content}\t{event.actor}\t{_time(event.created_at)}".encode()).hexdigest()[:32]


def _number(value: float | None) -> str:
    # Adding zero makes a float of an int, and 0.0 of -0.0, as a database may.
    return "" if value is None else repr(value + 0.0)


@lru_cache(maxsize=256)
def _time(moment: datetime | None) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds") if moment else ""
