"""The docs as a Markdown reader sees them: pages, their fenced blocks, links and anchors."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [
    page.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/*.md", "examples/*.md")
    for page in sorted(ROOT.glob(pattern))
]


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def blocks(page):
    fences = [token for token in _tokens(page) if token.type == "fence"]
    return [Block(page, fence.map[0] + 1, fence.info, fence.content) for fence in fences]


def example(page, containing):
    return next(block for block in blocks(page) if containing in block.text)


def links(page):
    """Where its links and images lead, unless that is the web."""
    parts = [part for token in _tokens(page) for part in token.children or []]
    targets = [part.attrGet("href") or part.attrGet("src") for part in parts]
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """Its headings, as GitHub spells them in an address."""
    tokens = _tokens(page)
    titles = [
        tokens[at + 1].content for at, each in enumerate(tokens) if each.type == "heading_open"
    ]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
