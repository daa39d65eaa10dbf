"""Explore-then-commit's regret bound, for the simulations in which it holds."""

import numpy as np

from allocation.design import Design
from allocation.guard_design import GUARD_RAILS
from allocation.policies.explore_then_commit import ExploreThenCommit
from allocation.records import Floats
from allocation.simulation import world
from allocation.simulation.experiment import Experiment


def commitment_bound(gaps: Floats, sd: float, m: int, steps: int) -> float:
    """m ΣΔᵢ + (n − mk) Σ Δᵢ exp(−m Δᵢ² / 4σ²), a bound on mean regret.

    Holds for true gaps Δ, mk ≤ n, immediate outcomes and σ-subgaussian noise.
    """
    worse = gaps[gaps > 0]
    with np.errstate(divide="ignore", over="ignore"):
        mistakes = np.exp(-m * np.square(worse / (2 * sd)))
    return float(m * worse.sum() + (steps - m * len(gaps)) * (worse * mistakes).sum())


def regret_bound(design: Design, experiment: Experiment) -> float | None:
    """The bound, if this is explore-then-commit and all its conditions are met."""
    policy, sd = design.policy, _subgaussian_sd(experiment.world)
    if not isinstance(policy, ExploreThenCommit) or sd is None:
        return None
    m, steps = policy.length(design), min(experiment.steps, design.horizon or experiment.steps)
    means = experiment.world.laws[0]["sign"] * experiment.world.truths["first_mean"]
    if m * len(means) > steps or np.isnan(means).any() or not _is_plain(design, experiment):
        return None
    return commitment_bound(means.max() - means, sd, m, steps)


def _subgaussian_sd(truth: world.World) -> float | None:
    """Half the range, for outcomes that have one (Hoeffding's lemma)."""
    laws = truth.laws[0]
    if laws["kind"] == world.NORMAL:
        return float(truth.truths["first_sd"].max())
    span = np.ptp(truth.data if len(truth.data) else laws["bounds"])
    return float(span / 2) if np.isfinite(span) else None


def _is_plain(design: Design, experiment: Experiment) -> bool:
    scenario = experiment.scenario
    if scenario.batch > 1 or scenario.delay or scenario.lost or scenario.drift or design.budget:
        return False
    overruled = any(getattr(design, name) for name in GUARD_RAILS)
    if overruled or (design.stopping and design.stopping.act):
        return False
    fields = {"key", "label", "payload"}
    return all(arm.model_dump(exclude_defaults=True).keys() <= fields for arm in design.arms)
