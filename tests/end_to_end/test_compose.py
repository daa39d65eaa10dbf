"""docker-compose.yml, without a Docker engine: its commands and health checks, run natively."""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tests.conftest import needs
from tests.harness.api import Api
from tests.harness.installation import COMMAND
from tests.harness.programs import Program, eventually, find, free_port

ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder(tmp_path):
    for name in ("docker-compose.yml", "Makefile", "Dockerfile"):
        shutil.copy(ROOT / name, tmp_path)
    return tmp_path


def config(folder):
    command = [needs(lambda: find("docker-compose")), "config"]
    environment = {"PATH": os.environ["PATH"]}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_there_is_no_default_secret(folder):
    refused = config(folder)
    assert refused.returncode != 0
    assert "run make up" in refused.stderr


def test_its_commands_start_a_healthy_site(folder, postgres):
    subprocess.run(["make", ".env"], cwd=folder, check=True, capture_output=True)
    assert (folder / ".env").stat().st_mode & 0o077 == 0
    text = config(folder).stdout
    published = [
        p for each in yaml.safe_load(text)["services"].values() for p in each.get("ports", [])
    ]
    assert published
    assert all("127.0.0.1" in str(port) for port in published)

    web, database = free_port(), postgres.new_database()
    on_loopback = {
        r"@postgres:5432/nextarm": f"@127.0.0.1:5432/{database}",
        r"@redis:": "@127.0.0.1:",
        r"0\.0\.0\.0": "127.0.0.1",
        r"\b5432\b": str(postgres.port),
        r"\b6379\b": str(free_port()),
        r"\b8000\b": str(web),
    }
    for pattern, replacement in on_loopback.items():
        text = re.sub(pattern, replacement, text)
    services = yaml.safe_load(text)["services"]
    services["redis"]["command"] += ["--bind", "127.0.0.1"]

    def options(name):
        programs = [Path(COMMAND).parent, Path(find("pg_isready")).parent, os.environ["PATH"]]
        image = {"NEXTARM_HOME": str(folder / name), "PATH": os.pathsep.join(map(str, programs))}
        return {"env": os.environ | image | services[name]["environment"], "cwd": folder}

    def healthy(name):
        test = services[name]["healthcheck"]["test"][1:]
        return subprocess.run(test, capture_output=True, **options(name)).returncode == 0

    with ExitStack() as stack:
        running = {
            name: stack.enter_context(Program(service["command"], **options(name)))
            for name, service in services.items()
            if name != "postgres"  # whose command is its image's
        }
        for name in ("postgres", "redis", "web", "worker", "beat"):
            eventually(lambda name=name: healthy(name), 240)
        key = re.search(r"Key: +(\S+)", running["web"].output)[1]
        api = Api(f"http://127.0.0.1:{web}", key)
        assert api.allocate(api.create_trial())["sequence"] == 1
    postgres.drop_database(database)
