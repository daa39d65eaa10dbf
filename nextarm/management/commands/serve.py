import os
import secrets
import shlex
import socket
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import connection, transaction
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from nextarm.startup import compile_once
from trials.access import COMMAND_LINE
from trials.management.base import DatabaseCommand, one_process_at_a_time
from trials.services.keys import create_key

_EVERY_ADDRESS = ("0.0.0.0", "::")


class Command(DatabaseCommand):
    help = "Run the server. The first run prints an admin login and key."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, help="default: 2 on PostgreSQL, 1 on SQLite")

    def handle(self, *args: Any, **options: Any) -> None:
        host = _free_address(options["host"], options["port"])
        workers = options["workers"] or (1 if connection.vendor == "sqlite" else 2)
        compile_once(self._say)
        self.before_serving()
        self._announce(options["host"], options["port"])
        if connection.vendor == "postgresql":
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]
        # The server's processes inherit only the environment.
        hosts = [*settings.ALLOWED_HOSTS, _in_url(options["host"])]
        os.environ["NEXTARM_ALLOWED_HOSTS"] = ",".join(hosts)
        # glibc would give each thread a heap of its own, and each would keep its largest size.
        os.environ.setdefault("MALLOC_ARENA_MAX", "2")
        server = Granian(
            "nextarm.wsgi:application",
            address=host,
            port=options["port"],
            interface=Interfaces.WSGI,
            workers=workers,
            # Waiting requests share a commit, so there must be threads for them to wait in.
            blocking_threads=64,
            backpressure=1024,
            respawn_failed_workers=True,
            workers_kill_timeout=20,
            log_level=LogLevels.error,
        )
        with tempfile.TemporaryDirectory(prefix="nextarm-metrics-") as folder:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            server.serve()

    def before_serving(self) -> None:
        """The first run makes an admin."""
        with one_process_at_a_time(), transaction.atomic():
            if User.objects.exists():
                return
            password = secrets.token_hex(10)
            User.objects.create_superuser("admin", password=password)
            _, key = create_key(COMMAND_LINE, {"name": "first admin key", "role": "admin"})
        self._say("Keep these. They are shown only once.\n")
        self._say(f"  Login:     admin\n  Password:  {password}\n  Key:       {key}\n")

    def _announce(self, host: str, port: int) -> None:
        shown = "127.0.0.1" if host in _EVERY_ADDRESS else _in_url(host)
        stored = "" if connection.vendor == "sqlite" else " (trials are in PostgreSQL)"
        command = os.environ.get("NEXTARM_COMMAND") or _as_pasted()
        self._say(
            f"nextarm is at {settings.NEXTARM_URL or f'http://{shown}:{port}'}/\n\n"
            f"  Data folder:   {settings.NEXTARM_HOME}{stored}\n"
            f"  New key:       {command} create_key my-program --role admin\n"
            f"  New password:  {command} changepassword admin\n"
        )

    def _say(self, text: str) -> None:
        self.stdout.write(text + "\n")
        self.stdout.flush()


def _free_address(host: str, port: int) -> str:
    """Granian would share a taken port, and split the requests with whoever has it."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server((str(address[0]), port), family=family).close()
    except (OSError, OverflowError) as error:
        detail = f"Cannot listen on {host}, port {port}: {error}. Try another --port or --host."
        raise CommandError(detail) from None
    return str(address[0])


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _as_pasted() -> str:
    """This installation's command, for a shell that has none of this one's variables."""
    script = Path(sys.executable).with_name("nextarm")
    words = [str(script)] if script.exists() else [sys.executable, str(Path(sys.argv[0]).resolve())]
    variables = {"NEXTARM_HOME": str(settings.NEXTARM_HOME)} if "NEXTARM_HOME" in os.environ else {}
    # An address with a password in it must not reach a log.
    url = os.environ.get("DATABASE_URL")
    if url and not (settings.DATABASES["default"]["PASSWORD"] or "password=" in url):
        variables["DATABASE_URL"] = url
    return " ".join([*(f"{k}={shlex.quote(v)}" for k, v in variables.items()), shlex.join(words)])
