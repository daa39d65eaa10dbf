"""Imagined blocks, in which the Gittins rule sees each outcome at once."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from allocation.beliefs import beta_belief, numeric_belief
from allocation.compiled import kernel
from allocation.indices.tiles import Tiles
from allocation.limits import room_of
from allocation.policies.gittins_index import Lens, arm_index
from allocation.policies.gittins_time import outlook
from allocation.policies.ranking import rank_open, sink
from allocation.randomness import normal_pair, uniform
from allocation.records import NUMERIC, Arm, Arms, Floats, Ints, Trial

SAMPLES = 100

Rival: TypeAlias = Any
Records: TypeAlias = NDArray[Any]

# An arm that an imagined block could reach. `hits` and `count` give a binary arm's chance of a win.
_RIVAL = np.dtype(
    [(name, "i8") for name in ("number", "room", "wins", "pulls", "places")]
    + [(name, "f8") for name in ("first", "score", "shift", "hits", "count", "sd")]
)
# The imagined blocks keep meeting the same few states, whose indices are kept by a hash.
_MEMO, _SLOTS = np.dtype([("key", "i8"), ("index", "f8")]), 1024


@kernel
def index_after(
    trial: Trial,
    arm: Arm,
    constants: Floats,
    tiles: Tiles,
    lens: Lens,
    length: int,
    wins: int,
    pulls: int,
) -> float:
    """An arm's index after more outcomes; for a numeric arm, if they leave its mean as it is."""
    seen = outlook(trial, constants, arm.effort, length - 1)
    awaited, alpha, beta = float(arm.pending), arm.alpha, arm.beta
    if trial.kind == NUMERIC:
        awaited += pulls
    else:
        arm.alpha, arm.beta = alpha + wins, beta + (pulls - wins)
    index = arm_index(trial, arm, awaited, lens, seen, tiles)
    arm.alpha, arm.beta = alpha, beta
    return index


@kernel
def find_rivals(trial: Trial, arms: Arms, constants: Floats, lens: Lens, length: int) -> Records:
    numbers = _leaders(arms, length)
    rivals = np.empty(len(numbers), _RIVAL)
    for at in range(len(numbers)):
        rival, arm = rivals[at], arms[numbers[at]]
        rival.number, rival.room, rival.first, rival.places = (
            numbers[at],
            room_of(arm),
            arm.score,
            0,
        )
        if trial.kind == NUMERIC:
            belief = numeric_belief(trial, arm, lens.survey.pool)
            scale = outlook(trial, constants, arm.effort, length - 1).scale
            rival.count, rival.sd = belief.n, belief.sd * scale
        else:
            alpha, beta = beta_belief(arm, lens.alpha, lens.beta)
            rival.hits, rival.count = alpha, alpha + beta
    return rivals


@kernel
def _leaders(arms: Arms, most: int) -> Ints:
    """Up to `most` open arms with the highest `score`, the best last."""
    heap = rank_open(arms)
    size = len(heap)
    first = max(size - most, 0)
    for end in range(size - 1, first - 1, -1):
        heap[0], heap[end] = heap[end], heap[0]
        sink(arms, heap[: max(end, 1)], 0)
    return heap[first:size]


@kernel
def imagine(
    trial: Trial,
    arms: Arms,
    constants: Floats,
    tiles: Tiles,
    lens: Lens,
    length: int,
    rivals: Records,
) -> bool:
    """Count each rival's `places` in all the imagined blocks. False if a tile was missing."""
    if _is_settled(trial, arms, constants, tiles, lens, length, rivals):
        rivals[-1].places = SAMPLES * length
        return True
    memos, complete = np.zeros(_SLOTS, _MEMO), True
    for _ in range(SAMPLES):
        for at in range(len(rivals)):
            rival = rivals[at]
            rival.score, rival.shift, rival.wins, rival.pulls = rival.first, 0.0, 0, 0
        for _ in range(length - 1):
            at = _best(trial, rivals)
            rival = rivals[at]
            _pull(trial, rival)
            key = (at << 20) + (rival.wins << 10) + rival.pulls
            memo = memos[(at * 257 + rival.wins * 16 + rival.pulls) % _SLOTS]
            if memo.key != key:
                arm = arms[rival.number]
                memo.key = key
                memo.index = index_after(
                    trial, arm, constants, tiles, lens, length, rival.wins, rival.pulls
                )
                complete &= not math.isnan(memo.index)
            rival.score = memo.index + rival.shift if rival.pulls < rival.room else -math.inf
        rivals[_best(trial, rivals)].places += 1
    return complete


@kernel
def _is_settled(
    trial: Trial,
    arms: Arms,
    constants: Floats,
    tiles: Tiles,
    lens: Lens,
    length: int,
    rivals: Records,
) -> bool:
    """Whether the leader would stay ahead even if it lost throughout: most blocks of a trial."""
    leader = rivals[-1]
    if len(rivals) == 1:
        return True
    if trial.kind == NUMERIC or leader.room < length:
        return False
    worst = index_after(trial, arms[leader.number], constants, tiles, lens, length, 0, length - 1)
    return bool(worst > rivals[-2].first)


@kernel
def _best(trial: Trial, rivals: Records) -> int:
    best, top, tied = 0, -math.inf, 0
    for at in range(len(rivals)):
        score = rivals[at].score
        if score > top:
            best, top, tied = at, score, 1
        elif score == top:
            tied += 1
            best = at if uniform(trial) * tied < 1 else best
    return best


@kernel
def _pull(trial: Trial, rival: Rival) -> None:
    """One outcome, as the belief predicts it. A numeric arm's sd is taken as it stands."""
    count = rival.count + rival.pulls
    if trial.kind == NUMERIC:
        rival.shift += rival.sd * normal_pair(trial)[0] / math.sqrt(count * (count + 1))
    else:
        rival.wins += uniform(trial) * count < rival.hits + rival.wins
    rival.pulls, rival.places = rival.pulls + 1, rival.places + 1
