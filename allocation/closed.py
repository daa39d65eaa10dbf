"""Why a trial cannot allocate, for programs and for people."""

from allocation import limits

_CLOSED = {
    limits.TRIAL_FULL: ("trial_full", "The trial's horizon leaves no room for {}."),
    limits.BUDGET_SPENT: ("budget_spent", "What is left of the budget does not cover {}."),
    limits.NO_ELIGIBLE_ARM: (
        "no_eligible_arm",
        "The eligible arms have no room for {}. An arm has none if it is retired, at its capacity, "
        "or a project that has ended or awaits an outcome.",
    ),
    limits.NOTHING_WORTH_FUNDING: (
        "nothing_worth_funding",
        "Too few projects have an index above 0 and above the sure thing to justify {}.",
    ),
}


class Closed(Exception):
    """The trial cannot make the allocations that were asked for. `code` says why.

    `room` is how many it could still make, where that is known, and otherwise 0. It is kept out
    of the message, since not every caller may learn it.
    """

    def __init__(self, code: str, message: str, room: int = 0) -> None:
        super().__init__(message)
        self.code, self.room = code, room

    @classmethod
    def from_status(cls, status: int, count: int = 1, room: int = 0) -> "Closed":
        code, message = _CLOSED[status]
        wanted = "another allocation" if count == 1 else f"{count:,} more allocations"
        return cls(code, message.format(wanted), room)
