"""The shapes of the API's answers, each declared beside the function that fills it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, NotRequired

from pydantic import BaseModel, create_model
from pydantic_core import from_json
from typing_extensions import TypedDict

from allocation.design import Design, History, Prior, Stage
from trials.ids import AllocationIds
from trials.inputs import Status
from trials.models import Allocation, Amendment, ApiKey, Outcome, Trial
from trials.queries import Standing
from trials.record import chain, designs
from trials.record.group import Done
from trials.record.state import TrialState

Value = int | float | str | None


class _TrialFacts(BaseModel):
    slug: str
    name: str
    status: Status
    version: int
    simulated: bool
    created_at: datetime
    allocated: int
    enrolled: int
    spent: float
    seed_hash: str
    seed: str | None
    chain: str


_SETTINGS: dict[str, Any] = {
    name: (Design.model_fields[name].annotation, ...) for name in designs.SETTINGS
}
TrialAnswer = create_model("TrialAnswer", __base__=_TrialFacts, **_SETTINGS)


def trial(row: Trial) -> dict[str, Any]:
    own = ("slug", "name", "status", "version", "simulated", "created_at", "enrolled", "spent")
    stored = designs.stored_settings(row)
    settings = {name: stored.get(name) for name in designs.SETTINGS}
    proof = {"seed_hash": chain.seed_hash(row.seed), "seed": row.revealed_seed, "chain": row.chain}
    return (
        {name: getattr(row, name) for name in own} | settings | {"allocated": row.sequence} | proof
    )


class ArmAnswer(TypedDict):
    """`observed`, `mean` and `sd` describe the posted outcomes; `estimate` adds prior and history.

    `index` is the estimate plus the `bonus` for exploring, on the outcome's own scale.
    """

    key: str
    label: str
    payload: Any
    retired: bool
    control: bool
    effort: float
    prior: NotRequired[Prior]
    history: NotRequired[History]
    known_value: NotRequired[float]
    capacity: NotRequired[int]
    stages: NotRequired[list[Stage]]
    allocated: int
    pending: int
    observed: int
    missing: int
    void: int
    enrolled: int
    mean: float | None
    sd: float | None
    estimate: float | None
    estimate_sd: float | None
    index: float | None
    bonus: float | None
    probability: float
    advice: Literal["go_on", "shelve"] | None
    stage: str | None


def arm(standing: Standing) -> dict[str, Any]:
    design = designs.arm_as_data(standing.design) | {"payload": standing.design.payload}
    return design | standing.counts._asdict() | standing.view._asdict()


class Assignment(TypedDict):
    """A client is not shown `sequence` or `probability`."""

    id: str
    subject: str | None
    arm: str
    payload: Any
    sequence: NotRequired[int]
    probability: NotRequired[float | None]


def assignments(done: Done, concealed: bool) -> list[Assignment]:
    rows, arms = done.allocations, done.design.arms
    shown: list[Assignment] = [
        {
            "id": id_,
            "subject": row.subject,
            "arm": arms[row.arm].key,
            "payload": done.design.payload(row.arm, row.combination),
        }
        for row, id_ in zip(rows, done.ids.encode(row.sequence for row in rows), strict=True)
    ]
    if not concealed:
        for row, each in zip(rows, shown, strict=True):
            each["sequence"], each["probability"] = row.sequence, row.probability
    return shown


class Acknowledgement(TypedDict):
    """`value` repeats what was sent, and is null for a missing outcome."""

    allocation: str
    subject: str | None
    arm: str
    value: Value | bool | list[float | None] | dict[str, float | None]


def acknowledgements(done: Done, reports: Sequence[dict[str, Any]]) -> list[Acknowledgement]:
    rows, arms = done.allocations, done.design.arms
    ids = done.ids.encode(row.sequence for row in rows)
    return [
        {
            "allocation": id_,
            "subject": row.subject,
            "arm": arms[row.arm].key,
            "value": sent.get("value"),
        }
        for row, id_, sent in zip(rows, ids, reports, strict=True)
    ]


class AllocationAnswer(TypedDict):
    """`value` is the outcome that counts. `reported` differs from it if it is held or came late."""

    id: str
    sequence: int
    subject: str | None
    arm: str
    payload: Any
    generation: int | None
    probability: float | None
    origin: str
    batch: str
    batch_size: int
    eligible: list[str] | None
    stratum: str | None
    design_version: int
    outcomes_seen: int
    created_at: datetime
    status: str
    value: Value
    reported: Value
    observed_at: datetime | None
    actor: str | None
    reason: str | None
    erased_at: datetime | None


def allocations(
    rows: Sequence[Allocation], design: Design, ids: AllocationIds
) -> list[AllocationAnswer]:
    own, batches = ids.encode(row.sequence for row in rows), ids.encode(row.batch for row in rows)
    return [
        {
            "id": id_,
            "sequence": row.sequence,
            "subject": row.subject,
            "arm": design.arms[row.arm].key,
            "payload": design.payload(row.arm, row.combination),
            "generation": row.generation,
            "probability": row.probability,
            "origin": row.origin,
            "batch": batch,
            "batch_size": row.batch_size,
            "eligible": [design.arms[arm].key for arm in row.eligible_arms or ()] or None,
            "stratum": row.stratum or None,
            "design_version": row.design_version,
            "outcomes_seen": row.outcomes_seen,
            "created_at": row.created_at,
            "status": row.status,
            "value": _value(design, row.arm, row.value),
            "reported": _value(design, row.arm, row.answer),
            "observed_at": row.observed_at,
            "actor": row.actor or None,
            "reason": row.reason or None,
            "erased_at": row.erased_at,
        }
        for row, id_, batch in zip(rows, own, batches, strict=True)
    ]


class OutcomeAnswer(TypedDict):
    """One row of the outcome log. `status` and `value` are the allocation's from then on."""

    number: int
    allocation: str
    arm: str
    kind: str
    status: str
    value: Value
    reported: Value
    observed_at: datetime | None
    created_at: datetime
    actor: str
    reason: str | None


def outcomes(rows: Sequence[Outcome], state: TrialState) -> list[OutcomeAnswer]:
    return [
        {
            "number": row.number,
            "allocation": id_,
            "arm": state.design.arms[row.arm].key,
            "kind": row.kind,
            "status": row.status,
            "value": _value(state.design, row.arm, row.value),
            "reported": _value(state.design, row.arm, row.answer),
            "observed_at": row.observed_at,
            "created_at": row.created_at,
            "actor": row.actor,
            "reason": row.reason or None,
        }
        for row, id_ in zip(rows, state.ids.encode(row.sequence for row in rows), strict=True)
    ]


class VersionAnswer(TypedDict):
    """The first version's `changes` are the whole design."""

    version: int
    changes: dict[str, Any]
    allocations_seen: int
    outcomes_seen: int
    created_at: datetime
    actor: str
    reason: str | None


def version(row: Amendment) -> VersionAnswer:
    return {
        "version": row.version,
        "changes": from_json(row.changes),
        "allocations_seen": row.allocations_seen,
        "outcomes_seen": row.outcomes_seen,
        "created_at": row.created_at,
        "actor": row.actor,
        "reason": row.reason or None,
    }


class KeyAnswer(TypedDict):
    """`key` is shown once, when it is made."""

    id: int
    name: str
    role: str
    trial: str | None
    ends_with: str
    created_at: datetime
    revoked_at: datetime | None
    key: str | None


def key(row: ApiKey, secret: str | None = None) -> KeyAnswer:
    return {
        "id": row.pk,
        "name": row.name,
        "role": row.role,
        "trial": row.trial.slug if row.trial else None,
        "ends_with": row.hint,
        "created_at": row.created_at,
        "revoked_at": row.revoked_at,
        "key": secret,
    }


def _value(design: Design, arm: int, value: float | None) -> Value:
    return None if value is None else design.show_value(arm, value)
