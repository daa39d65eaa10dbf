"""Celery and Redis make decisions quicker, and are never needed for them."""

import signal
from random import Random
from unittest.mock import patch

import httpx
import psycopg
import pytest
import redis

from allocation.indices import cache
from nextarm.handler import Handler
from tests.conftest import connected_to
from tests.harness.api import Api
from tests.harness.programs import eventually


def ask(site, sql, *values):
    with psycopg.connect(site.installation.database_url) as connection:
        return connection.execute(sql, values).fetchone()[0]


def caught_up(site, slug):
    lag = "t.version + t.sequence + t.outcomes - p.position"
    tables = "trials_trial t JOIN trials_preparation p ON p.trial_id = t.id"
    return ask(site, f"SELECT {lag} FROM {tables} WHERE slug = %s", slug) == 0


def take_turns(api, trial, count):
    for turn in range(count):
        api.report(trial, api.allocate(trial), turn % 2)


def test_a_worker_prepares_indices_before_anyone_asks(full):
    before = ask(full, "SELECT count(*) FROM trials_tile")
    trial = full.apis[0].create_trial("ahead", policy={"name": "gittins", "discount": 0.93})
    eventually(lambda: caught_up(full, trial))
    assert ask(full, "SELECT count(*) FROM trials_tile") > before
    eventually(lambda: full.installation.run("check_workers").returncode == 0)


@pytest.mark.parametrize("kind", ["binary", "numeric"])
def test_nineteen_in_twenty_decisions_compute_no_index_and_none_depends_on_the_worker(full, kind):
    # Decisions are made in this process, where they can be watched. Outcomes wake the worker.
    server, installation = full.apis[0], full.installation
    watched = Api("http://localhost", installation.key(), httpx.WSGITransport(Handler()))
    trial = server.create_trial(kind, "abcde", outcome={"type": kind})
    cache.recent_tiles.clear()
    random, computing = Random(0), 0
    with connected_to(installation.database_url, installation.home):
        for turn in range(120):
            if turn % 10 == 0:
                eventually(lambda: caught_up(full, trial))
            with patch.object(cache, "compute_tile", wraps=cache.compute_tile) as compute:
                allocation = watched.allocate(trial)
            computing += compute.called
            value = random.gauss(0.1 * "abcde".index(allocation["arm"]), 0.5)
            server.report(trial, allocation, value if kind == "numeric" else int(value > 0.3))
    assert computing <= 6
    full.verify(trial)  # It repeats every decision, and reads none of the worker's tiles.


def test_with_the_worker_stopped_a_burst_makes_one_task_and_decisions_stay_fresh(full):
    api = full.apis[0]
    full.worker.kill()
    trial = api.create_trial("burst", policy={"name": "gittins", "discount": 0.8})
    api.report_batch(trial, [{"arm": "a", "value": 1}, {"arm": "b", "value": 0}])
    assert full.apis[1].allocate(trial)["arm"] == "a"
    take_turns(api, trial, 100)
    assert api.total(trial, "observed") == 102

    def queued():
        messages = redis.Redis.from_url(full.redis.url).lrange("celery", 0, -1)
        return sum(b"burst" in message for message in messages)

    assert eventually(queued) == 1
    full.worker.start()
    eventually(lambda: caught_up(full, trial))
    full.verify(trial)


def test_requests_go_on_with_redis_frozen_flushed_or_gone_and_work_is_found_afterwards(full):
    api = full.apis[0]
    trial = api.create_trial("away")
    full.redis.signal(signal.SIGSTOP)
    take_turns(api, trial, 20)
    full.redis.signal(signal.SIGCONT)
    redis.Redis.from_url(full.redis.url).flushall()
    take_turns(api, trial, 20)
    full.redis.kill()
    take_turns(api, trial, 20)
    assert api.get(f"{api.url}/readyz").status_code == 200
    full.redis.start()
    eventually(lambda: caught_up(full, trial))
    assert api.total(trial, "observed") == 60
