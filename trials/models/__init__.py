"""The tables. docs/architecture.md says how they hold the promises."""

from trials.models.access import ApiKey, Grant, Receipt, Role
from trials.models.audit import AuditAction, AuditEntry
from trials.models.looks import Look
from trials.models.record import (
    Allocation,
    AllocationStatus,
    Amendment,
    Checkpoint,
    Hold,
    Origin,
    Outcome,
    OutcomeKind,
)
from trials.models.trial import Arm, Totals, Trial, TrialStatus
from trials.models.uploads import Import, Upload, UploadChunk
from trials.models.work import Heartbeat, Job, JobStatus, Preparation, Tile

__all__ = [
    "Allocation",
    "AllocationStatus",
    "Amendment",
    "ApiKey",
    "Arm",
    "AuditAction",
    "AuditEntry",
    "Checkpoint",
    "Grant",
    "Heartbeat",
    "Hold",
    "Import",
    "Job",
    "JobStatus",
    "Look",
    "Origin",
    "Outcome",
    "OutcomeKind",
    "Preparation",
    "Receipt",
    "Role",
    "Tile",
    "Totals",
    "Trial",
    "TrialStatus",
    "Upload",
    "UploadChunk",
]
