"""Every fenced block of the docs runs as it is written. reader.py says how to write one."""

from functools import partial

import pytest

from tests.conftest import needs
from tests.docs.pages import PAGES, Block, blocks
from tests.docs.reader import LANGUAGES, matches

# The page, some text of the block, and why it is not run here.
NOT_RUN = [
    ("README.md", "make serve", "installs packages, and takes port 8000"),
    ("docs/dashboard.md", "make demo", "the same. tests/dashboard/test_demo.py runs the demo"),
    ("docs/dashboard.md", "benchmarks.pages", "a benchmark of a million allocations"),
    ("docs/performance.md", "-m benchmarks", "most of an hour of benchmarks"),
    ("docs/deployment.md", "nextarm beat", "never ends. tests/end_to_end starts all three"),
    ("docs/architecture.md", "the Django project", "a map of the folders"),
]


def to_run(page):
    excused = [text for where, text, _ in NOT_RUN if where == page]
    return [block for block in blocks(page) if not any(text in block.text for text in excused)]


@pytest.mark.parametrize("page", [page for page in PAGES if to_run(page)])
def test_a_pages_examples_run_in_order(reader, page):
    for block in to_run(page):
        needs(partial(reader.paste, block))


def test_every_block_is_run_or_excused():
    every = [block for page in PAGES for block in to_run(page)]
    unknown = [str(block) for block in every if block.language not in LANGUAGES]
    assert not unknown, f"Give each a language of {sorted(LANGUAGES)}, or a line in NOT_RUN."


@pytest.mark.parametrize(("page", "text"), [each[:2] for each in NOT_RUN])
def test_an_excuse_covers_exactly_one_block(page, text):
    assert sum(text in block.text for block in blocks(page)) == 1


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "false\ntrue\n"),
        ("sh", "curl localhost:8000/api/v1/trials | cat\n"),
        ("console", "$ echo 1\n1\n$ echo 2\n3\n"),
        ("pycon", ">>> 1 + 1\n3\n"),
        ("json", '{"slug": "no-arms"}'),
    ],
)
def test_a_wrong_example_fails(reader, language, text):
    with pytest.raises(AssertionError, match=r"wrong\.md"):
        reader.paste(Block("wrong.md", 1, language, text))


def test_only_white_space_and_an_ellipsis_may_differ_from_the_output():
    assert matches('{"id": "al_…",\n "arm": "a"}', '{"id":"al_9c","arm":"a"}')
    assert not matches("index 0.63", "index 0.631")
    assert not matches("index 0.63", "index 0,63")
    assert not matches("", "CommandError")
