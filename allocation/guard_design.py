"""Which guard rails can hold together, for the arms that a design has in use."""

from typing import TYPE_CHECKING

from allocation.fields import refuse

if TYPE_CHECKING:
    from allocation.design import Design

GUARD_RAILS = (
    "burn_in",
    "random_block_sizes",
    "block_size",
    "control_share",
    "min_probability",
    "max_probability",
    "strata",
)
MOST_STRATA = 500
_MOST_CELLS = 10_000  # strata times arms: their blocks are written at each commit
_ROUNDING = 1e-12


def most_strata(design: "Design") -> int:
    return min(MOST_STRATA, _MOST_CELLS // len(design.arms))


def check_guard_rails(design: "Design") -> None:
    controls = [number for number, arm in enumerate(design.arms) if arm.control]
    if len(controls) > 1:
        message = f'A trial has one control, and that is "{design.arms[controls[0]].key}".'
        raise refuse(f"arms[{controls[1]}].control", message)
    given = [name for name in GUARD_RAILS if getattr(design, name)]
    if given and design.outcome.type == "staged":
        raise refuse(given[0], "Staged projects are not randomised, so they take no guard rails.")
    if given:
        _check_blocks(design)
        _check_control(design)
        _check_floor_and_cap(design)


def _check_blocks(design: "Design") -> None:
    if design.horizon and (design.burn_in or 0) > design.horizon:
        raise refuse("burn_in", f"The burn-in cannot outlast the horizon of {design.horizon:,}.")
    for name in ("strata", "random_block_sizes"):
        if getattr(design, name) and not (design.burn_in or design.policy.ratio_of(design)):
            raise refuse(name, 'This is for permuted blocks. Set a burn_in, or the policy "fixed".')
    strata = design.strata or []
    for number, stratum in enumerate(strata):
        if stratum in strata[:number]:
            raise refuse(f"strata[{number}]", f'Two strata have the name "{stratum}".')
    if len(strata) > most_strata(design):
        message = f"With {len(design.arms):,} arms, the limit is {most_strata(design)} strata."
        raise refuse("strata", message, "limit")


def _check_control(design: "Design") -> None:
    share = design.control_share
    if share is None:
        return
    in_use = [arm.control for arm in design.arms if not arm.retired]
    if True not in in_use or False not in in_use:
        message = 'This needs an arm with "control": true and one other, neither of them retired.'
        raise refuse("control_share", f"{message} Otherwise remove the share.")
    if not (design.min_probability or 0) <= share <= (design.max_probability or 1):
        raise refuse("control_share", "Keep it between min_probability and max_probability.")


def _check_floor_and_cap(design: "Design") -> None:
    share = design.control_share or 0
    sharing = sum(not (arm.retired or (arm.control and share)) for arm in design.arms)
    if not sharing:
        return
    even = (1 - share) / sharing
    arms = f"{sharing:,} arm{'s' * (sharing > 1)} {'beside the control' if share else 'in use'}"
    if (design.min_probability or 0) > even + _ROUNDING:
        raise refuse("min_probability", f"With {arms}, it can be {even:.12g} at most. Lower it.")
    if (design.max_probability or 1) < even - _ROUNDING:
        raise refuse("max_probability", f"With {arms}, it must be {even:.12g} at least. Raise it.")
