"""A design as the record stores it: each version as what changed from the one before."""

from collections.abc import Iterator
from typing import Any

from django.utils import timezone
from pydantic_core import from_json, to_json

from allocation.design import ArmDesign, Design
from trials.models import Amendment, Arm, Trial
from trials.record import chain

SETTINGS = [name for name in Design.model_fields if name != "arms"]


def settings_of(design: Design) -> dict[str, Any]:
    return design.model_dump(mode="json", include=set(SETTINGS), exclude_none=True)


def stored_settings(trial: Trial) -> dict[str, Any]:
    return {**trial.settings, "factors": from_json(trial.factors)}


def arm_as_data(arm: ArmDesign) -> dict[str, Any]:
    return arm.model_dump(mode="json", exclude_none=True)


def changed_arms(old: Design | None, new: Design) -> list[int]:
    before = old.arms if old else []
    return [
        number
        for number, arm in enumerate(new.arms)
        # As text, since Python holds a payload of 1 equal to one of true.
        if number >= len(before)
        or (arm is not before[number] and to_json(arm) != to_json(before[number]))
    ]


def difference(old: Design | None, new: Design) -> dict[str, Any]:
    """The settings that changed (null if removed), and the new or changed arms, whole."""
    before, after = settings_of(old) if old else {}, settings_of(new)
    changes = {name: after.get(name) for name in SETTINGS if before.get(name) != after.get(name)}
    if list(before.get("factors", ())) != list(after.get("factors", ())):
        changes["factors"] = after.get("factors")  # their order counts
    if arms := changed_arms(old, new):
        changes["arms"] = [arm_as_data(new.arms[number]) for number in arms]
    return changes


def amended(old: Design | None, changes: dict[str, Any]) -> dict[str, Any]:
    """The inverse of `difference`, as data that has yet to be validated."""
    settings = (settings_of(old) if old else {}) | changes
    arms: dict[str, Any] = {arm.key: arm for arm in old.arms} if old else {}
    arms |= {arm["key"]: arm for arm in changes.get("arms", [])}
    kept = {name: settings[name] for name in SETTINGS if settings.get(name) is not None}
    return kept | {"arms": list(arms.values())}


def after(old: Design | None, amendment: Amendment) -> Design:
    return Design.model_validate(amended(old, from_json(amendment.changes)))


def at_version(trial: Trial, version: int) -> Design:
    return dict(at_versions(trial, {version}))[version]


def at_versions(trial: Trial, versions: set[int]) -> Iterator[tuple[int, Design]]:
    """The amendments between them are merged, since a trial can have thousands."""
    design = None
    merged: dict[str, Any] = {"arms": []}
    wanted = trial.amendments.filter(version__lte=max(versions, default=0)).order_by("version")
    for version, text in wanted.values_list("version", "changes"):
        changes = from_json(text)
        merged |= changes | {"arms": merged["arms"] + changes.get("arms", [])}
        if version in versions:
            design, merged = Design.model_validate(amended(design, merged)), {"arms": []}
            yield version, design


def amend(
    trial: Trial, design: Design, changes: dict[str, Any], actor: str, reason: str
) -> Amendment:
    """Bring the trial's row, in memory, to its new version."""
    amendment = Amendment(
        trial=trial,
        version=trial.version,
        allocations_seen=trial.sequence,
        outcomes_seen=trial.outcomes,
        created_at=timezone.now(),
        changes=to_json(changes).decode(),
        actor=actor,
        reason=reason,
    )
    trial.chain = chain.seal(trial.chain or chain.seed_hash(trial.seed), [amendment])
    trial.settings, trial.horizon, trial.budget = settings_of(design), design.horizon, design.budget
    trial.factors = to_json(trial.settings.pop("factors", None)).decode()
    return amendment


def store(trial: Trial, design: Design, amendment: Amendment) -> None:
    """Save the trial's row, the amendment, and the arms that it changed."""
    trial.save()
    amendment.save(force_insert=True)
    numbers = {arm.key: number for number, arm in enumerate(design.arms)}
    arms = [
        Arm(trial=trial, number=numbers[arm["key"]], key=arm["key"], design=to_json(arm).decode())
        for arm in from_json(amendment.changes).get("arms", [])
    ]
    Arm.objects.bulk_create(
        arms,
        500,
        update_conflicts=True,
        update_fields=["design"],
        unique_fields=["trial", "number"],
    )
