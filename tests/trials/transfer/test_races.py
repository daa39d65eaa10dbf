"""The trial goes on while a file is read, and a process may die at any point."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.trials.transfer.helpers import closing_connection, totals
from trials.access import COMMAND_LINE
from trials.problems import Problem
from trials.transfer import imports

# The command, killed as it reports that the given share of its work is done.
DYING = """
import contextlib, os, signal, sys, django
django.setup()
from django.core.management import call_command
from trials.management import files

def report(share):
    if share > float(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

files.progress_report = lambda label: contextlib.nullcontext(report)
call_command("import_outcomes", "t", sys.argv[1])
"""


def run(trial, text, meanwhile=lambda: None):
    """`meanwhile` happens on another connection, once the rows are judged but do not yet count."""
    publish, waiting = imports.publish, [meanwhile]

    def delayed(*arguments):
        with ThreadPoolExecutor() as pool:
            pool.submit(closing_connection, waiting.pop() if waiting else lambda: None).result()
        publish(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(imports, "publish", delayed)
        return imports.run(COMMAND_LINE, trial, io.BytesIO(text.encode()), {})


def test_an_equal_report_that_comes_first_counts_once(api):
    trial = api.create_trial(arms="a")
    made = api.allocate_batch(trial, subjects=list("pqr"))

    def meanwhile():
        api.report(trial, made[1], 1)
        api.allocate(trial, "another")

    file = "subject,arm,outcome\np,a,0\nx,a,0\nq,a,1\nr,a,1\ny,a,\n"
    result = run(trial, file, meanwhile)
    assert (result["recorded"], result["unchanged"]) == (4, 1)
    assert totals(api, trial, "observed", "missing", "pending", "mean") == {"a": (4, 1, 1, 0.5)}


def test_a_different_report_that_comes_first_refuses_the_whole_file(api):
    trial = api.create_trial(arms="a")
    made = api.allocate_batch(trial, subjects=list("pq"))
    with pytest.raises(Problem, match='row 3, column "outcome": Another outcome'):
        run(trial, "subject,outcome\np,1\nq,1\n", lambda: api.report(trial, made[1], 0))
    assert totals(api, trial) == {"a": (1, 0)}


def test_a_subject_that_is_enrolled_meanwhile_keeps_its_one_allocation(api):
    trial = api.create_trial(arms="a")
    run(trial, "subject,arm,outcome\np,a,1\nq,a,1\n", lambda: api.allocate(trial, "q"))
    rows = api.listed(f"trials/{trial}/allocations")
    assert [(row["origin"], row["value"]) for row in rows] == [("policy", 1), ("external", 1)]


def test_a_bound_that_is_set_meanwhile_applies(api):
    trial = api.create_trial(outcome={"type": "numeric"})
    with pytest.raises(Problem, match="row 2"):
        run(
            trial,
            "arm,outcome\na,9\n",
            lambda: api.amend(trial, outcome={"type": "numeric", "max": 5}),
        )


def test_simultaneous_imports_of_one_file_count_once(api):
    trial, file = api.create_trial(), b"arm,outcome\n" + b"a,1\n" * 2_000

    def work():
        return imports.run(COMMAND_LINE, trial, io.BytesIO(file), {})["recorded"]

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(closing_connection, [work] * 4)) == [0, 0, 0, 2_000]
    assert api.total(trial, "observed") == 2_000


def test_a_killed_import_leaves_nothing_and_can_be_run_again(api, installation, tmp_path):
    trial, path = api.create_trial(), tmp_path / "results.csv"
    path.write_text("subject,arm,outcome\n" + "".join(f"s{n},a,1\n" for n in range(10_500)))
    for share in ("0.59", "0.9"):  # with rows staged; with most of them copied in
        command = [sys.executable, "-c", DYING, str(path), share]
        assert subprocess.run(command, env=installation.environment).returncode == -9
        assert api.total(trial, "allocated") == 0
        assert api.listed(f"trials/{trial}/allocations") == []
    assert "Recorded 10,500" in installation.run("import_outcomes", trial, str(path)).stdout
    assert api.total(trial, "observed") == 10_500
