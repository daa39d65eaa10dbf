"""A running installation to measure: durable commits, keys checked, and a staff login."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.load import Target
from tests.harness.api import Api
from tests.harness.installation import Installation, log_in
from tests.harness.programs import Postgres, Redis

_BATCH = 10_000


class Site:
    def __init__(self, installation: Installation, workers: int) -> None:
        self.installation = installation
        self.server = installation.serve(workers)
        self.api = Api(self.server.url, self.server.printed("Key"))
        self.browser = log_in(self.server)
        self._client, self._slugs = installation.key("client"), count()
        self.trial().load("live", "warm", seconds=3)

    def new_slug(self) -> str:
        return f"t{next(self._slugs)}"

    def trial(self, pending: int = 0, observed: int = 0, arms: int = 10, **design: Any) -> Target:
        """A new trial. Its pending subjects are p1, p2 and so on."""
        slug = self.api.create_trial(self.new_slug(), list(map(str, range(arms))), **design)
        for done in range(0, observed, _BATCH):
            batch = enumerate(self.api.allocate_batch(slug, count=min(_BATCH, observed - done)))
            # Rates of 20% to 38%, as in load.lua.
            wins = [(a["id"], n * 37 % 100 < 20 + 2 * (int(a["arm"]) % 10)) for n, a in batch]
            self.api.report_batch(slug, [{"allocation": a, "value": int(won)} for a, won in wins])
        for done in range(0, pending, _BATCH):
            numbers = range(done + 1, min(done + _BATCH, pending) + 1)
            self.api.allocate_batch(slug, subjects=[f"p{n}" for n in numbers])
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


def both_forms(postgres: Postgres) -> Iterator[tuple[str, Site]]:
    for name, database in (("PostgreSQL", postgres), ("SQLite", None)):
        with site(database) as running:
            yield name, running
