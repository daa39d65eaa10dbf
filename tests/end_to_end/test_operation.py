"""Metrics, logs and the settings behind a proxy."""

import json
import sqlite3

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.harness.api import Api
from tests.harness.installation import Installation


def test_metrics_add_up_over_processes_and_logs_keep_secrets(tmp_path):
    with Installation(tmp_path) as installation:
        installation.environment["NEXTARM_LOG_REQUESTS"] = "1"
        key, server = installation.key(), installation.serve(workers=2)
        api = Api(server.url, key)
        api.headers["Connection"] = "close"
        trial = api.create_trial()
        for number in range(12):
            api.allocate(trial, f"Patient-{number}")
        api.get(f"trials/{trial}/allocations?subject=Patient-1")

        metrics = f"{server.url}/metrics"
        assert httpx.get(metrics, trust_env=False).status_code == 401
        assert api.as_role("client").get(metrics).status_code == 403
        samples = {
            (sample.name, *sorted(sample.labels.values())): sample.value
            for family in text_string_to_metric_families(api.as_role("analyst").get(metrics).text)
            for sample in family.samples
        }
        assert samples["nextarm_request_seconds_count", "201", "Allocations", "POST"] == 12
        assert (
            samples["nextarm_allocations_total", trial] == samples["nextarm_pending", trial] == 12
        )

        with sqlite3.connect(tmp_path / "nextarm.sqlite3") as database:
            (seed,) = database.execute("SELECT seed FROM trials_trial").fetchone()
            database.execute("UPDATE trials_allocation SET arm = 99")
        failed = api.get(f"trials/{trial}/allocations?subject=Patient-1")
        lines = [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]
        error, request = (e for e in lines if e["request_id"] == failed.headers["X-Request-ID"])
        assert "IndexError" in error["error"]
        assert (request["status"], request["view"]) == (500, "Allocations")
        for secret in (key, seed, "Patient-"):
            assert secret not in server.output


def test_djangos_deployment_check_is_clean_behind_a_tls_proxy(tmp_path):
    installation = Installation(tmp_path)
    installation.environment["NEXTARM_URL"] = "https://trials.example.org"
    checked = installation.run("check", "--deploy", "--fail-level", "WARNING")
    assert checked.returncode == 0, checked.stderr
