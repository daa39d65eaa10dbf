"""The compiled loop: the server's own kernels decide and learn, and the world answers.

Everything that it knows is in its arguments, so it can stop between any two decisions, to have a
tile computed or to be cancelled, and go on when it is called again.
"""

from typing import NamedTuple

import numpy as np

from allocation import events
from allocation.blocks import swap_stratum
from allocation.compiled import kernel
from allocation.indices.tiles import Tiles
from allocation.limits import MISSING, OK
from allocation.loops import Mind, borrowed
from allocation.policies.contract import Rule
from allocation.randomness import U, siphash, uniform
from allocation.records import Arms, Floats, Ints, Trial
from allocation.simulation import scoring, world
from allocation.simulation.world import Record, Records, World, layout
from allocation.step import compiled_decide

PAUSED = 1
STAYS_PENDING, GOES_MISSING, COUNTS_AS = range(3)  # what the design makes of a lost outcome

COURSE = layout(
    steps="i8",
    batch="i8",
    delay="i8",
    discount="f8",
    silence="i8",
    silent_value="f8",
    first_run="i8",
    # The rest change.
    allowance="i8",  # of allocations, before the loop pauses
    finished="i8",  # runs
    begun="?",
    batch_end="i8",
    size="i8",  # of the next decision at most
    reported="i8",
)
FLIGHT = layout(
    arm="i8", value="f8", lost="?", decided_after="i8", reported_after="i8", stratum="i8"
)


class Book(NamedTuple):
    """The simulator's own records."""

    courses: Records  # one COURSE
    scores: Records  # this run's SCORE, and a blank one
    flights: Records  # the latest allocations, in a ring whose length is a power of two
    chosen: Ints
    strata: Ints  # a row for each stratum that the design declares: its permuted block
    marks: Ints  # the numbers of allocations at which the curves have points
    secrets: Records  # each run's trial keys
    rows: Floats  # each run's score


@kernel
def play(
    plan: Rule, choose: Rule, tiles: Tiles, mind: Mind, fresh: Mind, truth: World, book: Book
) -> int:
    """Make a run for each of the book's rows. Returns OK, MISSING or PAUSED."""
    course, score, laws = book.courses[0], book.scores[0], truth.laws[0]
    while course.finished < len(book.rows):
        row = book.rows[course.finished]
        if not course.begun:
            _begin(mind, fresh, book)
            world.begin(laws, truth.truths, course.first_run + course.finished)
        status = _run(plan, choose, tiles, mind, truth, book, row)
        if status != OK:
            return status
        trial = mind.trials[0]
        _report(trial, mind.arms, mind.memory, course, book.flights, score.made, score.made)
        scoring.write_totals(score, row, book.marks, mind.arms)
        row[scoring.FINDS_BEST] = scoring.finds_best(trial, mind.arms, laws, truth.truths)
        course.finished, course.begun = course.finished + 1, False
    return OK


@kernel
def _begin(mind: Mind, fresh: Mind, book: Book) -> None:
    mind.trials[0] = fresh.trials[0]
    for number in range(len(mind.arms)):
        mind.arms[number] = fresh.arms[number]
    book.strata[:] = 0
    course, trial = book.courses[0], mind.trials[0]
    trial.key0, trial.key1 = book.secrets[course.finished, 0], book.secrets[course.finished, 1]
    book.scores[0] = book.scores[1]
    course.begun, course.reported = True, 0
    _open_batch(course, book.scores[0].made)


@kernel
def _open_batch(course: Record, made: int) -> None:
    course.batch_end, course.size = min(made + course.batch, course.steps), course.batch


@kernel
def _run(
    plan: Rule, choose: Rule, tiles: Tiles, mind: Mind, truth: World, book: Book, row: Floats
) -> int:
    """Ask as a client would: for less if a batch is refused, and again once an outcome is in."""
    trial, course, score, laws = mind.trials[0], book.courses[0], book.scores[0], truth.laws[0]
    arms, memory, constants = borrowed(mind.arms), borrowed(mind.memory), borrowed(mind.constants)
    truths, data, moves = borrowed(truth.truths), borrowed(truth.data), borrowed(truth.moves)
    tiles, flights, places = borrowed(tiles), borrowed(book.flights), borrowed(book.chosen)
    marks, strata = book.marks, borrowed(book.strata)
    while score.made < course.steps:
        if course.allowance <= 0:
            return PAUSED
        made, count = score.made, min(course.size, course.batch_end - score.made)
        chosen = places[:count]
        stratum = _arriving_stratum(trial, len(strata))
        if len(strata):
            swap_stratum(trial, arms, strata[stratum])
        status = compiled_decide(plan, choose, trial, arms, constants, tiles, chosen, False)
        if status == OK:
            events.enrol(trial, arms, chosen, False)
        if len(strata):
            swap_stratum(trial, arms, strata[stratum])
        if status == MISSING:
            return MISSING
        course.allowance -= count
        if status == OK:
            for place in range(count):
                flight = flights[score.made & (len(flights) - 1)]
                flight.arm, flight.decided_after, flight.stratum = chosen[place], made, stratum
                if score.made >= laws.next_change:
                    world.drift(laws, truths, score.made)
                _pull(course, score, flight, laws, truths[flight.arm], data, moves)
                if score.made == marks[score.points]:
                    scoring.mark_point(score, row, len(marks))
            if score.made < course.batch_end:
                continue
            due = score.made - course.delay
        elif count > 1:
            course.size = count // 2
            continue
        elif course.reported < made:
            due = max(made - course.delay, course.reported + 1)
        else:
            break
        _report(trial, arms, memory, course, flights, due, score.made)
        _open_batch(course, score.made)
    return OK


@kernel
def _arriving_stratum(trial: Trial, strata: int) -> int:
    """Any of them, at random. The keys are swapped so that this is apart from the trial's draws."""
    if strata < 2:
        return 0
    return int(np.int64(siphash(trial.key1, trial.key0, U(trial.sequence), U(0)) % U(strata)))


@kernel
def _pull(
    course: Record,
    score: Record,
    flight: Record,
    laws: Record,
    truth: Record,
    data: Floats,
    moves: Records,
) -> None:
    """Draw an allocation's outcome, and score it whether or not it will be reported."""
    flight.lost = laws.lost > 0 and uniform(truth) < laws.lost
    if laws.kind == world.STAGED:
        move = world.next_move(truth, moves)
        flight.value, reward, effort = move.value, move.reward, move.effort
        if not flight.lost:  # the server moves a project only on an outcome
            truth.row = move.row
    else:
        reward, effort = world.outcome(laws, truth, data), truth.effort
        flight.value = reward
    scoring.count_choice(score, laws, truth)
    scoring.count_reward(score, reward, effort, course.discount)


@kernel
def _report(
    trial: Trial, arms: Arms, memory: Floats, course: Record, flights: Records, due: int, made: int
) -> None:
    """Report the outcomes of the first `due` allocations, oldest first."""
    while course.reported < due:
        flight = flights[course.reported & (len(flights) - 1)]
        flight.reported_after, course.reported = made, course.reported + 1
        if not flight.lost or course.silence == COUNTS_AS:
            value = course.silent_value if flight.lost else flight.value
            events.observe(trial, arms, memory, flight.arm, value)
        elif course.silence == GOES_MISSING:
            events.mark_missing(arms[flight.arm], 1)
