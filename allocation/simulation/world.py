"""The truth that a policy cannot see: the arms' means, their changes, and their outcomes.

Means and drift come from one random stream, and each arm's outcomes from one of its own. So an
arm's nth pull has the same luck under every design, whatever else was chosen.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from allocation.compiled import kernel
from allocation.fields import LARGEST
from allocation.randomness import U, Word, normal_pair, siphash, uniform
from allocation.records import Floats
from allocation.simulation import noise

Record: TypeAlias = Any
Records: TypeAlias = NDArray[Any]

BINARY, NORMAL, SKEWED, HEAVY_TAILED, BOUNDED, DATA, STAGED = range(7)


def layout(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


LAWS = layout(
    seed="u8",
    kind="i8",
    sign="f8",  # 1 where higher outcomes are better, else -1
    bounds=("f8", 2),  # of outcomes
    mean_range=("f8", 2),  # of random means
    drift_rate="f8",
    drift_mean=("f8", 2),
    drift_sd=("f8", 2),
    min_sd="f8",
    lost="f8",
    # The rest change during a run.
    random="u8",
    next_change="f8",
    best_mean="f8",  # times the sign, as is best_rate
    best_rate="f8",
)
TRUTH = layout(  # about one arm
    first_mean="f8",  # NaN where each run draws its own
    first_sd="f8",
    effort="f8",
    retired="?",
    sure="?",
    first_row="i8",  # of its data or its moves
    rows="i8",
    # The rest change during a run.
    random="u8",
    mean="f8",
    sd="f8",
    next_change="f8",
    row="i8",
)
# A stage is a stretch of moves whose thresholds rise to 1; `row` is where the next stage's begin.
MOVE = layout(threshold="f8", value="f8", reward="f8", effort="f8", row="i8")


class World(NamedTuple):
    laws: Records
    truths: Records
    data: Floats
    moves: Records

    def copy(self) -> "World":
        """A world of one's own to run in. The data and the moves never change, and are shared."""
        return self._replace(laws=self.laws.copy(), truths=self.truths.copy())


@kernel
def begin(laws: Record, truths: Records, run: int) -> None:
    """Set the world to the start of a run."""
    laws.random = _stream(laws, run, 0)
    for number in range(len(truths)):
        truth = truths[number]
        truth.random, truth.row = _stream(laws, run, number + 1), truth.first_row
        truth.mean = _random_mean(laws) if math.isnan(truth.first_mean) else truth.first_mean
        truth.sd = truth.first_sd
        truth.next_change = math.inf if truth.sure else _wait(laws)
    _survey(laws, truths)


@kernel
def _stream(laws: Record, run: int, number: int) -> Word:
    return siphash(laws.seed, U(0), U(run), U(number))


@kernel
def _between(laws: Record, ends: Floats) -> float:
    return float(ends[0] + (ends[1] - ends[0]) * uniform(laws))


@kernel
def _random_mean(laws: Record) -> float:
    """Uniform between two ends, half-normal beyond one, and otherwise standard normal."""
    low, high = float(laws.mean_range[0]), float(laws.mean_range[1])
    if math.isfinite(low) and math.isfinite(high):
        return _between(laws, laws.mean_range)
    z = normal_pair(laws)[0]
    return low + abs(z) if math.isfinite(low) else high - abs(z) if math.isfinite(high) else z


@kernel
def _wait(laws: Record) -> float:
    """Steps until an arm's next change: geometric, which saves tossing a coin at each step."""
    if laws.drift_rate == 0:
        return math.inf
    return float(np.floor(math.log(uniform(laws)) / math.log1p(-laws.drift_rate))) + 1


@kernel
def _survey(laws: Record, truths: Records) -> None:
    laws.best_mean, laws.best_rate, laws.next_change = -math.inf, -math.inf, math.inf
    for number in range(len(truths)):
        truth = truths[number]
        if not truth.retired:
            laws.best_mean = max(laws.best_mean, laws.sign * truth.mean)
            laws.best_rate = max(laws.best_rate, rate(laws, truth))
        laws.next_change = min(laws.next_change, truth.next_change)


@kernel
def rate(laws: Record, truth: Record) -> float:
    """An arm's mean for each unit of effort, signed so that higher is better."""
    return float(laws.sign * truth.mean / truth.effort)


@kernel
def drift(laws: Record, truths: Records, step: int) -> None:
    """Change the arms whose time has come after `step` allocations."""
    for number in range(len(truths)):
        truth = truths[number]
        if truth.next_change <= step:
            mean = truth.mean + _between(laws, laws.drift_mean)
            truth.mean = min(max(mean, laws.bounds[0]), laws.bounds[1])
            truth.sd = max(truth.sd + _between(laws, laws.drift_sd), min(truth.sd, laws.min_sd))
            truth.next_change = step + _wait(laws)
    _survey(laws, truths)


@kernel
def outcome(laws: Record, truth: Record, data: Floats) -> float:
    if laws.kind == BINARY:
        return 1.0 if uniform(truth) < truth.mean else 0.0
    if laws.kind == DATA and truth.rows:
        return float(data[truth.first_row + int(uniform(truth) * truth.rows)])
    if laws.kind == DATA:  # a sure thing, which the data do not mention
        return float(truth.mean)
    if laws.kind == BOUNDED:
        value = noise.bounded(truth, truth.mean, truth.sd, laws.bounds[0], laws.bounds[1])
    else:
        value = truth.mean + truth.sd * _noise(laws, truth)
    return min(max(value, -LARGEST), LARGEST)


@kernel
def _noise(laws: Record, truth: Record) -> float:
    if laws.kind == NORMAL:
        return normal_pair(truth)[0]
    return noise.skewed(truth) if laws.kind == SKEWED else noise.heavy_tailed(truth)


@kernel
def next_move(truth: Record, moves: Records) -> Record:
    """How the stage that a project is in turns out."""
    row, draw = truth.row, uniform(truth)
    while moves[row].threshold < draw:
        row += 1
    return moves[row]
