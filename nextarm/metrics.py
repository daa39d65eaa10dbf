"""Prometheus metrics: this server's requests, and the trials' figures from the database."""

import os
from collections.abc import Iterator

from django.db.models import Count, Max, Sum
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from rest_framework.request import Request

from trials.access import Right
from trials.api.base import View
from trials.background.tasks import behind
from trials.models import Heartbeat, Job, Preparation, Trial

REQUESTS = Histogram(
    "nextarm_request_seconds",
    "Time taken to answer.",
    ["view", "method", "status"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
    registry=None,
)


@extend_schema(exclude=True)
class Metrics(View):
    def get(self, request: Request) -> HttpResponse:
        self.actor.require(Right.READ, None)
        registry = CollectorRegistry()
        registry.register(_Stored())
        # `serve` names a folder, through which its processes add up their requests.
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


class _Stored(Collector):
    def collect(self) -> Iterator[Metric]:
        allocations = CounterMetricFamily("nextarm_allocations", "Of all kinds.", labels=["trial"])
        outcomes = CounterMetricFamily("nextarm_outcomes", "Rows in the log.", labels=["trial"])
        pending = GaugeMetricFamily("nextarm_pending", "Awaiting an outcome.", labels=["trial"])
        trials = Trial.objects.exclude(status="archived").annotate(waiting=Sum("totals__pending"))
        figures = trials.values_list("slug", "sequence", "outcomes", "waiting")
        for slug, allocated, logged, waiting in figures:
            allocations.add_metric([slug], allocated)
            outcomes.add_metric([slug], logged)
            pending.add_metric([slug], waiting or 0)
        yield from (allocations, outcomes, pending)

        jobs = GaugeMetricFamily("nextarm_jobs", "Background jobs.", labels=["status"])
        for status, count in Job.objects.values_list("status").annotate(Count("pk")):
            jobs.add_metric([status], count)
        yield jobs

        lag = behind(Preparation.objects.all()).aggregate(events=Sum("lag"))["events"]
        yield GaugeMetricFamily("nextarm_worker_lag_events", "Not yet followed.", lag or 0)
        seen = Heartbeat.objects.aggregate(last=Max("seen_at"))["last"]
        moment = seen.timestamp() if seen else 0
        yield GaugeMetricFamily("nextarm_worker_seen_timestamp_seconds", "Its last round.", moment)
