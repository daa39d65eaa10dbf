"""What a trial has shown. Whoever may read its results may also start an analysis of them."""

from datetime import datetime
from typing import Any, ClassVar, Literal

from django.http import HttpResponseBase
from rest_framework.request import Request
from typing_extensions import TypedDict

from allocation.inference.answers import Analysis
from allocation.inference.rerandomisation import Rerandomisation
from allocation.inference.weighting import WeightedEstimates
from trials import queries
from trials.analysis import replays, totals
from trials.analysis.replays import Replays
from trials.analysis.totals import Level
from trials.api.base import View, answer
from trials.api.schema import ProblemDocument, documented
from trials.background.jobs import JobFunction
from trials.models import Job, JobStatus


class RecordMark(TypedDict):
    """How much of the record was analysed: all that there was when the job was asked for."""

    allocations: int
    outcomes: int
    version: int


class _AnalysisJob(TypedDict):
    id: str
    url: str
    status: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: float
    actor: str
    created_at: datetime
    as_of: RecordMark
    problem: ProblemDocument | None


class RerandomisationJob(_AnalysisJob):
    """It ends with a `result` or, where the test's conditions fail, with a `problem`."""

    result: Rerandomisation | None


class WeightingJob(_AnalysisJob):
    """It ends with a `result` or, where the method's conditions fail, with a `problem`."""

    result: WeightedEstimates | None


class Totals(View):
    @documented("get_analysis", returns=Analysis, query=Level)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Each arm's chance of being best, expected loss and interval; the stopping advice."""
        with queries.read(self.actor, slug) as state:
            return answer(totals.analysis(state, self.filters))


class _Jobs(View):
    address: ClassVar[str]
    function: ClassVar[JobFunction]

    def show(self, job: Job) -> dict[str, Any]:
        own = ("id", "status", "progress", "actor", "created_at")
        return {name: getattr(job, name) for name in own} | {
            "url": f"/api/v1/trials/{self.kwargs['slug']}/analysis/{self.address}/{job.pk}",
            "as_of": job.parameters["as_of"],
            "result": job.result if job.status == JobStatus.DONE else None,
            "problem": job.result if job.status == JobStatus.FAILED else None,
        }

    def accepted(self, job: Job) -> HttpResponseBase:
        shown = self.show(job)
        response = answer(shown, 202)
        response["Location"] = shown["url"]
        return response

    def listed(self, slug: str) -> HttpResponseBase:
        started = replays.started(self.actor, slug, type(self).function)
        self.no_filters()
        return self.page(started, "-created_at", lambda jobs: list(map(self.show, jobs)), 10)

    def found(self, slug: str, id: str) -> HttpResponseBase:
        return answer(self.show(replays.find(self.actor, slug, type(self).function, id)))

    def cancelled(self, slug: str, id: str) -> HttpResponseBase:
        return answer(self.show(replays.cancel(self.actor, slug, type(self).function, id)))


class _OfTests(_Jobs):
    address, function = "rerandomisations", replays.run_test


class _OfWeightings(_Jobs):
    address, function = "weighted-estimates", replays.run_weighting


class Tests(_OfTests):
    @documented("start_rerandomisation", Replays, RerandomisationJob, [202])
    def post(self, request: Request, slug: str) -> HttpResponseBase:
        """Start a test of "no arm changes any subject's outcome", by replaying the design."""
        return self.accepted(replays.start_test(self.actor, slug, self.body, self.once))

    @documented("list_rerandomisations", returns=RerandomisationJob, paged=True)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Those of the last 30 days, newest first."""
        return self.listed(slug)


class OneTest(_OfTests):
    @documented("get_rerandomisation", returns=RerandomisationJob)
    def get(self, request: Request, slug: str, id: str) -> HttpResponseBase:
        """Its progress and, once it has ended, its p-value or why there is none."""
        return self.found(slug, id)

    @documented("cancel_rerandomisation", returns=RerandomisationJob)
    def delete(self, request: Request, slug: str, id: str) -> HttpResponseBase:
        """One that is already done stays done."""
        return self.cancelled(slug, id)


class Weightings(_OfWeightings):
    @documented("start_weighted_estimates", Level, WeightingJob, [202])
    def post(self, request: Request, slug: str) -> HttpResponseBase:
        """Start on adaptively weighted estimates, for a design with a floor."""
        return self.accepted(replays.start_weighting(self.actor, slug, self.body, self.once))

    @documented("list_weighted_estimates", returns=WeightingJob, paged=True)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Those of the last 30 days, newest first."""
        return self.listed(slug)


class OneWeighting(_OfWeightings):
    @documented("get_weighted_estimates", returns=WeightingJob)
    def get(self, request: Request, slug: str, id: str) -> HttpResponseBase:
        """Its progress and, once it has ended, the estimates or why there are none."""
        return self.found(slug, id)

    @documented("cancel_weighted_estimates", returns=WeightingJob)
    def delete(self, request: Request, slug: str, id: str) -> HttpResponseBase:
        """One that is already done stays done."""
        return self.cancelled(slug, id)
