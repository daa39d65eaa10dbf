"""The two records that compiled code works on: one for the trial, and one for each arm.

Kernels read them by attribute (`arms[i].pending`, `trial.clock`) and Python by name
(`arms["pending"]`). A record is a bare pointer, so passing one costs no reference counting.

**Higher is always better** in what policies read. Where the goal is to minimize, numeric values
are negated, and a binary 0 is the success. Stored fields hold outcomes as they were posted.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Trial: TypeAlias = Any  # one TRIAL record
Arm: TypeAlias = Any  # one ARM record
Arms: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

BINARY, NUMERIC, STAGED = range(3)  # trial.kind

# trial.recall: what is kept of the order of outcomes.
EVERYTHING, WINDOW, BLOCKS, EXPONENTIAL, WALK, CHANGES, FIRST, LATEST, STAGE = range(9)

UNLIMITED = 2**62


def _fields(kind: str, names: str) -> list[tuple[str, str]]:
    return [(name, kind) for name in names.split()]


_ARM_SCRATCH = [
    ("eligible", "?"),  # for this subject; set by the caller of a decision
    ("open", "?"),  # may be given places now
    ("loose", "?"),  # not yet held to a floor or cap
    ("touched", "?"),  # a new block changed its stored fields; cleared by whoever stores them
    ("room", "<i8"),  # the most places that it can take in this decision
    ("places", "<f8"),  # what the policy plans for it; may be fractional
    ("probability", "<f8"),  # of each allocation of the decision
    ("fresh", "<f8"),  # its share of the block that this decision begins
    *_fields("<i8", "settled reserved"),  # the shared step's own
    *_fields("<f8", "score target estimate estimate_sd"),  # free for the policy's use
    ("memo", "<f8", (5,)),  # the arguments and result of a pure function, kept between decisions
]
_ARM_EVIDENCE = [  # history and outcomes together, after forgetting; higher is better
    ("count", "<f8"),
    ("mean", "<f8"),  # 0 while count is 0
    ("scatter", "<f8"),  # the sum of squared deviations from the mean
    *_fields("<f8", "alpha beta"),  # the binary posterior, prior included
    *_fields("<f8", "unfaded_count unfaded_scatter"),  # as they were at `last_clock`
]
_ARM_DESIGN = [  # higher is better
    *_fields("?", "retired known has_prior control"),
    ("effort", "<f8"),  # of the next allocation; a project's follows its stage
    ("capacity", "<i8"),
    *_fields("<f8", "known_value prior_alpha prior_beta prior_mean prior_sd"),
    *_fields("<f8", "history_count history_mean history_scatter"),
    ("part", "<i8"),  # of the ratio that permuted blocks keep; 0 if retired, or there are none
    ("stages", "<i8"),  # how many it has
    ("start", "<i8"),  # of its ring of outcomes, or of its stages among all arms' stages
]
_ARM_TALLIES = [
    *_fields("<i8", "pending observed missing void enrolled ones"),
    ("block_used", "<i8"),  # of the present permuted block; below 0 if places were carried over
    ("held", "<f8"),  # its share under the policy when the present block began
    ("refund", "<f8"),  # the effort that a void gives back
]
_ARM_ORDERED = [  # depends on the order of outcomes; all 0 where that is not kept
    ("stage", "<i8"),  # -1 once the project has ended
    *_fields("<i8", "learned last_clock changes"),
    *_fields("<f8", "recent_count recent_mean recent_scatter history_lost"),
]
_ARM_SUMS = [("total", "<i4", (26,)), ("squares", "<i4", (52,))]  # see allocation.exact

ARM = np.dtype(
    [*_ARM_SCRATCH, *_ARM_EVIDENCE, *_ARM_DESIGN, *_ARM_TALLIES, *_ARM_ORDERED, *_ARM_SUMS],
    align=True,
)

_TRIAL_SCRATCH = [
    ("random", "<u8"),
    ("cuts", "<i8"),
    ("asked", "<i8"),  # places that the guard rails last had the policy plan; 0 at first
    ("aside", "<i8"),  # the control that was left out of that plan, or −1
]
_TRIAL_DESIGN = [
    *_fields("<u8", "key0 key1"),
    ("kind", "<i8"),
    ("minimize", "?"),
    ("horizon", "<i8"),  # UNLIMITED if none
    ("budget", "<f8"),  # infinite if none
    ("sd", "<f8"),  # 0 if unknown
    *_fields("<i8", "recall recall_size ring alert_length"),
    *_fields("<f8", "recall_weight threshold alert_share walk_variance"),
    *_fields("?", "guarded random_block_sizes"),
    ("permuted", "?"),  # the policy itself deals permuted blocks
    ("repeats", "<i8"),  # of the ratio in a permuted block of the usual size
    *_fields("<i8", "burn_in block_size"),  # 0 if none
    *_fields("<f8", "control_share min_probability max_probability"),
]
_TRIAL_TALLIES = [
    *_fields("<i8", "sequence enrolled"),
    ("block_repeats", "<i8"),  # of the ratio in the present permuted block
    ("held_for", "<i8"),  # allocations, until the policy's shares are worked out afresh
    ("clock", "<i8"),  # counted outcomes
    ("awaiting", "<i8"),  # 1 if no outcome has come since the last allocation
    *_fields("<f8", "spent spent_error"),
]
_TRIAL_ORDERED = [*_fields("<i8", "last_arm alert_until"), ("last_value", "<f8")]

TRIAL = np.dtype([*_TRIAL_SCRATCH, *_TRIAL_DESIGN, *_TRIAL_TALLIES, *_TRIAL_ORDERED], align=True)

# The stored fields come last in each record, so that they are one run of 8-byte words.
FIRST_STORED_OF_ARM, FIRST_STORED_OF_TRIAL = "pending", "sequence"
ORDERED_OF_ARM = [name for name, _ in _ARM_ORDERED]
ORDERED_OF_TRIAL = [name for name, _ in _TRIAL_ORDERED]
