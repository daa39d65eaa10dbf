"""The `serve` command, as a newcomer meets it."""

import subprocess

import httpx
import psutil

from tests.harness.api import Api
from tests.harness.installation import Installation


def test_the_first_run_makes_an_admin_once_and_what_was_acknowledged_survives_a_kill(tmp_path):
    with Installation(tmp_path / "a new folder") as installation:
        server = installation.serve()
        api = Api(server.url, server.printed("Key"))
        password = server.printed("Password")
        trial = api.create_trial()
        first = api.allocate(trial, "s")
        api.report(trial, first, 1)

        server.kill()
        server.start()
        assert password not in server.output
        assert (api.allocate(trial, "s"), api.total(trial, "observed")) == (first, 1)
        assert server.url in server.output
        assert server.printed("Data folder") == str(installation.home)
        assert installation.home.stat().st_mode & 0o077 == 0

        pasted = server.printed("New key")
        key = subprocess.run(pasted, shell=True, env={}, capture_output=True, text=True).stdout
        assert Api(server.url, key.strip()).trial(trial)["allocated"] == 1

        listening = psutil.Process(server.process.pid).children(recursive=True)
        assert {c.laddr.ip for p in listening for c in p.net_connections()} == {"127.0.0.1"}
        for path, status in (
            ("healthz", 200),
            ("", 302),
            ("api/docs/", 302),
            ("api/v1/schema", 401),
        ):
            assert httpx.get(f"{server.url}/{path}", trust_env=False).status_code == status

        second = installation.run("serve", "--port", str(server.port))
        assert second.returncode == 1
        assert "--port" in second.stderr


def test_a_worker_without_redis_says_what_to_set(tmp_path):
    refused = Installation(tmp_path).run("worker")
    assert refused.returncode == 1
    assert "REDIS_URL" in refused.stderr
