"""What an auditor reads."""

from datetime import datetime

from django.http import HttpResponseBase, StreamingHttpResponse
from rest_framework.request import Request
from typing_extensions import TypedDict

from trials import queries
from trials.api.base import View
from trials.api.schema import documented
from trials.models import AuditEntry
from trials.services import audit

_MEDIA = "application/octet-stream"


class AuditAnswer(TypedDict):
    trial: str | None
    created_at: datetime
    actor: str
    action: str
    what: str
    reason: str | None


def _shown(rows: list[AuditEntry]) -> list[AuditAnswer]:
    return [
        {
            "trial": row.trial.slug if row.trial else None,
            "created_at": row.created_at,
            "actor": row.actor,
            "action": row.action,
            "what": row.what,
            "reason": row.reason or None,
        }
        for row in rows
    ]


class TrialAudit(View):
    @documented("list_trial_audit", returns=AuditAnswer, paged=True)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Who changed, corrected, overrode, imported or exported what, and why. Newest first."""
        with queries.read(self.actor, slug):
            self.no_filters()
            return self.page(audit.entries(self.actor, slug), "-id", _shown)


class ServerAudit(View):
    @documented("list_audit", returns=AuditAnswer, paged=True)
    def get(self, request: Request) -> HttpResponseBase:
        """The same for the whole server, with keys and deleted trials."""
        entries = audit.entries(self.actor, None)
        self.no_filters()
        return self.page(entries, "-id", _shown)


class Record(View):
    @documented("export_record", files=[_MEDIA])
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        """Every event as JSON Lines, for `nextarm verify`. It has the seed once finished."""
        response = audit.export_record(self.actor, slug).response()
        response["Content-Type"] = _MEDIA
        return response
