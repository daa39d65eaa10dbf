"""The re-randomisation test of "no arm changes any subject's outcome".

If that is so, each subject would have had the same outcome at the same time under any other draw.
The real trial is then one more replay, as likely as any other to be the most extreme, whatever the
policy and however the subjects drift.
"""

import hashlib

import numpy as np
from pydantic import BaseModel, Field

from allocation.inference.replaying import Replay
from allocation.inference.script import DRAWN, NoAnswer, Script, Tape
from allocation.progress import Progress, part_of, unwatched
from allocation.records import Ints

_FEWEST_CHANCES = 10
_ROUNDING = 1e-9

_LEFT_OUT = (
    "Imported and hand-made allocations keep their arms in every replay. The policy learns from "
    "them, but they are no part of the statistic."
)
_AMENDED = (
    "Amendments are replayed where they happened. The test is exact only if they would have been "
    "made under any other draw too."
)
_MOSTLY_CERTAIN = (
    "Most allocations were certain, given the ones before them, so the test has little power."
)


class Rerandomisation(BaseModel):
    p_value: float = Field(description="(1 + as_extreme) / (1 + replays).")
    as_extreme: int = Field(description="Replays whose statistic was at least the trial's own.")
    replays: int
    statistic: float = Field(description="The share of the outcomes' variance between arms.")
    outcomes: int = Field(description="Those of randomised allocations, which alone are tested.")
    cautions: list[str]


class Spread:
    """Σ over arms of count × mean², for outcomes centred within strata and scaled to Σ x² = 1."""

    def __init__(self, tape: Tape) -> None:
        self.tested = np.flatnonzero(tape.counted())
        values, strata = tape.values[self.tested], tape.strata[self.tested] + 1
        values = values - values[:1]  # so that equal outcomes leave no rounding behind
        values -= np.bincount(strata, values)[strata] / np.bincount(strata)[strata]
        self._values = values / (np.linalg.norm(values) or 1)

    def __call__(self, arms: Ints) -> float:
        given = arms[self.tested]
        totals = np.bincount(given, self._values)
        return float((totals**2 / np.maximum(np.bincount(given), 1)).sum())


def rerandomise(
    script: Script,
    seed: bytes,
    replays: int = 1999,
    progress: Progress = unwatched,
) -> Rerandomisation:
    """`seed` is the trial's. The replays' seeds follow from it, so a repeat gives the same p."""
    replay = Replay(script)
    spread = Spread(replay.tape)
    _check(script, replay.tape, len(spread.tested))
    replay.confirm(seed, part_of(progress, 0, replays + 1))
    own, as_extreme = spread(replay.tape.arms), 0
    for number in range(1, replays + 1):
        other = hashlib.sha256(b"replay %d of " % number + seed).digest()
        arms = replay.play(other, part_of(progress, number, replays + 1))
        as_extreme += spread(arms) >= own - _ROUNDING * (own + _ROUNDING)
    return Rerandomisation(
        p_value=(1 + as_extreme) / (1 + replays),
        as_extreme=as_extreme,
        replays=replays,
        statistic=own,
        outcomes=len(spread.tested),
        cautions=_cautions(script, replay.tape),
    )


def _check(script: Script, tape: Tape, outcomes: int) -> None:
    drawn = int((tape.origins == DRAWN).sum())
    if outcomes < 2:
        message = "Fewer than two randomised allocations have an outcome."
        raise NoAnswer("too_few_outcomes", f"{message} Imported and hand-made ones do not count.")
    if script.left_to_chance < min(_FEWEST_CHANCES, drawn / 2):
        raise NoAnswer(
            "not_randomised",
            f"Only {script.left_to_chance} of {drawn:,} allocations were left to chance, so there "
            "is nothing to draw again. Use a randomised policy, or set min_probability.",
        )
    for _, design in script.scenes:
        if design.budget and len({arm.effort for arm in design.arms}) > 1:
            raise NoAnswer(
                "length_depends_on_arms",
                "With a budget and unequal efforts, another draw would have enrolled subjects "
                "whose outcomes nobody knows. Use the confidence sequences.",
            )


def _cautions(script: Script, tape: Tape) -> list[str]:
    drawn = tape.origins == DRAWN
    under_way = [scene.design for scene in script.scenes if 0 < scene.start < len(tape.steps)]
    began = [scene.design for scene in script.scenes if scene.start == 0][-1]
    cautions = {
        _LEFT_OUT: not drawn.all(),
        _AMENDED: any(design is not began for design in under_way),
        _MOSTLY_CERTAIN: script.left_to_chance < drawn.sum() / 2,
    }
    return [caution for caution, applies in cautions.items() if applies]
