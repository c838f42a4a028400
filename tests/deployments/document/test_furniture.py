"""Text leaves the Markdown as a header or footer only on evidence."""

import pytest

from deployments.core.page_result import make_block
from deployments.document.assembly import assemble
from deployments.options import Options
from deployments.results import Page


def kept(*headers):
    """Those that stay in the Markdown, of a document with one on each page."""
    pages = []
    for number, header in enumerate(headers, 1):
        blocks = [make_block("PageHeader", (0, 0, 90, 9), header, 1), make_block("Text", (0, 20, 90, 90), "Body", 1)]
        pages.append(page := Page(number=number, width=100, height=100, model="test", blocks=blocks))
        page.write_markdown()
    stored = [Page.model_validate_json(page.model_dump_json()) for page in pages]
    document = assemble(stored, Options(), model="test", page_count=len(pages))
    assert all(page.markdown.endswith("Body") and len(page.blocks) == 2 for page in document.pages)
    return [header for page in document.pages if (header := page.markdown.removesuffix("Body").strip())]


@pytest.mark.parametrize("number", ["7", "- 12 -", "xiv", "Page 3 of 40", "3 / 40", "Seite 2 von 9", "第 3 页"])
def test_a_page_number_is_left_out(number):
    assert kept(number) == []


@pytest.mark.parametrize("header", ["Invoice 77104", "77104", "2019", "Harbour Trust", "Account 12 3456"])
def test_text_that_stands_once_is_kept(header):
    assert kept(header, "Page 2") == [header]


def test_a_repeat_is_left_out_though_it_counts_the_pages():
    assert kept("Harbour Trust", "Annual report 14", "Harbour Trust", "Annual report 16") == []


def test_numbers_that_do_not_count_the_pages_are_kept():
    assert kept("Invoice 311", "Invoice 590") == ["Invoice 311", "Invoice 590"]
