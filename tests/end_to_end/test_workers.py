"""Celery and Redis make decisions quicker, and are never needed for them."""

import signal

import psycopg
import redis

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
    assert full.installation.run("check_workers").returncode == 0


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
