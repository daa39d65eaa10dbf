"""The docs' own examples, and a client generated from the schema, against a real server."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import needs
from tests.harness.programs import find

ROOT = Path(__file__).parents[2]


def example(page, language, containing):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    return next(block for block in blocks if containing in block)


def run(site, command, **options):
    key = site.apis[0].headers["Authorization"].split()[1]
    environment = {"NEXTARM": site.servers[0].url, "KEY": key, "no_proxy": "127.0.0.1"}
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = [needs(lambda: find(command[0])), *command[1:]]
    done = subprocess.run(
        command, env=os.environ | environment | path, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def dinner(embedded):
    needs(lambda: find("curl"))
    calls = example("README.md", "sh", "curl").replace("localhost:8000", embedded.servers[0].url)
    run(embedded, ["sh", "-ec", calls])
    return embedded.apis[0]


def outcome_of(api, subject):
    return [row["value"] for row in api.listed(f"trials/dinner/allocations?subject={subject}")]


def test_the_readmes_three_calls_run_a_trial(dinner):
    assert outcome_of(dinner, "friday") == [1]


@pytest.mark.parametrize(
    ("language", "command", "subject"),
    [
        ("sh", ["sh", "-ec"], "monday"),
        ("python", [sys.executable, "-c"], "tuesday"),
        ("r", ["Rscript", "-e"], "wednesday"),
        ("js", ["node", "--input-type=module", "-e"], "thursday"),
    ],
)
def test_each_example_asks_and_reports(embedded, dinner, language, command, subject):
    printed = run(embedded, [*command, example("docs/clients.md", language, subject)])
    assert re.search("thai|pizza|tapas", printed)
    assert outcome_of(dinner, subject) == [1]


def test_a_generated_client_runs_a_whole_trial(embedded, dinner, tmp_path, monkeypatch):
    printed = run(
        embedded, ["sh", "-ec", example("docs/clients.md", "sh", "generate")], cwd=tmp_path
    )
    assert "WARNING" not in printed
    monkeypatch.syspath_prepend(tmp_path / "nextarm-client")
    models = importlib.import_module("nextarm_client.models")
    key = dinner.headers["Authorization"].split()[1]
    client = importlib.import_module("nextarm_client").AuthenticatedClient(dinner.url, key)

    def call(operation, *arguments, **options):
        module = importlib.import_module(f"nextarm_client.api.{operation}")
        return module.sync(*arguments, client=client, **options)

    arms = [models.ArmDesign(key="good"), models.ArmDesign(key="bad")]
    trial = call("trials.create_trial", body=models.TrialDesign(slug="made", arms=arms, horizon=30))
    for _ in range(30):
        given = call("allocations.allocate", trial.slug, body=models.Ask())
        outcome = models.Report(allocation=given.id, value=int(given.arm == "good"))
        call("outcomes.report_outcome", trial.slug, body=outcome)
    assert call("allocations.allocate", trial.slug, body=models.Ask()).code == "trial_full"
    good, bad = call("arms.list_arms", trial.slug).results
    assert (good.mean, good.observed + bad.observed) == (1, 30)
    assert good.observed > 25
    finish = models.TrialChange.from_dict({"status": "finished"})
    assert call("trials.amend_trial", trial.slug, body=finish).seed
