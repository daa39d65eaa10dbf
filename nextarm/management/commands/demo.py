import multiprocessing
import os
import secrets
import sys
from typing import Any

from axes.utils import reset
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError

from dashboard.demo.process import keep_moving
from nextarm.management.commands import serve
from trials.access import COMMAND_LINE
from trials.services import keys

_KEY_NAME = "demo"


class Command(serve.Command):
    help = "Run the server with simulated trials that keep moving, in a data folder of its own."

    def execute(self, *args: Any, **options: Any) -> str | None:
        if os.environ.get("NEXTARM_DEMO") != str(settings.NEXTARM_HOME):
            # The settings have been read by now, so only a new start can leave the real data alone.
            home = str(settings.NEXTARM_HOME / "demo")
            own = {"NEXTARM_HOME": home, "NEXTARM_DEMO": home, "DATABASE_URL": "", "REDIS_URL": ""}
            os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | own)
        return super().execute(*args, **options)

    def before_serving(self) -> None:
        self._start_samples()
        self._say("This login and key are new at every start.\n")
        self._say(
            f"  Login:     admin\n  Password:  {_new_password()}\n  Key:       {_new_key()}\n"
        )

    def _start_samples(self) -> None:
        context = multiprocessing.get_context("spawn")
        ready = context.Event()
        mover = context.Process(target=keep_moving, args=[ready], daemon=True)
        mover.start()
        if not ready.wait(5):
            self._say("Preparing the sample trials. This happens once.\n")
        while not ready.wait(0.2):
            if not mover.is_alive():
                raise CommandError("The sample trials could not be made.")


def _new_password() -> str:
    password = secrets.token_hex(10)
    admin, _ = User.objects.get_or_create(username="admin")
    admin.is_superuser = admin.is_active = True
    admin.set_password(password)
    admin.save()
    reset(username=admin.username)
    return password


def _new_key() -> str | None:
    for old in keys.keys_managed_by(COMMAND_LINE).filter(name=_KEY_NAME, revoked_at=None):
        keys.revoke_key(COMMAND_LINE, old.pk)
    return keys.create_key(COMMAND_LINE, {"name": _KEY_NAME, "role": "admin"})[1]
