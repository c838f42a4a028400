"""The project's Markdown pages, as a renderer sees them."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
GUIDES = [ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md"))]
REFERENCE = [ROOT / "CHANGELOG.md", ROOT / "bench/README.md", *sorted(ROOT.glob("docs/*.md"))]


def name_of(page):
    return str(page.relative_to(ROOT))


def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def code_blocks(page):
    """Each one's language and text."""
    return [(token.info, token.content) for token in _tokens(page) if token.type == "fence"]


def commands(block):
    """Those of a block of shell, each on one line."""
    return [line for line in block.replace("\\\n", " ").splitlines() if line and not line.startswith("#")]


def links(page):
    inline = [child for token in _tokens(page) for child in token.children or ()]
    return [token.attrs.get("href") or token.attrs["src"] for token in inline if token.type in ("link_open", "image")]


def anchors(page):
    """As GitHub makes them of the headings."""
    tokens = _tokens(page)
    headings = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
