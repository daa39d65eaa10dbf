import httpx
import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.core.management import CommandError, call_command

from nextarm.handler import Handler
from tests.conftest import connected_to
from tests.harness.api import Api
from trials.access import COMMAND_LINE
from trials.record.verify import verify
from trials.services.keys import create_key

LISTS = [
    "trials",
    "keys",
    *(f"trials/t/{each}" for each in ("arms", "allocations", "outcomes", "audit")),
]


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
@pytest.mark.parametrize("source", ["sqlite", "postgresql"])
def test_a_restored_site_is_the_same_and_goes_on(new_database, tmp_path, source, target):
    file = tmp_path / "site.backup"
    with new_database(source) as place, connected_to(*place):
        User.objects.create_user("ada")
        _, key = create_key(COMMAND_LINE, {"name": "admin", "role": "admin"})
        api = Api("http://localhost", key, httpx.WSGITransport(Handler()))
        trial = api.create_trial("t", outcome={"type": "numeric"}, policy={"name": "thompson"})
        batch = api.allocate_batch(trial, subjects=[f"é{n}" for n in range(2500)])
        api.report_batch(
            trial, [{"allocation": a["id"], "value": a["sequence"] / 7} for a in batch[1:]]
        )
        api.correct(trial, batch[5], status="void")
        before = [api.listed(f"{path}?limit=10000") for path in LISTS]
        call_command("backup", file)
        with pytest.raises(CommandError, match="exists already"):
            call_command("backup", file)
    assert file.stat().st_mode & 0o077 == 0

    with new_database(target) as place, connected_to(*place):
        call_command("restore", file)
        assert [api.listed(f"{path}?limit=10000") for path in LISTS] == before
        assert User.objects.get().username == "ada"
        api.report(trial, batch[0], 1)
        assert api.allocate(trial)["sequence"] == 2501
        api.as_role("client", api.create_trial("another"))
        assert verify(trial).drawn == 2501
        with pytest.raises(CommandError, match="in use"):
            call_command("restore", file)


def test_a_file_that_is_no_whole_backup_is_refused(database, tmp_path):
    file = tmp_path / "site.backup"
    with pytest.raises(CommandError, match="No such file"):
        call_command("restore", file)
    call_command("backup", file)
    for content in (file.read_bytes()[:50_000], b"", b"arm,outcome\n"):
        file.write_bytes(content)
        with pytest.raises(CommandError, match="not a nextarm backup"):
            call_command("restore", file)


def test_a_backup_holds_nobodys_session(database, tmp_path):
    session = SessionStore()
    session.create()
    with pytest.raises(CommandError, match="no folder"):
        call_command("backup", tmp_path / "absent" / "site.backup")
    call_command("backup", tmp_path / "site.backup")
    assert session.session_key.encode() not in (tmp_path / "site.backup").read_bytes()
