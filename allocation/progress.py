"""How long work tells its caller how far it has got."""

from collections.abc import Callable

# Told the share that is done, from 0 to 1, several times a second. It raises to cancel.
Progress = Callable[[float], None]


def unwatched(share: float) -> None:
    """The progress of work that nobody follows."""


def part_of(whole: Progress, done: int, parts: int) -> Progress:
    """The progress of one of so many equal parts, of which `done` come before it."""
    return lambda share: whole((done + share) / parts)
