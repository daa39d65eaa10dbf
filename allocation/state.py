"""A trial's state in memory: the arrays that kernels work on, made from a design."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from allocation.design import ArmDesign, Design, History, Prior
from allocation.evidence import refresh_all
from allocation.guards import steer
from allocation.policies.contract import Recall
from allocation.policies.fixed import USUAL_REPEATS
from allocation.randomness import secret_key
from allocation.records import (
    ARM,
    BINARY,
    FIRST_STORED_OF_ARM,
    FIRST_STORED_OF_TRIAL,
    NUMERIC,
    ORDERED_OF_ARM,
    ORDERED_OF_TRIAL,
    STAGE,
    STAGED,
    TRIAL,
    UNLIMITED,
    Floats,
)

_KINDS = {"binary": BINARY, "numeric": NUMERIC, "staged": STAGED}


class State:
    """A trial with nothing recorded yet. The kernels of `allocation.events` move it on."""

    def __init__(self, design: Design, seed: bytes) -> None:
        policy, staged = design.policy, design.outcome.type == "staged"
        self.recall = Recall(STAGE) if staged else policy.recall(design)
        self.trials = np.zeros(1, TRIAL)  # compiled code can copy an array, but not a record
        self.trial = self.trials[0]
        self.arms = np.zeros(len(design.arms), ARM)
        self.plan, self.choose = policy.plan(design), policy.choose(design)
        self.constants = policy.constants(design)
        self.trial["key0"], self.trial["key1"] = secret_key(seed)
        self._set_trial(design)
        self._set_arms(design)
        self._set_guard_rails(design)
        if self.trial["guarded"]:
            self.choose = steer
        self.memory = self._make_memory(design)
        self.stored_trial = _stored_words(self.trials, FIRST_STORED_OF_TRIAL)[0]
        self.stored_arms = _stored_words(self.arms, FIRST_STORED_OF_ARM)
        self.refresh()

    def refresh(self) -> None:
        refresh_all(self.trial, self.arms, self.memory)

    def ring(self, arm: int) -> Floats:
        return self.memory[arm * self.recall.ring : (arm + 1) * self.recall.ring]

    def clear_order(self) -> None:
        """Drop all that depends on the order of outcomes."""
        self.trials[ORDERED_OF_TRIAL] = 0
        self.arms[ORDERED_OF_ARM] = 0
        if self.recall.ring:
            self.memory[:] = 0

    def _set_trial(self, design: Design) -> None:
        fields = self.recall._asdict() | {
            "kind": _KINDS[design.outcome.type],
            "minimize": design.outcome.goal == "minimize",
            "horizon": design.horizon or UNLIMITED,
            "budget": design.budget or np.inf,
            "sd": design.outcome.sd or 0,
        }
        for name, value in fields.items():
            self.trial[name] = value

    def _set_arms(self, design: Design) -> None:
        rows = [_arm_fields(arm, design.outcome.type == "binary") for arm in design.arms]
        arms = self.arms
        for name in rows[0]:
            arms[name] = [row[name] for row in rows]
        arms["eligible"] = True
        if design.outcome.goal == "minimize":
            arms["prior_alpha"], arms["prior_beta"] = arms["prior_beta"], arms["prior_alpha"].copy()
            for name in ("known_value", "prior_mean", "history_mean"):
                arms[name] = (design.outcome.type == "binary") - arms[name]

    def _set_guard_rails(self, design: Design) -> None:
        ratio, trial, arms = design.policy.ratio_of(design), self.trial, self.arms
        arms["part"] = ~arms["retired"] * np.array(ratio or bool(design.burn_in))
        rails = {
            "burn_in": design.burn_in or 0,
            "block_size": 0 if ratio else design.block_size or 0,
            "control_share": design.control_share or 0,
            "min_probability": design.min_probability or 0,
        }
        for name, value in rails.items():
            trial[name] = value
        trial["max_probability"] = design.max_probability or 1
        trial["guarded"] = any(rails.values()) or trial["max_probability"] < 1
        trial["permuted"], trial["random_block_sizes"] = bool(ratio), design.random_block_sizes
        trial["repeats"] = getattr(design.policy, "repeats", USUAL_REPEATS)
        if design.block_size:
            trial["repeats"] = max(round(design.block_size / max(arms["part"].sum(), 1)), 1)

    def _make_memory(self, design: Design) -> Floats:
        """Each arm's ring of latest outcomes or, for projects, the effort of each stage."""
        lengths = self.arms["stages"] + self.recall.ring
        self.arms["start"] = np.cumsum(lengths) - lengths
        efforts = [stage.effort for arm in design.arms for stage in arm.stages or ()]
        return np.array(efforts, dtype=np.float64) if efforts else np.zeros(lengths.sum())


def _stored_words(records: NDArray[Any], first: str) -> NDArray[np.uint64]:
    assert records.dtype.fields is not None
    return records.view("<u8").reshape(len(records), -1)[:, records.dtype.fields[first][1] // 8 :]


_NO_PRIOR, _NO_HISTORY = Prior(), History()


def _arm_fields(arm: ArmDesign, binary: bool) -> dict[str, float]:
    prior, history = arm.prior or _NO_PRIOR, arm.history or _NO_HISTORY
    if binary:
        count = (history.successes or 0) + (history.failures or 0)
        mean = (history.successes or 0) / max(count, 1)
        scatter = count * mean * (1 - mean)
    else:
        count, mean = history.count or 0, history.mean or 0
        scatter = max(count - 1, 0) * (history.sd or 0) ** 2
    return {
        "retired": arm.retired,
        "control": arm.control,
        "known": arm.known_value is not None,
        "known_value": arm.known_value or 0,
        "effort": arm.effort,
        "capacity": UNLIMITED if arm.capacity is None else arm.capacity,
        "stages": len(arm.stages or ()),
        "has_prior": arm.prior is not None,
        "prior_alpha": prior.alpha or 1,
        "prior_beta": prior.beta or 1,
        "prior_mean": prior.mean or 0,
        "prior_sd": prior.sd or np.inf,
        "history_count": count,
        "history_mean": mean,
        "history_scatter": scatter,
    }
