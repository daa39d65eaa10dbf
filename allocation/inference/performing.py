"""The compiled loop of a replay: the server's own kernels decide, and the record answers."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from allocation import events, limits
from allocation.blocks import swap_stratum
from allocation.compiled import kernel
from allocation.indices.tiles import Tiles
from allocation.inference import script
from allocation.inference.scores import Scores, add_decision, close_block
from allocation.inference.script import DRAWN, EXTERNAL, OBSERVED, PENDING, Tape
from allocation.limits import OK
from allocation.loops import Mind, borrowed
from allocation.policies.contract import Rule
from allocation.records import Arms, Floats, Ints, Trial
from allocation.step import compiled_decide

STEP, END, HAS_BLOCKS = range(3)  # of `Take.cursor`


class Take(NamedTuple):
    """One replay so far. The first three have a place for each allocation."""

    arms: Ints
    statuses: NDArray[Any]
    values: Floats
    blocks: Ints  # a row for each stratum
    scores: Scores  # empty unless they are wanted
    cursor: Ints


@kernel
def perform(plan: Rule, choose: Rule, tiles: Tiles, mind: Mind, tape: Tape, take: Take) -> int:
    """Play up to the cursor's end. Returns OK, MISSING or why a decision could not be made."""
    trial, arms, memory = mind.trials[0], borrowed(mind.arms), borrowed(mind.memory)
    constants, tiles, cursor = borrowed(mind.constants), borrowed(tiles), take.cursor
    steps, given, scores = borrowed(tape.steps), borrowed(take.arms), borrowed(take.scores)
    while cursor[STEP] < cursor[END]:
        step = steps[cursor[STEP]]
        kind, first = step[script.KIND], step[script.FIRST]
        chosen = given[first : first + step[script.SIZE]]
        if kind >= PENDING:
            external = tape.origins[first] == EXTERNAL
            _reopen(trial, arms, memory, chosen[0], take.statuses[first], take.values[first])
            take.statuses[first], take.values[first] = kind, tape.step_values[cursor[STEP]]
            _settle(trial, arms, memory, chosen[0], kind, take.values[first], external)
        elif kind == EXTERNAL:
            events.enrol(trial, arms, chosen, True)
        else:
            stratum = _enter_stratum(trial, arms, take.blocks, cursor, step[script.STRATUM])
            eligible = tape.eligible[step[script.ELIGIBLE_FROM] : step[script.ELIGIBLE_TO]]
            _mark_eligible(arms, eligible, True)
            # A hand-made allocation is decided too, since it may begin a block of held shares.
            status = compiled_decide(
                plan, choose, trial, arms, constants, tiles, chosen, len(scores) > 0
            )
            _mark_eligible(arms, eligible, False)
            if kind != DRAWN and status != limits.MISSING:
                status, chosen[0] = OK, tape.arms[first]
            if status == OK and kind == DRAWN and len(scores):
                add_decision(trial, arms, scores, chosen, tape.values[first : first + len(chosen)])
                if scores[0].open_size >= trial.block_size:
                    close_block(scores)
            if status == OK:
                events.enrol(trial, arms, chosen, False)
            if stratum >= 0:
                swap_stratum(trial, arms, take.blocks[stratum])
            if status != OK:
                return status
        cursor[STEP] += 1
    return OK


@kernel
def _enter_stratum(trial: Trial, arms: Arms, blocks: Ints, cursor: Ints, stratum: int) -> int:
    """Returns the stratum if its block is now the trial's, or −1."""
    if not (trial.permuted or trial.enrolled < trial.burn_in):
        if cursor[HAS_BLOCKS]:
            blocks.fill(0)
        cursor[HAS_BLOCKS] = False
        return -1
    if stratum >= 0:
        swap_stratum(trial, arms, blocks[stratum])
        cursor[HAS_BLOCKS] = True
    return stratum


@kernel
def _mark_eligible(arms: Arms, eligible: Ints, restrict: bool) -> None:
    for number in range(len(arms) if len(eligible) else 0):
        arms[number].eligible = not restrict
    for number in eligible:
        arms[number].eligible = True


@kernel
def _reopen(trial: Trial, arms: Arms, memory: Floats, arm: int, status: int, value: float) -> None:
    if status == OBSERVED:
        events.withdraw(trial, arms[arm], memory, value)
    elif status == script.MISSING:
        events.mark_missing(arms[arm], -1)


@kernel
def _settle(
    trial: Trial, arms: Arms, memory: Floats, arm: int, status: int, value: float, external: bool
) -> None:
    if status == OBSERVED:
        events.observe(trial, arms, memory, arm, value)
    elif status == script.MISSING:
        events.mark_missing(arms[arm], 1)
    elif status == script.VOID:
        events.void(trial, arms[arm], external)
