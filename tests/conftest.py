"""Every test that touches a database runs twice: on SQLite, and on a PostgreSQL of its own."""

import os
import shutil
import tempfile
import threading
from contextlib import contextmanager
from datetime import timedelta

import django
import httpx
import pytest
from django.conf import settings
from django.db import connections
from django.test.utils import setup_test_environment
from django.utils import timezone

from nextarm import environment
from tests.harness.api import Api
from tests.harness.installation import Installation
from tests.harness.programs import Missing, Postgres, Redis

# Whatever the shell has set, a test never sees somebody's real trials.
_HOME = tempfile.TemporaryDirectory()
for _name in [name for name in os.environ if name.startswith("NEXTARM_")]:
    del os.environ[_name]
os.environ.update(NEXTARM_HOME=_HOME.name, DATABASE_URL="", REDIS_URL="")
os.environ["DJANGO_SETTINGS_MODULE"] = "nextarm.settings"
django.setup()
setup_test_environment()


def needs(make):
    """What `make` returns. A missing program skips the test, except in CI, where it fails."""
    try:
        return make()
    except Missing as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))


@contextmanager
def connected_to(url, home):
    """Point this process's Django at another database."""
    before = settings.DATABASES["default"]
    connection = _connect(environment.database(url, home))
    try:
        yield
    finally:
        # One that lingered would serve the next test from this database.
        for thread in threading.enumerate():
            if thread.name == "rush":
                thread.join()
        connection.close()
        if url:
            connection.close_pool()
        _connect(before)


def _connect(database):
    settings.DATABASES["default"] = database
    connections.settings = connections.configure_settings(settings.DATABASES)
    connections["default"] = connections.create_connection("default")
    return connections["default"]


@pytest.fixture(scope="session")
def postgres():
    with needs(Postgres) as server:
        yield server


@pytest.fixture
def redis():
    with needs(Redis) as server:
        yield server


@pytest.fixture(scope="session")
def new_database(request, tmp_path_factory):
    """Makes an empty, migrated database of either kind, and yields its address and folder."""
    from trials.management.base import migrate

    templates = {}

    @contextmanager
    def make(kind):
        home = tmp_path_factory.mktemp("home")
        postgres = request.getfixturevalue("postgres") if kind == "postgresql" else None
        if kind not in templates:
            name, folder = postgres and postgres.new_database(), tmp_path_factory.mktemp(kind)
            with connected_to(postgres.url(name) if postgres else "", folder):
                migrate()
            templates[kind] = name or folder / "nextarm.sqlite3"
        if postgres:
            name = postgres.new_database(templates[kind])
            yield postgres.url(name), home
            postgres.drop_database(name)
        else:
            shutil.copy(templates[kind], home)
            yield "", home

    return make


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, new_database):
    """This process's Django, on a new database."""
    with new_database(request.param) as (url, home), connected_to(url, home):
        yield url, home


@pytest.fixture
def let_hours_pass(monkeypatch):
    """Moves this process's clock on."""

    def move(hours):
        monkeypatch.setattr(timezone, "now", lambda: real_now() + moved[0])
        moved[0] += timedelta(hours=hours)

    real_now, moved = timezone.now, [timedelta()]
    return move


@pytest.fixture
def installation(database):
    """The `nextarm` command, on the same database."""
    url, home = database
    with Installation(home, url) as installation:
        yield installation


@pytest.fixture
def api(database):
    """The API in this process, with an admin's key and no background work."""
    from nextarm.handler import Handler
    from trials.access import COMMAND_LINE
    from trials.services.keys import create_key

    _, key = create_key(COMMAND_LINE, {"name": "admin", "role": "admin"})
    return Api("http://localhost", key, httpx.WSGITransport(Handler()))
