import re

import pytest

from tests.docs.pages import GUIDES, REFERENCE, ROOT, anchors, links, name_of

PAGES = GUIDES + REFERENCE


def destination(page, link):
    path = link.partition("#")[0]
    return (page.parent / path).resolve() if path else page


def leads_somewhere(page, link):
    target, anchor = destination(page, link), link.partition("#")[2]
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_each_link_leads_to_a_file_and_a_heading(page):
    assert [link for link in links(page) if "://" not in link and not leads_somewhere(page, link)] == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) - {destination(readme, link) for link in links(readme)} == set()


def test_the_pages_that_code_and_messages_name_exist():
    folders = "bench", "cluster", "configs", "deployments", "serve_app"
    files = [*ROOT.iterdir(), *(file for folder in folders for file in (ROOT / folder).rglob("*"))]
    texts = [file.read_text() for file in files if file.suffix in (".py", ".yaml", ".toml", ".js")]
    named = {link for text in texts for link in re.findall(r"(?<![\w/])docs/[\w/-]+\.md(?:#[\w-]+)?", text)}
    assert "docs/settings.md" in named
    assert [link for link in named if not leads_somewhere(ROOT / "README.md", link)] == []
