"""Running headers and footers. A reader only guesses them from their place, so it takes a repeat to leave one out."""

import re
from collections import defaultdict
from collections.abc import Iterator

from deployments.document.headings import as_plain_text
from deployments.document.styles import Styles
from deployments.results import HEADERS_AND_FOOTERS, Block, Label, Page

_PAGE_NUMBER = re.compile(r"(?<![\w.,/-])\d{1,4}(?![\w.,/-])")
_MAX_LENGTH = 300  # Characters. A longer block is no header.
_MARGIN = 0.12  # Of a page's height.
_PLACES = 25  # Down a page. Blocks in the same one of these stand in the same place.
_MIN_REPEATS = 3  # For a block that its reader took for part of the body, unless the document has fewer pages.


def leave_out_running_text(pages: list[Page], styles: Styles) -> None:
    by_key: dict[object, list[tuple[Page, Block]]] = defaultdict(list)
    for page in pages:
        for block in page.blocks:
            if not block.is_furniture and len(block.text) <= _MAX_LENGTH and _may_run(block, page, styles):
                for key in _keys(block.text, page.number):
                    by_key[key].append((page, block))
    for repeats in by_key.values():
        if len({page.number for page, _ in repeats}) > 1:
            for page, block in _running(repeats, len(pages)):
                if block.label not in HEADERS_AND_FOOTERS:
                    as_plain_text(block, _margin_of(block, page) or "PageFooter")
                block.is_running = True


def _may_run(block: Block, page: Page, styles: Styles) -> bool:
    if block.label in HEADERS_AND_FOOTERS:
        return True
    if page.source == "native" or not block.text:
        return False
    if not _margin_of(block, page):  # A slide's template has small print at its sides too.
        return page.width > page.height and block.label in ("Text", "Picture") and styles.is_small(block)
    # Slides may share a title.
    return block.label == "Picture" or (block.label in ("Text", "SectionHeader") and not styles.is_large(block))


def _margin_of(block: Block, page: Page) -> Label | None:
    middle = (block.bbox[1] + block.bbox[3]) / 2 / (page.height or 1)
    return "PageHeader" if middle < _MARGIN else "PageFooter" if middle > 1 - _MARGIN else None


def _running(repeats: list[tuple[Page, Block]], page_count: int) -> Iterator[tuple[Page, Block]]:
    """One that was taken for part of the body must also stand where the others do."""
    places: dict[int, list[tuple[Page, Block]]] = defaultdict(list)
    for page, block in repeats:
        places[_PLACES * block.bbox[1] // (page.height or 1)].append((page, block))
    labelled = [(page, block) for page, block in repeats if block.label in HEADERS_AND_FOOTERS]
    if len({page.number for page, _ in labelled}) > 1:
        yield from labelled
    for together in places.values():
        count = len({page.number for page, _ in together})
        is_known = any(block.label in (*HEADERS_AND_FOOTERS, "Picture") for _, block in together)
        if count > 1 and (is_known or count >= min(page_count, max(_MIN_REPEATS, page_count / _MIN_REPEATS))):
            yield from together


def _keys(text: str, page_number: int) -> Iterator[object]:
    """Two headers share a key if they are the same, or differ only in a number that counts the pages."""
    text = " ".join(text.split())
    yield text
    for number in _PAGE_NUMBER.finditer(text):
        yield text[: number.start()], int(number[0]) - page_number, text[number.end() :]
