"""Bounded load from wrk on servers that the benchmark started, and the serving baseline."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.harness.programs import Postgres, Program, eventually, find, free_port, is_listening

_SCRIPT = str(Path(__file__).with_name("load.lua"))


class Measured(NamedTuple):
    rate: float  # allocations and outcomes a second
    p99: float  # milliseconds


class Target(NamedTuple):
    url: str
    slug: str
    key: str = "none"

    def load(
        self, mode: str, prefix: str, connections: int = 16, size: int = 1, seconds: int = 5
    ) -> Measured:
        """load.lua explains the arguments."""
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", _SCRIPT]
        arguments = [mode, f"/api/v1/trials/{self.slug}", prefix, str(size)]
        key = ["-H", f"Authorization: Bearer {self.key}"]
        output = subprocess.check_output([find("wrk"), *options, *key, self.url, "--", *arguments])
        requests, microseconds, p99, failed = map(int, output.split(b"RESULT")[1].split())
        if failed:
            raise RuntimeError(f"{failed} of {requests} requests failed")
        return Measured(requests * size / microseconds * 1e6, p99 / 1000)


@contextmanager
def serving_baseline(postgres: Postgres) -> Iterator[Target]:
    """Two processes of the same server program, on a database of its own."""
    environment = os.environ | {"DATABASE_URL": postgres.url(postgres.new_database())}
    site, port = "benchmarks.baseline_site.wsgi", free_port()
    subprocess.run([sys.executable, "-m", site], env=environment, check=True)
    options = ["--interface", "wsgi", "--workers", "2", "--blocking-threads", "4"]
    command = [
        sys.executable,
        "-m",
        "granian",
        *options,
        "--port",
        str(port),
        f"{site}:application",
    ]
    with Program(command, env=environment):
        eventually(lambda: is_listening(port))
        target = Target(f"http://127.0.0.1:{port}", "baseline")
        target.load("ask", "warm", seconds=2)
        yield target
