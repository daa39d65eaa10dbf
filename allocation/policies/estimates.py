"""What the classic policies believe about each arm's true mean."""

from allocation.beliefs import belief_moments, beta_moments, learn_pool, numeric_belief
from allocation.compiled import kernel
from allocation.records import BINARY, Arms, Trial


@kernel
def believe(trial: Trial, arms: Arms) -> None:
    """Set each arm's `estimate` and `estimate_sd`: the mean and sd of its posterior."""
    if trial.kind != BINARY:
        _believe_numeric(trial, arms)
        return
    for number in range(len(arms)):
        arm = arms[number]
        if arm.known:
            arm.estimate, arm.estimate_sd = arm.known_value, 0.0
        else:
            arm.estimate, arm.estimate_sd = beta_moments(arm.alpha, arm.beta)


@kernel
def _believe_numeric(trial: Trial, arms: Arms) -> None:
    pool = learn_pool(trial, arms)
    for number in range(len(arms)):
        arm = arms[number]
        arm.estimate, arm.estimate_sd = belief_moments(numeric_belief(trial, arm, pool))


@kernel
def score_by_mean(trial: Trial, arms: Arms) -> None:
    """Score each arm by its posterior mean; or its plain mean, if numeric with no prior."""
    believed = False
    for number in range(len(arms)):
        arm = arms[number]
        if arm.known:
            arm.score = arm.known_value
        elif trial.kind == BINARY:
            arm.score = arm.alpha / (arm.alpha + arm.beta)
        elif arm.count > 0 and not arm.has_prior:
            arm.score = arm.mean
        else:
            if not believed:
                _believe_numeric(trial, arms)
            arm.score, believed = arm.estimate, True
