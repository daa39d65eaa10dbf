"""The menus. A new page needs its line here, and its address in `dashboard.urls`."""

from typing import NamedTuple

from django.http import HttpRequest
from django.urls import reverse

from allocation.design import Design
from trials.access import Actor, Right


class Page(NamedTuple):
    """It stays marked on the addresses below its own."""

    label: str
    name: str
    right: Right | None
    in_every_trial: bool = False
    only: str = ""  # the kind of trial that has it, if not all do: see `_kinds`


class Link(NamedTuple):
    label: str
    url: str
    current: bool


SITE = [
    Page("Trials", "trials", None),
    Page("Index explorer", "explorer", Right.READ),
    Page("People", "people", Right.CHANGE, in_every_trial=True),
    Page("Keys", "keys", Right.CHANGE),
    Page("Health", "health", Right.READ),
]

# A tab opens on the first of its pages that the person may see.
TRIAL = {
    "Overview": [Page("Overview", "trial", Right.READ)],
    "Today": [Page("Today", "today", Right.TAKE_PART, only="schedule")],
    "Allocate": [
        Page("One", "allocate", Right.TAKE_PART),
        Page("A batch", "allocate-batch", Right.TAKE_PART),
        Page("Choose it yourself", "allocate-chosen", Right.CHANGE),
        Page("Preview", "preview", Right.READ),
    ],
    "Outcomes": [
        Page("Pending", "pending", Right.TAKE_PART),
        Page("By subject", "report", Right.TAKE_PART),
    ],
    "Arms": [Page("Arms", "arms", Right.READ, only="arms")],
    "Analysis": [
        Page("Results", "analysis", Right.READ, only="means"),
        Page("Weighted estimates", "weighting", Right.READ, only="means"),
        Page("Re-randomisation", "rerandomisation", Right.READ, only="means"),
        Page("What was learned", "learned", Right.READ, only="combinations"),
        Page("Generations", "generations", Right.READ, only="combinations"),
        Page("Report", "trial-report", Right.READ),
        Page("Proof", "proof", Right.READ),
    ],
    "Log": [
        Page("Allocations", "log", Right.READ),
        Page("Outcomes", "outcome-log", Right.READ),
        Page("Design changes", "versions", Right.READ),
        Page("Audit", "audit", Right.READ),
    ],
    "Files": [
        Page("Import outcomes", "import-outcomes", Right.TAKE_PART),
        Page("Import arms", "import-arms", Right.CHANGE, only="arms"),
        Page("Download", "downloads", None),
    ],
    "Simulate": [Page("Simulate", "simulate", Right.READ)],
    "Connect": [Page("Connect", "connect", None)],
    "Settings": [
        Page("Design", "design", Right.CHANGE),
        Page("Status", "status", Right.CHANGE),
        Page("Copy", "copy", Right.CHANGE, in_every_trial=True),
        Page("Erase a subject", "erase", Right.CHANGE),
        Page("Delete", "delete", Right.CHANGE),
    ],
}


def site_links(request: HttpRequest, actor: Actor) -> list[Link]:
    pages = [
        page
        for page in SITE
        if page.right is None
        or actor.may(page.right, None)
        or (actor.trials_with(page.right) and not page.in_every_trial)
    ]
    urls = {page.name: reverse(page.name) for page in pages}
    here = _nearest(request, urls)
    return [Link(page.label, urls[page.name], page.name == here) for page in pages]


def trial_links(
    request: HttpRequest, actor: Actor, slug: str, design: Design
) -> dict[str, list[Link]]:
    """The trial's tabs, and the pages of the open one."""
    tabs = {
        label: [
            page
            for page in pages
            if page.only in _kinds(design)
            if page.right is None or actor.may(page.right, None if page.in_every_trial else slug)
        ]
        for label, pages in TRIAL.items()
    }
    urls = {page.name: reverse(page.name, args=[slug]) for pages in tabs.values() for page in pages}
    here = _nearest(request, urls)
    links: dict[str, list[Link]] = {"tabs": [], "subtabs": []}
    for label, pages in tabs.items():
        own = [Link(page.label, urls[page.name], page.name == here) for page in pages]
        current = any(link.current for link in own)
        links["tabs"] += [Link(label, link.url, current) for link in own[:1]]
        if current and len(own) > 1:
            links["subtabs"] = own
    return links


def _kinds(design: Design) -> set[str]:
    if design.space:
        return {"", "combinations", "schedule" if design.schedule else "factors"}
    return {"", "arms", "staged" if design.outcome.type == "staged" else "means"}


def _nearest(request: HttpRequest, urls: dict[str, str]) -> str | None:
    above = [name for name, url in urls.items() if request.path.startswith(url)]
    return max(above, key=lambda name: len(urls[name]), default=None)
