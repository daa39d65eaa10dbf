"""Things break under load from clients that retry. Whatever was acknowledged is there, once."""

import resource
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import httpx
import psutil
import psycopg

from tests.conftest import needs
from tests.end_to_end.conftest import open_site
from tests.harness.api import Api, refusal
from tests.harness.installation import Installation
from tests.harness.programs import Postgres, Redis, eventually


class Clients:
    """Half name their subjects, and half rely on an idempotency key."""

    def __init__(self, apis, trial):
        self.apis, self.trial = apis, trial
        self.acknowledged, self.refusals = {}, []
        self.stop, self.deadline = threading.Event(), time.monotonic() + 300

    def take_part(self, client):
        for turn in count():
            if self.stop.is_set():
                return
            name = f"{client}-{turn}"
            ask = (
                {"json": {"subject": name}}
                if client % 2
                else {"headers": {"Idempotency-Key": name}}
            )
            allocation = self.insist(client, "allocations", **ask)
            value = int(turn % 3 == 0)
            self.insist(client, "outcomes", json={"allocation": allocation["id"], "value": value})
            self.acknowledged[allocation["id"]] = allocation["arm"], value
            time.sleep(0.01)

    def insist(self, client, what, **request):
        for attempt in count(client // 2):
            if time.monotonic() > self.deadline:
                break
            try:
                api = self.apis[attempt % len(self.apis)]
                response = api.post(f"trials/{self.trial}/{what}", **request)
            except httpx.TransportError:
                response = None
            if response and response.is_success:
                return response.json()
            if response:
                assert response.status_code == 503, response.text
                self.refusals.append(response)
            time.sleep(0.05)
        raise TimeoutError(what)

    def get_on(self):
        wanted = len(self.acknowledged) + 30
        eventually(lambda: len(self.acknowledged) >= wanted)


@contextmanager
def under_load(installation, apis):
    trial = apis[0].create_trial("faults", arms="abc")
    clients = Clients(apis, trial)
    with ThreadPoolExecutor(8) as pool:
        running = [pool.submit(clients.take_part, client) for client in range(8)]
        try:
            clients.get_on()
            yield clients
            clients.get_on()
        except BaseException:
            clients.deadline = 0
            raise
        finally:
            clients.stop.set()
    for client in running:
        client.result()
    stored = apis[0].listed(f"trials/{trial}/allocations?limit=10000")
    assert {row["id"]: (row["arm"], row["value"]) for row in stored} == clients.acknowledged
    for key, arm in apis[0].arms(trial).items():
        values = [value for given, value in clients.acknowledged.values() if given == key]
        assert (arm["observed"], round(arm["observed"] * (arm["mean"] or 0))) == (
            len(values),
            sum(values),
        )
    verified = installation.run("verify", trial)
    assert verified.returncode == 0, verified.stderr
    assert all(each.headers["Retry-After"] for each in clients.refusals)


def test_the_full_form_loses_nothing_whatever_fails(tmp_path):
    with (
        needs(Postgres) as postgres,
        needs(Redis) as redis,
        Installation(tmp_path, postgres.url(), redis.url) as installation,
    ):
        site = open_site(installation, redis)
        with under_load(installation, site.apis) as clients:
            for program in (site.servers[0], site.worker, redis):
                program.kill()
                clients.get_on()
                program.start()
            redis.signal(signal.SIGSTOP)
            clients.get_on()
            redis.signal(signal.SIGCONT)

            postgres.kill()
            away = site.apis[0].post("trials/faults/allocations")
            assert refusal(away)[:2] == (503, "database_unavailable")
            assert site.apis[0].get(f"{site.servers[0].url}/readyz").status_code == 503
            postgres.start()


def test_the_embedded_form_survives_a_full_disk_and_a_kill(tmp_path):
    with Installation(tmp_path) as installation:
        key, server = installation.key(), installation.serve()
        with under_load(installation, [Api(server.url, key)]) as clients:
            # No file may be written past its first kilobytes, which is how a full disk feels.
            processes = psutil.Process(server.process.pid).children()
            for size in (4096, resource.RLIM_INFINITY):
                for process in processes:
                    process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
                eventually(lambda: len(clients.refusals) > 10)
            clients.get_on()
            server.kill()
            server.start()


@contextmanager
def locked(site, slug):
    """As by a long import in another process."""
    with psycopg.connect(site.installation.database_url) as connection:
        connection.execute("SELECT 1 FROM trials_trial WHERE slug = %s FOR UPDATE", [slug])
        waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
        yield lambda: connection.execute(waiting).fetchone()[0]


def test_a_stuck_trial_sheds_its_load_and_other_trials_go_on(full):
    api = full.apis[0]
    stuck, other = api.create_trial("stuck"), api.create_trial("other")
    with ThreadPoolExecutor(90) as pool, locked(full, stuck):
        asks = [pool.submit(api.post, f"trials/{stuck}/allocations") for _ in range(90)]
        eventually(lambda: sum(ask.done() for ask in asks) == 90 - 32)
        assert api.allocate(other)["sequence"] == 1
    shed = [refusal(ask.result())[1] for ask in asks if not ask.result().is_success]
    assert shed == ["overloaded"] * 58
    assert api.trial(stuck)["allocated"] == 32


def test_sigterm_finishes_the_requests_in_hand(full):
    api, server = full.apis[1], full.servers[1]
    trial = api.create_trial("in-hand")
    with ThreadPoolExecutor() as pool, locked(full, trial) as waiting:
        ask = pool.submit(api.allocate, trial)
        eventually(waiting)
        server.process.terminate()
        time.sleep(1)
    assert ask.result()["sequence"] == 1
    assert server.process.wait(30) == 0
    server.start()
