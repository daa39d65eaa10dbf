"""Copies of the engine's state along the record, for charts and for "why this arm?"."""

import struct
import zlib
from datetime import datetime

from allocation.engine import Engine
from trials.models import Checkpoint, Trial
from trials.record.rows import new_row

_LONGEST_GAP = 2_000


def take_if_due(trial: Trial, engine: Engine, now: datetime) -> list[Checkpoint]:
    """They are dense early on, where a chart needs them, and cost about the same for each event."""
    if trial.position < trial.checkpoint_due:
        return []
    arms = len(engine.design.arms)
    trial.checkpoints += 1
    trial.checkpoint_due = (
        trial.position + 1 + max(min(trial.position // 25, _LONGEST_GAP), arms // 2)
    )
    parts = [engine.dump_shared(), *map(engine.dump_arm, range(arms))]
    checkpoint = new_row(
        Checkpoint,
        trial_id=trial.pk,
        number=trial.checkpoints,
        design_version=trial.version,
        allocations_seen=trial.sequence,
        outcomes_seen=trial.outcomes,
        created_at=now,
        state=zlib.compress(b"".join(struct.pack("<I", len(part)) + part for part in parts), 1),
    )
    return [checkpoint]


def restore(engine: Engine, checkpoint: Checkpoint) -> None:
    """Into an engine made for the design as it was at the checkpoint's version."""
    shared, *arms = unpack(checkpoint)
    engine.load_shared(shared)
    for arm, data in enumerate(arms):
        engine.load_arm(arm, data)


def unpack(checkpoint: Checkpoint) -> list[bytes]:
    data, parts, at = zlib.decompress(checkpoint.state), [], 0
    while at < len(data):
        (length,) = struct.unpack_from("<I", data, at)
        parts.append(data[at + 4 : at + 4 + length])
        at += 4 + length
    return parts
