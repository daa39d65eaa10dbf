"""One transaction for many requests: each is decided in turn, and they share the commit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db import DataError, Error, IntegrityError

from allocation.design import Design
from allocation.engine import BadStratum, Closed
from trials.access import Actor, Right
from trials.background import alarm
from trials.ids import AllocationIds
from trials.models import Allocation, Receipt
from trials.problems import Problem, invalid
from trials.record import holding, receipts, storage
from trials.record.ledger import Ledger
from trials.record.receipts import Once
from trials.record.state import StateCache, TrialState, brought_up_to_date, unknown_trial
from trials.services import keys

Action = Callable[[Ledger], Sequence[Allocation]]


class Done(NamedTuple):
    """A committed request: the allocations that it is about, and what it takes to show them."""

    allocations: Sequence[Allocation]
    created: bool
    design: Design
    ids: AllocationIds


class Foreseen(NamedTuple):
    """What is left of a request's action, after work that was done without the lock.

    It holds for one version of one trial. If it is out of date in any other way it must fail, or
    break a constraint. The request then runs again, whole.
    """

    seed: str
    version: int
    action: Action


@dataclass(eq=False)
class Request:
    """`subjects` and `ids` name the allocations that the action will look for."""

    actor: Actor
    action: Action
    once: Once | None = None
    subjects: Sequence[str] = ()
    ids: Sequence[str] = ()
    foreseen: Foreseen | None = None
    result: Done | Exception | None = field(default=None, init=False)


class _Spoilt(Exception):
    """A request failed after it had begun to change the trial."""

    def __init__(self, request: Request, error: Exception) -> None:
        self.request, self.error = request, error


_states = StateCache()


def commit(slug: str, gather: Callable[[], list[Request]], is_retry: bool = False) -> None:
    """Give each gathered request its result, unless another spoils the group and it must rerun."""
    group: list[Request] = []
    try:
        with holding.locked(slug) as locked:
            # Only now, so that those who came while we waited for the lock need not wait again.
            group = gather()
            ledger = Ledger(_current_state(slug, locked))
            results = _run_all(ledger, group)
            ledger.close()
    except _Spoilt as spoilt:
        if not _drop_foreseen(group):  # which may have been to blame
            spoilt.request.result = spoilt.error
    except Exception as error:
        _drop_foreseen(group)
        for request in group or gather():
            if isinstance(error, IntegrityError | DataError) and not is_retry:
                # One request's row is to blame, such as a receipt that another trial has just got.
                commit(slug, [request].copy, is_retry=True)
            else:
                request.result = error
    else:
        _states.put(ledger.state)
        alarm.ring(slug)
        for request, result in zip(group, results, strict=True):
            request.result = result


def _drop_foreseen(group: list[Request]) -> bool:
    """Whether there was any. The failed run may have changed the rows that it holds."""
    had_any = any(request.foreseen for request in group)
    for request in group:
        request.foreseen = None
    return had_any


def _current_state(slug: str, locked: storage.Locked | None) -> TrialState:
    state = _states.take(slug)
    if locked is None:
        raise unknown_trial()
    now = locked.seed, locked.version, locked.position
    if state and now == (state.trial.seed, state.trial.version, state.trial.position):
        return state
    return brought_up_to_date(state, slug)


def _run_all(ledger: Ledger, group: list[Request]) -> list[Done | Problem]:
    valid_keys = keys.still_valid({request.actor.key_digest for request in group})
    known = receipts.find([request.once.digest for request in group if request.once])
    unforeseen = [request for request in group if not request.foreseen]
    ids = [each for request in unforeseen for each in request.ids]
    ledger.fetch(
        (subject for request in unforeseen for subject in request.subjects),
        ledger.state.ids.decode(ids) if ids else (),
    )
    return [
        _try(ledger, request, known) if request.actor.key_digest in valid_keys else keys.bad_key()
        for request in group
    ]


def refusal(error: Closed | BadStratum, tell_room: bool = True) -> Problem:
    """Why the engine would not allocate, as an answer."""
    if isinstance(error, Closed):
        advice = f" Ask for {error.room:,} at most." if error.room and tell_room else ""
        return Problem(409, error.code, f"{error}{advice}")
    return invalid("stratum", str(error))


def _try(ledger: Ledger, request: Request, known: dict[str, Receipt]) -> Done | Problem:
    position = ledger.trial.position
    try:
        return _run(ledger, request, known)
    except (Problem, Closed, BadStratum) as error:
        # The room that is left would tell a client the sequence, and so where a block ends.
        tell_room = request.actor.may(Right.READ, ledger.trial.slug)
        problem = error if isinstance(error, Problem) else refusal(error, tell_room)
        if ledger.trial.position == position:
            return problem
        raise _Spoilt(request, problem) from None
    except Error:
        raise
    except Exception as error:
        raise _Spoilt(request, error) from None


def _run(ledger: Ledger, request: Request, known: dict[str, Receipt]) -> Done:
    once, position = request.once, ledger.trial.position
    if once and once.digest in known:
        created, sequences = once.result_in(known[once.digest])
        return Done(ledger.allocations(sequences), created, ledger.design, ledger.state.ids)
    foreseen = request.foreseen
    if foreseen and (foreseen.seed, foreseen.version) == (ledger.trial.seed, ledger.trial.version):
        allocations = foreseen.action(ledger)
    else:
        allocations = request.action(ledger)
    done = Done(allocations, ledger.trial.position > position, ledger.design, ledger.state.ids)
    if once:
        result = done.created, [allocation.sequence for allocation in done.allocations]
        known[once.digest] = once.receipt(ledger.trial, result)
        ledger.receipts.append(known[once.digest])
    return done
