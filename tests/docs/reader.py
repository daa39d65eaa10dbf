"""Somebody who pastes each example of a page in turn. A block's language says what they do:

sh             runs it. Every command must succeed, and so must every request by curl
console        runs each line that starts with `$`, and compares what it prints with the lines
               below. White space does not count, and `…` stands for anything
python, r, js  runs it as a program
pycon          runs it as a doctest
json           creates a trial with it, adding a slug if it has none
"""

import doctest
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

from tests.docs.pages import ROOT
from tests.harness.api import Api
from tests.harness.programs import find

INTERPRETERS = {
    "sh": ["bash", "-e", "-o", "pipefail", "-c"],
    "python": [sys.executable, "-c"],
    "r": ["Rscript", "-e"],
    "js": ["node", "--input-type=module", "-e"],
}
LANGUAGES = {*INTERPRETERS, "console", "pycon", "json"}


def commands(console):
    """Each command of a `console` block, and the output that is shown for it."""
    before, *parts = re.split(r"^\$ ((?:.*\\\n)*.*\n)", console, flags=re.MULTILINE)
    assert not before, "A console block starts with `$ `."
    return list(zip(parts[::2], parts[1::2], strict=True))


def matches(shown, printed):
    shown, printed = ("".join(text.removeprefix("\ufeff").split()) for text in (shown, printed))
    return bool(re.fullmatch(".*".join(map(re.escape, shown.split("…"))), printed))


class Reader:
    """Has a server of its own, and a folder that stands for the clone."""

    def __init__(self, installation, folder):
        find("curl")
        server = installation.serve()
        key = server.printed("Key")
        self.api, self.folder = Api(server.url, key), folder
        self._printed = {}
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / ".curlrc").write_text("silent\nshow-error\n")
        self._environment = installation.environment | {
            "KEY": key,
            "NEXTARM": server.url,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "CURL_HOME": str(folder),
            "no_proxy": "127.0.0.1",
        }

    def paste(self, block):
        """What it prints. A block runs once, however many tests ask for it."""
        if block not in self._printed:
            self._printed[block] = self._paste(block)
        return self._printed[block]

    def _paste(self, block):
        match block.language:
            case "console":
                return self._console(block)
            case "pycon":
                return _doctest(block)
            case "json":
                design = {"slug": uuid4().hex} | json.loads(block.text)
                response = self.api.post("trials", json=design)
                assert response.status_code == 201, f"{block}: {response.text}"
                return response.text
        # Left alone, curl exits with 0 from a refusal.
        text = re.sub(r"\bcurl ", "curl --fail-with-body ", block.text)
        done = self._run(block.language, text)
        assert done.returncode == 0, f"{block}: {done.stdout}"
        return done.stdout

    def _console(self, block):
        """A command may fail here, since the page then has to show its complaint."""
        printed = ""
        for command, shown in commands(block.text):
            output = self._run("sh", command).stdout
            assert matches(shown, output), f"{block}: {command}prints\n{output}"
            printed += output
        return printed

    def _run(self, language, text):
        program, *options = INTERPRETERS[language]
        text = re.sub(r"(http://)?(localhost|127\.0\.0\.1):8000", self.api.url, text)
        return subprocess.run(
            [find(program), *options, text],
            cwd=self.folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
        )


def _doctest(block):
    test = doctest.DocTestParser().get_doctest(block.text, {}, str(block), block.page, block.line)
    report = []
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test, out=report.append)
    assert attempted and not failed, "".join(report)
    return ""
