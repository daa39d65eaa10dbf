"""Plays the sample trials through the services, as their clients would."""

import secrets
from contextlib import suppress

from dashboard.demo.samples import SAMPLES, Sample, project
from trials import queries
from trials.access import SERVER, Actor
from trials.models import Trial
from trials.problems import Problem
from trials.services.allocations import allocate_batch
from trials.services.amendments import add_arm, amend_trial
from trials.services.outcomes import report_batch
from trials.services.trials import create_trial, delete_trial

DEMO = Actor("demo", "demo", SERVER.rights)

# A sample that has run its course starts again, so a demo that is left on never fills a disk.
_MOST_ALLOCATIONS = 50_000
_MOST_ARMS = 100
_FEWEST_PROJECTS = 4


def create_missing() -> None:
    for sample in SAMPLES:
        if not Trial.objects.filter(slug=sample.design["slug"]).exists():
            _create(sample)


def move(tick: int) -> None:
    """A sample that a visitor has paused, finished or deleted is left as it is."""
    running = Trial.objects.filter(simulated=True, status="running").values_list("slug", flat=True)
    for sample in SAMPLES:
        if tick % sample.every == 0 and sample.design["slug"] in running:
            _step(sample)


def _create(sample: Sample) -> None:
    create_trial(DEMO, sample.design, simulated=True)
    for _ in range(sample.head_start):
        _step(sample)


def _step(sample: Sample) -> None:
    # A visitor may have changed the trial, or no project be worth funding. The next step goes on.
    with suppress(Problem):
        _report_and_ask(sample)


def _report_and_ask(sample: Sample) -> None:
    """Report the last batch and ask for the next, so that there is always one pending."""
    slug = sample.design["slug"]
    _report(sample)
    with queries.read(DEMO, slug) as state:
        trial, arms = state.trial, len(state.design.arms)
        full = trial.enrolled + sample.batch > (trial.horizon or _MOST_ALLOCATIONS)
        staged = state.design.outcome.type == "staged"
        promising = sum(view.advice == "go_on" for view in state.engine.describe())
    if full or (staged and arms >= _MOST_ARMS):
        amend_trial(DEMO, slug, {"status": "archived"})
        delete_trial(DEMO, slug)
        _create(sample)
        return
    if staged and promising < _FEWEST_PROJECTS:
        add_arm(DEMO, slug, project(arms))
    subjects = [f"{sample.subject}-{secrets.token_hex(3)}" for _ in range(sample.batch)]
    allocate_batch(DEMO, slug, {"subjects": subjects})


def _report(sample: Sample) -> None:
    """Only for its own subjects: those that a visitor allocates are the visitor's to report."""
    with queries.read(DEMO, sample.design["slug"]) as state:
        pending = queries.allocations(state, {"status": "pending"})
        own = pending.filter(subject__startswith=f"{sample.subject}-", answered=False)
        design, views = state.design, state.engine.describe()
        outcomes = [
            {
                "subject": row.subject,
                "value": sample.outcome(
                    design.payload(row.arm, row.combination)
                    if design.space
                    else design.arms[row.arm],
                    views[row.arm].stage,
                    row.sequence,
                ),
            }
            for row in own[:1000]
        ]
    if outcomes:
        report_batch(DEMO, sample.design["slug"], {"outcomes": outcomes})
