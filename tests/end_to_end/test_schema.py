"""schemathesis makes up requests from the OpenAPI schema, valid and not."""

import subprocess
import sys
from pathlib import Path

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]
# Real names in the addresses, or nearly every request would end at a 404.
SETTINGS = """
[parameters]
"path.slug" = "{slug}"
"path.key" = "a"

[[operations]]
include-path-regex = "allocations/"
parameters = {{ "path.id" = "{id}" }}
"""


def test_no_request_gets_a_500_or_an_answer_outside_the_schema(site, tmp_path):
    api = site.apis[0]
    trial = api.create_trial("fuzzed", arms="abc")
    batch = api.allocate_batch(trial, subjects=["0", "1", "2"])
    api.report(trial, batch[0], 1)
    (tmp_path / "schemathesis.toml").write_text(SETTINGS.format(slug=trial, id=batch[0]["id"]))
    command = [
        Path(sys.executable).with_name("schemathesis"),
        *("run", f"{api.url}/api/v1/schema", "--checks", ",".join(CHECKS)),
        *("--phases", "coverage,fuzzing"),
        *("--header", f"Authorization: {api.headers['Authorization']}"),
        *("--max-examples", "25", "--seed", "1", "--suppress-health-check", "all"),
        # These would take away the key and the trial that the others need.
        *("--exclude-operation-id-regex", "revoke_key|delete_trial"),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:]
    site.verify(trial)
