"""The clients in the docs do more than run: their outcomes reach the trial."""

import importlib
import re

import pytest

from tests.conftest import needs
from tests.docs.pages import example


def outcome_of(api, subject):
    return [row["value"] for row in api.listed(f"trials/dinner/allocations?subject={subject}")]


def test_the_readmes_three_calls_run_a_trial(reader):
    assert outcome_of(reader.api, "friday") == [1]


@pytest.mark.parametrize("subject", ["monday", "tuesday", "wednesday", "thursday"])
def test_each_language_asks_and_reports(reader, subject):
    printed = needs(lambda: reader.paste(example("docs/clients.md", subject)))
    assert re.search("thai|pizza|tapas", printed)
    assert outcome_of(reader.api, subject) == [1]


def test_a_generated_client_runs_a_whole_trial(reader, monkeypatch):
    assert "WARNING" not in reader.paste(example("docs/clients.md", "generate"))
    monkeypatch.syspath_prepend(reader.folder / "nextarm-client")
    models = importlib.import_module("nextarm_client.models")
    key = reader.api.headers["Authorization"].split()[1]
    client = importlib.import_module("nextarm_client").AuthenticatedClient(reader.api.url, key)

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
