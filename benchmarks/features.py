"""Every feature through HTTP, the dashboard and the commands, small and large, on both databases.

A cell is the median time of one call with nothing else going on, in requests to the serving
baseline. Name the tables to run only those: policies, sizes, trials.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, product
from statistics import median
from typing import Any

import httpx

from allocation.policies.registry import POLICIES, policy_name
from benchmarks import calls
from benchmarks.calls import Calls
from benchmarks.load import serving_baseline
from benchmarks.sites import Site, both_forms
from tests.harness.programs import Postgres

Table = Iterator[tuple[str, Calls]]

_ARMS = (2, 100, 10_000)
_NEEDED = {"explore_then_commit": {"m": 2}}


def policies(site: Site) -> Table:
    for policy, kind, arms in product(POLICIES, ("binary", "numeric"), _ARMS):
        name = policy_name(policy)
        design: dict[str, Any] = {"policy": {"name": name, **_NEEDED.get(name, {})}}
        trial = site.trial(observed=100, arms=arms, outcome={"type": kind}, horizon=10**6, **design)
        yield f"{name}, {kind}, {arms:,} arms", calls.deciding(site, trial.slug)
    stages = [{"key": "on", "reward": 1, "next": {"on": 0.9}}]
    for arms in _ARMS:
        projects = [{"key": str(number), "stages": stages} for number in range(arms)]
        slug = site.api.create_trial(site.new_slug(), projects, outcome={"type": "staged"})
        yield f"gittins, staged, {arms:,} arms", calls.deciding(site, slug, "on", batches=False)
    for slots in (3, 32, 400):
        schedule, slug = {"slots": slots, "activities": list("abcdefgh")}, site.new_slug()
        site.api.call("POST", "trials", slug=slug, schedule=schedule)
        yield f"genetic, {slots} slots", calls.deciding(site, slug)


def sizes(site: Site) -> Table:
    for arms, observed in [(2, 100), (100, 100), (10_000, 100), (10, 10**6)]:
        slug = site.trial(pending=50, observed=observed, arms=arms).slug
        yield f"{arms:,} arms, {observed:,} outcomes", calls.of_a_trial(site, slug)


def trials(site: Site) -> Table:
    for wanted in (1, 1000):
        slugs = [site.trial(observed=20).slug for _ in range(wanted)]
        yield f"{wanted:,} more trials", calls.of_the_site(site, slugs)


def seconds(call: Callable[[], object]) -> float:
    """The median of up to 21 calls, in about half a second."""
    times: list[float] = []
    while len(times) < 21 and sum(times) < 0.5:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return median(times)


def show(table: Table, unit: float, across: bool) -> None:
    """`across` puts the table's cases side by side, where they are fewer than its calls."""
    cells = {
        case: {name: f"{seconds(call) / unit:,.1f}" for name, call in its.items()}
        for case, its in table
    }
    if across:
        names = dict.fromkeys(name for row in cells.values() for name in row)
        cells = {name: {case: row.get(name, "") for case, row in cells.items()} for name in names}
    columns = dict.fromkeys(column for row in cells.values() for column in row)
    print(" " * 44, *columns, sep="  ")
    for label, row in cells.items():
        print(f"{label:<44}", *(row.get(each, "").rjust(len(each)) for each in columns), sep="  ")
    print(flush=True)


def main() -> None:
    tables = [each for each in (policies, sizes, trials) if each.__name__ in sys.argv[1:]]
    with Postgres(durable=True) as postgres:
        with serving_baseline(postgres) as baseline, httpx.Client(trust_env=False) as client:
            ask = partial(client.post, f"{baseline.url}/api/v1/trials/baseline/allocations")
            subjects = map(str, count())
            unit = seconds(lambda: ask(json={"subject": next(subjects)}).raise_for_status())
        for name, site in both_forms(postgres):
            print(f"{name}, in units of {unit * 1000:.1f} ms\n")
            for table in tables or (policies, sizes, trials):
                show(table(site), unit, across=table is not policies)


if __name__ == "__main__":
    main()
