"""Each limit is tried on a server with little memory to spare, by a caller who will not wait."""

import io
import json
import resource
import zipfile

import psutil
import pytest

from tests.harness.api import Api, refusal
from tests.harness.installation import Installation

MB = 1024 * 1024
SPARE_MEMORY = 500 * MB
PATIENCE = 20


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("capped")) as installation:
        key, server = installation.key(), installation.serve()
        api = Api(server.url, key)
        api.allocate(api.create_trial("t"))
        api.timeout = PATIENCE
        children = psutil.Process(server.process.pid).children()
        yield api, next(child for child in children if child.net_connections())


@pytest.fixture
def capped(served):
    """Anew for each request, since the cap counts what the allocator has reserved and not used."""
    api, process = served
    cap = process.memory_info().data + SPARE_MEMORY
    process.rlimit(resource.RLIMIT_DATA, (cap, resource.RLIM_INFINITY))
    yield api
    assert process.is_running()


def trial(arms, **more):
    return json.dumps({"slug": "x", "arms": arms, **more})


def project(stages):
    arm = {"key": "p", "stages": [{"key": str(n), "reward": 1} for n in range(stages)]}
    return trial([arm], outcome={"type": "staged"})


def workbook_that_unpacks_past_a_gigabyte():
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet1.xml", "w") as sheet,
    ):
        for _ in range(1025):
            sheet.write(bytes(MB))
    return file.getvalue()


PAST_A_LIMIT = {
    "arms": ("trials", lambda: trial([{"key": str(n)} for n in range(400_000)])),
    "stages": ("trials", lambda: project(200_000)),
    "count": ("trials/t/allocations/batch", lambda: '{"count": 1000000000000}'),
    "subjects": ("trials/t/allocations/batch", lambda: json.dumps({"subjects": ["s"] * 10**6})),
    "outcomes": ("trials/t/outcomes/batch", lambda: '{"outcomes": [' + "{}," * 3_000_000 + "{}]}"),
    "fields": ("trials/t/allocations", lambda: json.dumps(dict.fromkeys(range(700_000), 0))),
    "body": ("trials/t/allocations", lambda: " " * 11 * MB),
    "depth": ("trials/t/arms", lambda: "[" * 4 * MB + "]" * 4 * MB),
    "payload": ("trials/t/arms", lambda: json.dumps({"key": "c", "payload": [0] * 3_000_000})),
    "key": ("trials/t/arms", lambda: json.dumps({"key": "k" * 9 * MB})),
    "subject": ("trials/t/allocations", lambda: json.dumps({"subject": "s" * 9 * MB})),
    "file": ("trials/t/imports", lambda: (b"a,1\n" * (MB // 4) for _ in range(201))),
    "rows": ("trials/t/imports", lambda: "arm,outcome\n" + "a,1\n" * 5_000_100),
    "unpacked": ("trials/t/imports", workbook_that_unpacks_past_a_gigabyte),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_far_past_a_limit_is_refused_and_the_trial_goes_on(capped, limit):
    path, body = PAST_A_LIMIT[limit]
    response = capped.post(path, content=body())
    assert refusal(response)[0] in (413, 422)
    assert refusal(response)[1] in ("limit_exceeded", "file_too_large")
    assert len(response.content) < 10_000
    assert capped.allocate("t")["arm"] in "ab"


def test_a_body_of_nothing_but_mistakes_gets_a_short_answer(capped):
    outcomes = [dict.fromkeys(range(30), 0)] * 10_000
    response = capped.post("trials/t/outcomes/batch", json={"outcomes": outcomes})
    assert refusal(response)[0] == 422
    assert "300,000 mistakes" in response.json()["detail"]
