"""A large import or deletion goes in slices, and still happens whole or not at all."""

import io
import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext

import pytest
from django.core.management import call_command
from django.db import OperationalError, connection

from tests.conftest import connected_to
from tests.trials.transfer.helpers import closing_connection, table, totals
from trials.access import COMMAND_LINE
from trials.background import tasks
from trials.models import Allocation, Hold, Outcome
from trials.record import holding
from trials.record.verify import verify
from trials.transfer import imports

# Two results for pending subjects, and two gathered elsewhere, one of them for a new arm.
FILE = b"subject,arm,outcome\np,a,1\nx,a,0\nq,a,0\ny,new,1\n"
BEFORE = [("p", "pending", None), ("q", "pending", None)]
AFTER = [("p", "observed", 1), ("q", "observed", 0), ("x", "observed", 0), ("y", "observed", 1)]

# Killed on entering its nth slice, when every slice has a single statement.
DYING = """
import io, itertools, os, signal, sys, django
django.setup()
from trials.access import COMMAND_LINE
from trials.record import holding
from trials.services.trials import delete_trial
from trials.transfer.imports import run

slices, one_slice = itertools.count(1), holding.one_slice

def fatal_slice():
    if next(slices) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
    return one_slice()

holding.one_slice, holding._SLICE_SECONDS = fatal_slice, 0
exec(sys.argv[1])
"""


@pytest.fixture
def trial(api):
    trial = api.create_trial(arms="a", policy={"name": "ucb"})
    api.allocate_batch(trial, subjects=list("pq"))
    return trial


def run(trial, midway=lambda: None):
    """`midway` happens when the rows are in the tables, but do not yet count."""

    def progress(share):
        if share == 1:
            midway()

    return imports.run(COMMAND_LINE, trial, io.BytesIO(FILE), {"add_arms": True}, progress)


def elsewhere(work):
    with ThreadPoolExecutor() as pool:
        return pool.submit(closing_connection, work).result(timeout=60)


def shown(api, trial):
    rows = api.listed(f"trials/{trial}/allocations")
    exported = table(api.get(f"trials/{trial}/export").content)
    assert [row["status"] for row in exported] == [row["status"] for row in rows]
    return [(row["subject"], row["status"], row["value"]) for row in rows]


def killed(installation, code, at_slice):
    command = [sys.executable, "-c", DYING, code, str(at_slice)]
    assert subprocess.run(command, env=installation.environment).returncode == -9


def test_other_trials_go_on_and_readers_see_nothing_until_it_all_counts(api, trial):
    other, seen = api.create_trial("other"), []

    def look():
        api.allocate(other)
        rows = api.listed(f"trials/{trial}/allocations")
        seen.append((list(api.arms(trial)), [row["status"] for row in rows], verify(trial).drawn))

    run(trial, lambda: elsewhere(look))
    assert seen == [(["a"], ["pending", "pending"], 2)]
    assert shown(api, trial) == AFTER
    assert api.total(other, "pending") == 1


def test_a_request_to_the_same_trial_waits_and_then_sees_the_whole_file(api, trial):
    with ThreadPoolExecutor() as pool:
        asked = []

        def ask():
            asked.append(pool.submit(closing_connection, lambda: api.allocate(trial, "y")))
            assert not wait(asked, timeout=0.3).done

        run(trial, ask)
        assert asked[0].result()["arm"] == "new"
    assert shown(api, trial) == AFTER


def test_an_import_that_is_stopped_midway_leaves_no_row_and_no_arm(api, trial):
    with pytest.raises(ZeroDivisionError):
        run(trial, lambda: 1 / 0)
    assert (Allocation.objects.count(), Outcome.objects.count(), Hold.objects.count()) == (2, 0, 0)
    assert totals(api, trial, "pending") == {"a": (2,)}
    assert run(trial)["recorded"] == 4


# The slices are: the hold, the allocations, the log, the counts, the copies, and letting go.
@pytest.mark.parametrize("at_slice", [3, 4, 5, 6])
@pytest.mark.parametrize("first", ["a reader", "a writer"])
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_killed_import_counts_whole_or_not_at_all(api, trial, installation, at_slice, first):
    code = f"run(COMMAND_LINE, 't', io.BytesIO({FILE}), {{'add_arms': True}})"
    killed(installation, code, at_slice)
    counts = at_slice > 4
    if first == "a reader":
        assert shown(api, trial) == (AFTER if counts else BEFORE)
    for subject, value in (("p", 1), ("x", 0)):
        body = {"subject": subject, "arm": "a", "value": value}
        assert api.post(f"trials/{trial}/outcomes", json=body).status_code == (201, 200)[counts]
    assert run(trial)["recorded"] == (0 if counts else 2)
    assert shown(api, trial) == AFTER
    assert verify(trial).drawn == 2


@pytest.mark.parametrize("at_slice", [1, 3, 4, 5, 6])
def test_an_import_counts_whole_or_not_at_all_when_the_disk_fills(
    api, trial, database, monkeypatch, at_slice
):
    slices, one_slice = itertools.count(1), holding.one_slice

    def failing_slice():
        if next(slices) >= at_slice:
            raise OperationalError("database or disk is full")
        return one_slice()

    counts = at_slice > 4 and not database[0]  # On PostgreSQL it is all one transaction.
    says_so = nullcontext() if counts else pytest.raises(OperationalError)
    with monkeypatch.context() as patch, says_so:
        patch.setattr(holding, "one_slice", failing_slice)
        patch.setattr(holding, "_SLICE_SECONDS", 0)
        run(trial)
    assert shown(api, trial) == (AFTER if counts else BEFORE)
    assert run(trial)["recorded"] == (0 if counts else 4)
    assert (shown(api, trial), Hold.objects.count()) == (AFTER, 0)
    assert verify(trial).drawn == 2


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_an_import_that_loses_its_connection_leaves_nothing(api, trial):
    def hang_up():
        connection.cursor().execute("SELECT pg_terminate_backend(pg_backend_pid())")

    with pytest.raises(OperationalError):
        run(trial, hang_up)
    connection.close()
    assert (shown(api, trial), Hold.objects.count()) == (BEFORE, 0)
    assert run(trial)["recorded"] == 4


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_backup_taken_midway_restores_without_the_import(
    api, trial, new_database, tmp_path, target
):
    run(trial, lambda: elsewhere(lambda: call_command("backup", tmp_path / "backup")))
    with new_database(target) as place, connected_to(*place):
        call_command("restore", tmp_path / "backup")
        assert shown(api, trial) == BEFORE
        assert api.allocate(trial, "y")["arm"] == "a"


def test_a_deleted_trial_leaves_no_rows_and_takes_no_others(api, trial):
    api.allocate(api.create_trial("other"), "kept")
    run(trial)
    api.amend(trial, status="finished")
    api.amend(trial, status="archived")
    assert api.delete(f"trials/{trial}").status_code == 204
    assert list(Allocation.objects.values_list("subject", flat=True)) == ["kept"]
    assert not Outcome.objects.exists()


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_tidying_finishes_a_deletion_that_was_killed(api, trial, installation):
    api.amend(trial, status="finished")
    api.amend(trial, status="archived")
    killed(installation, "delete_trial(COMMAND_LINE, 't')", at_slice=3)
    assert (api.get(f"trials/{trial}").status_code, Allocation.objects.count()) == (404, 2)
    tasks.tidy()
    assert (Allocation.objects.count(), Hold.objects.count()) == (0, 0)
