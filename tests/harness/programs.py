"""Starting and stopping programs, each on a free loopback port."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeVar

import psycopg

Found = TypeVar("Found")


class Missing(Exception):
    """A program that is not installed."""


def find(name: str) -> str:
    # Debian keeps PostgreSQL's server programs off the path.
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise Missing(f"{name} is not installed")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def eventually(probe: Callable[[], Found | None], seconds: float = 60) -> Found:
    """The probe's first true answer."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still not so after {seconds} s")
        time.sleep(0.05)
    return found


class Program:
    """A process and its children."""

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        self.command, self.options = command, options
        self.start()

    def start(self) -> None:
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            self.command, stdout=self._log, stderr=self._log, start_new_session=True, **self.options
        )

        def up() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(f"{self.command[0]} stopped:\n{self.output}")
            return self.is_ready()

        try:
            eventually(up, 240)
        except BaseException:
            self.kill()
            raise

    def is_ready(self) -> bool:
        return True

    @property
    def output(self) -> str:
        return Path(self._log.name).read_text()

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Redis(Program):
    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        listen = ["--bind", "127.0.0.1", "--port", str(self.port)]
        super().__init__([find("redis-server"), *listen, "--save", ""])

    def is_ready(self) -> bool:
        return is_listening(self.port)


class Postgres(Program):
    """A new cluster. Only benchmarks need it `durable` against a cut in power."""

    def __init__(self, durable: bool = False) -> None:
        initdb, postgres = find("initdb"), find("postgres")
        self.port, self.folder, self._names = free_port(), tempfile.mkdtemp(), count()
        options: dict[str, Any] = {"cwd": self.folder}
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            shutil.chown(self.folder, "nobody")
            options["user"] = "nobody"
        create = [initdb, "-D", self.folder, "-U", "nextarm", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run(create, check=True, capture_output=True, **options)
        listen = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-N", "200"]
        super().__init__(
            [postgres, "-D", self.folder, *listen, *([] if durable else ["-F"])], **options
        )

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://nextarm@127.0.0.1:{self.port}/{database}"

    def new_database(self, template: str = "template1") -> str:
        name = f"db{next(self._names)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    def drop_database(self, name: str) -> None:
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _execute(self, sql: str) -> None:
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(sql)

    def is_ready(self) -> bool:
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def kill(self) -> None:
        """As in a crash. Its children are in groups of their own, so only it can end them."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)
