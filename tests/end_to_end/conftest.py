"""Real server processes. They take seconds to start, so a module shares them."""

from dataclasses import dataclass

import pytest

from tests.conftest import needs
from tests.harness.api import Api
from tests.harness.installation import Installation, Server
from tests.harness.programs import Program, Redis


@dataclass
class Site:
    """Two servers on one database: embedded, or with Redis, a worker and beat."""

    installation: Installation
    servers: list[Server]
    apis: list[Api]
    redis: Redis | None = None
    worker: Program | None = None

    def verify(self, slug):
        verified = self.installation.run("verify", slug)
        assert verified.returncode == 0, verified.stderr


def open_site(installation, redis=None):
    key = installation.key()
    servers = [installation.serve(), installation.serve()]
    site = Site(installation, servers, [Api(server.url, key) for server in servers], redis)
    if redis:
        site.worker = installation.start("worker")
        installation.start("beat")
    return site


@pytest.fixture(scope="module")
def embedded(new_database):
    with new_database("sqlite") as (url, home), Installation(home, url) as installation:
        yield open_site(installation)


@pytest.fixture(scope="module")
def full(new_database):
    with (
        new_database("postgresql") as (url, home),
        needs(Redis) as redis,
        Installation(home, url, redis.url) as installation,
    ):
        yield open_site(installation, redis)


@pytest.fixture(params=["embedded", "full"])
def site(request):
    return request.getfixturevalue(request.param)
