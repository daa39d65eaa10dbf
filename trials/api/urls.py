"""Addresses under /api/v1/. A trailing slash makes no difference."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, re_path
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.views import SpectacularJSONAPIView

from trials.api import errors
from trials.api.base import View
from trials.api.views import (
    allocations,
    analysis,
    arms,
    combinations,
    files,
    keys,
    outcomes,
    record,
    trials,
)
from trials.problems import Problem

_TRIAL = r"trials/(?P<slug>[A-Za-z0-9_-]+)"
_ALLOCATION = rf"{_TRIAL}/allocations/(?P<id>[^/]+)"


def _route(address: str, view: type[View]) -> URLPattern:
    return re_path(rf"^{address}/?$", view.as_view())


@csrf_exempt
@login_not_required
def _unknown(request: HttpRequest) -> HttpResponse:
    return errors.handle(Problem(404, "not_found", "No such address. /api/docs/ lists them all."))


# The busiest come first.
urlpatterns = [
    _route(f"{_TRIAL}/allocations", allocations.Allocations),
    _route(f"{_TRIAL}/outcomes", outcomes.Outcomes),
    _route(f"{_TRIAL}/allocations/batch", allocations.AllocationBatches),
    _route(f"{_TRIAL}/outcomes/batch", outcomes.OutcomeBatches),
    _route(_ALLOCATION, allocations.OneAllocation),
    _route(f"{_ALLOCATION}/explanation", allocations.Explanation),
    _route(f"{_ALLOCATION}/corrections", outcomes.Corrections),
    _route(f"{_TRIAL}/erasures", outcomes.Erasures),
    _route(f"{_TRIAL}/arms", arms.Arms),
    _route(f"{_TRIAL}/arm-batches", arms.ArmBatches),
    # A key is any text, slashes included.
    _route(f"{_TRIAL}/arms/(?P<key>.+?)", arms.OneArm),
    _route(f"{_TRIAL}/imports", files.Imports),
    _route(f"{_TRIAL}/imports/preview", files.ImportPreviews),
    _route(f"{_TRIAL}/imports/(?P<id>[^/]+)", files.OneImport),
    _route(f"{_TRIAL}/arm-imports", files.ArmImports),
    _route(f"{_TRIAL}/arm-imports/preview", files.ArmImportPreviews),
    _route(f"{_TRIAL}/export", files.Export),
    _route(f"{_TRIAL}/sheet", files.Sheet),
    _route(f"{_TRIAL}/analysis", analysis.Totals),
    _route(f"{_TRIAL}/analysis/rerandomisations", analysis.Tests),
    _route(f"{_TRIAL}/analysis/rerandomisations/(?P<id>[^/]+)", analysis.OneTest),
    _route(f"{_TRIAL}/analysis/weighted-estimates", analysis.Weightings),
    _route(f"{_TRIAL}/analysis/weighted-estimates/(?P<id>[^/]+)", analysis.OneWeighting),
    _route(f"{_TRIAL}/generations", combinations.Generations),
    _route(f"{_TRIAL}/generations/upcoming", combinations.UpcomingMembers),
    _route(f"{_TRIAL}/learned", combinations.WhatWasLearned),
    _route(f"{_TRIAL}/schemata", combinations.Schemata),
    _route(f"{_TRIAL}/preview", arms.Previews),
    _route(f"{_TRIAL}/versions", trials.Versions),
    _route(f"{_TRIAL}/audit", record.TrialAudit),
    _route(f"{_TRIAL}/record", record.Record),
    _route("audit", record.ServerAudit),
    _route(f"{_TRIAL}/copies", trials.Copies),
    _route(_TRIAL, trials.OneTrial),
    _route("trials", trials.Trials),
    _route("keys", keys.Keys),
    _route(r"keys/(?P<id>[0-9]{1,18})", keys.OneKey),
    re_path(r"^schema/?$", SpectacularJSONAPIView.as_view(), name="api-schema"),
    re_path("", _unknown),
]
