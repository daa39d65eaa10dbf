import json

import pytest
from django.core.management import CommandError, call_command

from tests.trials.transfer.helpers import NUMERIC, table, totals


def test_arms_and_outcomes_go_in_and_an_export_comes_out(api, tmp_path, capfdbinary):
    trial, arms, results = api.create_trial(**NUMERIC), tmp_path / "arms", tmp_path / "results"
    arms.write_text("c\n")
    results.write_text("what,how much\nc,2\nc,4\n")
    command = ["import_outcomes", trial, results, "--arm-column=what", "--outcome-column=how much"]
    call_command("import_arms", trial, arms)
    call_command(*command, "--preview")
    assert api.total(trial, "observed") == 0
    call_command(*command)
    assert totals(api, trial)["c"] == (2, 3)
    assert b"Recorded 2 of 2 rows" in capfdbinary.readouterr().out
    call_command("export_trial", trial)
    assert [row["outcome"] for row in table(capfdbinary.readouterr().out)] == ["2.0", "4.0"]
    call_command("export_trial", trial, "-o", lines := tmp_path / "t.jsonl")
    assert [json.loads(line)["outcome"] for line in lines.read_text().splitlines()] == [2, 4]
    call_command("export_trial", trial, "--record", "-o", record := tmp_path / "record.jsonl")
    assert record.read_bytes() == api.get(f"trials/{trial}/record").content


def test_a_refusal_names_the_rows_or_the_file(api, tmp_path):
    trial, path = api.create_trial(), tmp_path / "results.csv"
    with pytest.raises(CommandError, match="Cannot read"):
        call_command("import_outcomes", trial, path)
    path.write_text("arm,outcome\na,2\nz,1\n")
    with pytest.raises(CommandError, match=r'row 2, column "outcome".*\nrow 3, column "arm"'):
        call_command("import_outcomes", trial, path)
