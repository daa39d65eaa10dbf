"""From a wheel and from a git address, into an empty environment away from the checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.conftest import needs
from tests.harness.api import Api
from tests.harness.installation import Installation, Server, log_in
from tests.harness.programs import find

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr


def files_in(folder):
    return {path for path in folder.rglob("*") if "__pycache__" not in path.parts}


def test_an_installed_nextarm_serves_and_writes_nothing_into_its_package(tmp_path):
    git, source = needs(lambda: find("git")), tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*who, "commit", "-m", "All of it"]):
        run(git, *command, cwd=source)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, source)
    run(sys.executable, "-m", "venv", tmp_path / "env")
    pip = [tmp_path / "env/bin/pip", "install", "--no-compile", "-c", ROOT / "constraints.txt"]

    run(*pip, f"git+{source.as_uri()}")
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    ours = [packages / name for name in ("allocation", "dashboard", "nextarm", "trials")]
    from_git = [files_in(folder) for folder in ours]
    run(*pip, "--force-reinstall", "--no-deps", *tmp_path.glob("*.whl"))
    assert [files_in(folder) for folder in ours] == from_git
    shutil.rmtree(source)
    run("chmod", "-R", "a-w", *ours)

    environment = Installation(tmp_path / "home").environment
    with Server(
        ["serve"], str(tmp_path / "env/bin/nextarm"), env=environment, cwd=tmp_path
    ) as server:
        api = Api(server.url, server.printed("Key"))
        assert api.allocate(api.create_trial())["sequence"] == 1
        browser = log_in(server)
        page = browser.get("/trials/t/")
        assert (page.status_code, page.url.path) == (200, "/trials/t/")
        assets = re.findall(r'"(/static/[^"]+)"', page.text)
        assert {browser.get(asset).status_code for asset in assets} == {200}
    # Root may write anywhere, so look as well.
    assert [files_in(folder) for folder in ours] == from_git
    assert not [path for folder in ours for path in folder.rglob("*.nbi")]
    run("chmod", "-R", "u+w", *ours)
