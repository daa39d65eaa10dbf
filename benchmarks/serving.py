"""Asking and reporting over HTTP, beside the serving baseline. Needs PostgreSQL, Redis and wrk.

python -m benchmarks.serving [--old]    (--old: also after a million outcomes)
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from benchmarks.load import Measured, Target, serving_baseline
from tests.harness.api import Api
from tests.harness.installation import Installation
from tests.harness.programs import Postgres, Redis

_ARMS = [str(number) for number in range(10)]
_BATCH = 10_000


class Site:
    """A running installation, with the default policy, a client's key and durable commits."""

    def __init__(self, installation: Installation, workers: int) -> None:
        key = installation.key()
        self.server = installation.serve(workers)
        self.api = Api(self.server.url, key)
        self._client, self._slugs = installation.key("client"), count()
        self.trial().load("live", "warm", seconds=3)

    def trial(self, pending: int = 0, observed: int = 0) -> Target:
        """A new trial. Its pending subjects are p1, p2 and so on."""
        slug = self.api.create_trial(f"t{next(self._slugs)}", _ARMS)
        for _ in range(observed // _BATCH):
            batch = enumerate(self.api.allocate_batch(slug, count=_BATCH))
            values = [(a["id"], int(n * 37 % 100 < 20 + 2 * int(a["arm"]))) for n, a in batch]
            self.api.report_batch(slug, [{"allocation": a, "value": v} for a, v in values])
        for first in range(1, pending, _BATCH):
            self.api.allocate_batch(slug, subjects=[f"p{n}" for n in range(first, first + _BATCH)])
        return Target(self.server.url, slug, self._client)


@contextmanager
def site(postgres: Postgres | None) -> Iterator[Site]:
    """The full form, or without PostgreSQL the embedded one."""
    with tempfile.TemporaryDirectory() as home:
        if postgres is None:
            with Installation(Path(home)) as installation:
                yield Site(installation, 1)
            return
        url = postgres.url(postgres.new_database())
        with Redis() as redis, Installation(Path(home), url, redis.url) as installation:
            installation.start("worker")
            installation.start("beat")
            yield Site(installation, 2)


def cases(site: Site) -> Iterator[tuple[str, int, Measured]]:
    for connections in (16, 64):
        yield "single allocations", connections, site.trial().load("ask", "s", connections)
        yield "each with its outcome", connections, site.trial().load("live", "s", connections)
    yield "single outcomes", 16, site.trial(pending=60_000).load("report", "p")
    yield "allocations by 1,000", 4, site.trial().load("ask", "s", 4, 1000)
    yield "outcomes by 1,000", 4, site.trial(pending=300_000).load("report", "p", 4, 1000, 3)


def main() -> None:
    with Postgres(durable=True) as postgres:
        with serving_baseline(postgres) as target:
            baseline = {each: target.load("ask", f"c{each}-", each) for each in (16, 64)}
        for connections, (rate, p99) in baseline.items():
            print(f"baseline, {connections} connections: {rate:,.0f} a second, p99 {p99:.0f} ms")
        for name, database in (("PostgreSQL", postgres), ("SQLite", None)):
            with site(database) as running:
                for case, connections, (rate, p99) in cases(running):
                    base = baseline[max(connections, 16)]
                    print(
                        f"{name:<11}{case:<23}{connections:>3} connections {rate:>8,.0f} a second "
                        f"{rate / base.rate:>6.1f}×   p99 {p99:>6.1f} ms {p99 / base.p99:>5.2f}×"
                    )
                if "--old" in sys.argv:
                    young = running.trial().load("live", "s").rate
                    old = running.trial(observed=1_000_000).load("live", "s").rate
                    print(f"{name:<11}after a million outcomes: {old / young:.2f} of a new trial's")


if __name__ == "__main__":
    main()
