"""The answers that go through the whole record, as background jobs."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from pydantic import BaseModel, Field

from allocation.design import Strict
from allocation.inference.rerandomisation import rerandomise
from allocation.inference.script import NoAnswer, Script
from allocation.inference.weighting import weighted_estimates
from allocation.progress import Progress
from trials.access import Actor, Right
from trials.analysis.totals import Level
from trials.background import alarm, jobs
from trials.models import Allocation, Amendment, Job, Look, Outcome, Trial
from trials.problems import Problem, parse
from trials.record import designs, replay
from trials.record.receipts import Once, at_most_once
from trials.record.replay import Mark
from trials.record.state import reading, unknown_trial
from trials.services.members import require_arms

MOST_ALLOCATIONS = 2_000_000
MOST_WORK = 20_000_000_000  # replays × allocations × arms, counted as ten at least
_READING = 0.2  # of a job's progress


class Replays(Strict):
    """A re-randomisation test."""

    replays: int = Field(
        1999, ge=19, le=99_999, description="B. The smallest possible p is 1 / (1 + B)."
    )


def start_test(actor: Actor, slug: str, data: object, once: Once | None = None) -> Job:
    trial, wanted = _trial(actor, slug), parse(Replays, data)
    most = MOST_WORK // (max(trial.sequence, 1) * max(trial.arms.count(), 10))
    if wanted.replays > most:
        detail = f"A trial of this size can be replayed {most:,} times at most."
        raise Problem(422, "limit_exceeded", detail, "replays")
    return _start(actor, trial, run_test, wanted, once)


def start_weighting(actor: Actor, slug: str, data: object, once: Once | None = None) -> Job:
    return _start(actor, _trial(actor, slug), run_weighting, parse(Level, data), once)


def started(actor: Actor, slug: str, function: jobs.JobFunction) -> QuerySet[Job]:
    """The trial's jobs of `run_test` or of `run_weighting`, newest first."""
    path = f"{__name__}.{function.__name__}"
    return Job.objects.filter(trial=_trial(actor, slug), function=path).order_by("-created_at")


def find(actor: Actor, slug: str, function: jobs.JobFunction, job_id: UUID | str) -> Job:
    try:
        return started(actor, slug, function).get(pk=job_id)
    except (Job.DoesNotExist, ValidationError):
        raise Problem(404, "unknown_job", "This trial has no such analysis.") from None


def cancel(actor: Actor, slug: str, function: jobs.JobFunction, job_id: UUID | str) -> Job:
    jobs.cancel_as(actor, find(actor, slug, function, job_id))
    return find(actor, slug, function, job_id)


def run_test(job: Job, progress: Progress) -> Any:
    if Look.objects.filter(trial=job.trial, first_act__lte=_end(job).version).exists():
        raise Problem(
            409,
            "stopping_rule_acted",
            "A stopping rule has acted, and under another draw it would have acted differently, on "
            "subjects whose outcomes nobody knows. The confidence sequences still hold.",
        )
    return _answer(job, progress, rerandomise, job.parameters["replays"])


def run_weighting(job: Job, progress: Progress) -> Any:
    return _answer(job, progress, weighted_estimates, job.parameters["confidence"])


def read_script(trial: Trial, end: Mark, progress: Progress) -> Script:
    script = Script(designs.at_version(trial, 1))
    for run in replay.runs(trial, replay.START, end):
        first = run[0]
        if isinstance(first, Allocation):
            batch = [row for row in run if isinstance(row, Allocation)]
            arms, chances = [row.arm for row in batch], [row.probability for row in batch]
            script.allocate(arms, chances, first.origin, first.eligible_arms, first.stratum)
        elif isinstance(first, Amendment):
            design = designs.after(script.design, first)
            if designs.difference(script.design, design):
                script.amend(design)
        for row in run:
            if isinstance(row, Outcome) and _moves(row):
                script.settle(row.sequence, row.status, row.value, row.kind == "correction")
        progress(first.position / sum(end))
    return script


def _moves(row: Outcome) -> bool:
    """A held or late report is in the log, but changes nothing that counts."""
    return (row.status_before, row.value_before) != (row.status, row.value)


def _trial(actor: Actor, slug: str) -> Trial:
    actor.require(Right.READ, slug)
    trial = Trial.objects.filter(slug=slug).first()
    if trial is None:
        raise unknown_trial()
    return trial


def _start(
    actor: Actor, trial: Trial, function: jobs.JobFunction, wanted: BaseModel, once: Once | None
) -> Job:
    with reading(trial.slug) as state:
        require_arms(state.design, "This analysis")
    if trial.sequence > MOST_ALLOCATIONS:
        detail = f"This is limited to {MOST_ALLOCATIONS:,} allocations. The sequences are not."
        raise Problem(422, "limit_exceeded", detail)
    parameters = wanted.model_dump() | {"as_of": Mark.now(trial)._asdict()}
    job_id = at_most_once(once, lambda: str(jobs.start(actor, function, parameters, trial).pk))
    alarm.ring(trial.slug)  # The first ring came before the job was committed.
    return find(actor, trial.slug, function, job_id)


def _end(job: Job) -> Mark:
    return Mark(**job.parameters["as_of"])


def _answer(job: Job, progress: Progress, method: Callable[..., BaseModel], setting: float) -> Any:
    assert job.trial is not None
    seed = bytes.fromhex(job.trial.seed)
    try:
        script = read_script(job.trial, _end(job), lambda share: progress(_READING * share))
        found = method(script, seed, setting, lambda s: progress(_READING + (1 - _READING) * s))
    except NoAnswer as refusal:
        raise Problem(409, refusal.code, str(refusal)) from None
    return found.model_dump(mode="json")
