"""Asking and reporting under load, beside the serving baseline. Needs PostgreSQL, Redis and wrk.

Each figure is the median of three rounds, and each round measures the baseline anew.
"""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from benchmarks.load import Measured, serving_baseline
from benchmarks.sites import Site, both_forms
from tests.harness.programs import Postgres

_ROUNDS = 3


def cases(site: Site) -> Iterator[tuple[str, int, Measured]]:
    for connections in (16, 64):
        yield "single allocations", connections, site.trial().load("ask", "s", connections)
        yield "each with its outcome", connections, site.trial().load("live", "s", connections)
    yield "single outcomes", 16, site.trial(pending=40_000).load("report", "p")
    yield "allocations by 1,000", 4, site.trial().load("ask", "s", 4, 1000, 3)
    yield "outcomes by 1,000", 4, site.trial(pending=300_000).load("report", "p", 4, 1000, 3)


def ageing(site: Site) -> float:
    """The rate after a million outcomes, over an empty trial's."""
    old = site.trial(observed=1_000_000)
    return median(
        old.load("live", f"s{at}-").rate / site.trial().load("live", "s").rate
        for at in range(_ROUNDS)
    )


def main() -> None:
    with Postgres(durable=True) as postgres, serving_baseline(postgres) as baseline:
        for name, site in both_forms(postgres):
            rows = defaultdict(list)
            for at in range(_ROUNDS):
                base = {
                    each: baseline.load("ask", f"{name}{at}-{each}-", each) for each in (16, 64)
                }
                for case, connections, (rate, p99) in [
                    *(("the baseline", *each) for each in base.items()),
                    *cases(site),
                ]:
                    against = base[max(connections, 16)]
                    rows[case, connections].append(
                        (rate, rate / against.rate, p99, p99 / against.p99)
                    )
            print(f"{name:<23}connections   a second  × baseline   p99, ms  × baseline")
            for (case, connections), rounds in rows.items():
                figures = map(median, zip(*rounds, strict=True))
                line = "{:>11,.0f}{:>12.1f}{:>10.1f}{:>12.2f}".format(*figures)
                print(f"  {case:<23}{connections:>9}{line}", flush=True)
            print(f"  after a million outcomes, {ageing(site):.2f} of an empty trial's rate\n")


if __name__ == "__main__":
    main()
