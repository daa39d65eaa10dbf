"""What the classic policies believe about each arm's true mean."""

import math

from allocation.compiled import kernel
from allocation.records import BINARY, Arms, Trial


@kernel
def believe(trial: Trial, arms: Arms) -> None:
    """Set each arm's `estimate` and `estimate_sd`: the mean and sd of its posterior."""
    for number in range(len(arms)):
        arm = arms[number]
        if arm.known:
            arm.estimate, arm.estimate_sd = arm.known_value, 0.0
        elif trial.kind == BINARY:
            total = arm.alpha + arm.beta
            arm.estimate = arm.alpha / total
            arm.estimate_sd = math.sqrt(arm.estimate * (1 - arm.estimate) / (total + 1))
        else:
            arm.estimate, arm.estimate_sd = arm.mean, math.nan


@kernel
def believe_open(trial: Trial, arms: Arms) -> bool:
    """`believe`; False if too few numeric outcomes are in to put an sd on every open arm."""
    believe(trial, arms)
    for number in range(len(arms)):
        if arms[number].open and not arms[number].estimate_sd < math.inf:
            return False
    return True


@kernel
def score_by_mean(trial: Trial, arms: Arms) -> None:
    believe(trial, arms)
    for number in range(len(arms)):
        arms[number].score = arms[number].estimate
