"""nextarm as its users run it: through the `nextarm` command, in processes of its own."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx

from tests.harness.programs import Program, free_port

COMMAND = str(Path(sys.executable).with_name("nextarm"))


class Server(Program):
    def __init__(self, arguments: list[str], command: str = COMMAND, **options: Any) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__([command, *arguments, "--port", str(self.port)], **options)

    def printed(self, label: str) -> str:
        return str(re.findall(rf"{label}: +(.+)", self.output)[0])

    def is_ready(self) -> bool:
        try:
            return httpx.get(f"{self.url}/readyz", trust_env=False).is_success
        except httpx.TransportError:
            return False


def log_in(server: Server) -> httpx.Client:
    """A browser without a screen, as the admin that this first start has printed."""
    browser = httpx.Client(base_url=server.url, follow_redirects=True, trust_env=False, timeout=120)
    browser.get("/")
    login = {"username": "admin", "password": server.printed("Password")}
    browser.post("/login/", data=login | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
    return browser


class Installation(ExitStack):
    """One data folder and database. What it starts is killed when it is closed."""

    def __init__(self, home: Path, database_url: str = "", redis_url: str = "") -> None:
        super().__init__()
        self.home, self.database_url = home, database_url
        self.environment = os.environ | {
            "NEXTARM_HOME": str(home),
            "DATABASE_URL": database_url,
            "REDIS_URL": redis_url,
        }

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [COMMAND, *arguments]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def key(self, role: str = "admin", *more: str) -> str:
        made = self.run("create_key", role, "--role", role, *more)
        assert made.returncode == 0, made.stderr
        return made.stdout.strip()

    def serve(self, workers: int = 1, command: str = "serve") -> Server:
        arguments = [command, "--workers", str(workers)]
        return self.enter_context(Server(arguments, env=self.environment))

    def start(self, *arguments: str) -> Program:
        """Such as `worker` or `beat`."""
        return self.enter_context(Program([COMMAND, *arguments], env=self.environment))
