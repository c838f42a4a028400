"""What the text can do without: page numbers, code's line numbers, and later copies of a running header or footer."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from deployments.core.geometry import intersection
from deployments.core.labels import CAPTION
from deployments.document.page_numbers import MAX_HEADER, PageNumbers, looks_like_one
from deployments.document.revision import relabelled, revised
from deployments.document.styles import Styles
from deployments.results import HEADERS_AND_FOOTERS, Block, Label, Page

_AMOUNT = re.compile(r"[$€£¥₹] ?\d|\d ?[$€£¥₹%]|(?<![\d.,])\d[\d,]*[.,]\d\d$")  # Two invoices may have the same total.
_MARGIN = 0.12  # Of a page's height.
_PLACES, _SIDES = 25, 3  # Down a page, and across it. Blocks in the same one of each stand in the same place.
_MIN_REPEATS = 3  # For a block that its reader took for part of the body.
_SPREAD = 2  # Pages: a left and a right one, each with a header of its own.
_MAX_PAUSE = 3  # Pages without a header, such as a chapter's first. After more, its next copy counts as a first.


def with_furniture(pages: list[Page], styles: Styles) -> list[Page]:
    pages = revised(pages, (caption for page in pages for caption in _captions_in_margin(page)))
    pages = revised(pages, (numbers for page in pages for numbers in code_line_numbers(page)))
    numbers = PageNumbers(pages, lambda block, page: bool(margin_of(block, page)) and _may_run(block, page, styles))
    changed, copies = [], defaultdict[object, list[tuple[Page, Block]]](list)
    for page in pages:
        for block in page.blocks:
            if numbers.is_one(block):
                changed.append(_in_margin(block, page).replace(layer="furniture"))
            elif _may_run(block, page, styles) and not _AMOUNT.search(block.text):
                copies[numbers.without_it(block), margin_of(block, page)].append((page, block))
    running = [dict(_running(repeats, len(pages))) for repeats in copies.values()]
    pages = revised(pages, changed + [block for blocks in running for block in blocks.values()])
    index_of = {page.number: index for index, page in enumerate(pages)}
    later = (_later_copies({index_of[number]: b for number, b in blocks.items()}, pages, numbers) for blocks in running)
    return revised(pages, (block.replace(layer="furniture") for blocks in later for block in blocks))


def _captions_in_margin(page: Page) -> Iterator[Block]:
    """A reader may take a caption there for a header, and part its words from its number."""
    in_margin = [block for block in page.blocks if block.label in HEADERS_AND_FOOTERS and page.source != "native"]
    rows = [
        (block.bbox[0], block.bbox[1], page.width, block.bbox[3]) for block in in_margin if CAPTION.match(block.text)
    ]
    for block in in_margin:
        if any(intersection(block.bbox, row) for row in rows) and not looks_like_one(block):
            yield block.replace(label="Caption")


def code_line_numbers(page: Page) -> Iterator[Block]:
    """A reader gives them as a footer, though they stand beside their listing."""
    rows = [(0, block.bbox[1], *block.bbox[2:]) for block in page.blocks if block.label == "Code"]
    for block in page.blocks:
        is_numbers = block.label == "PageFooter" and "".join(block.text.split()).isdecimal()
        if is_numbers and page.source != "native" and any(intersection(block.bbox, row) for row in rows):
            yield block.replace(layer="furniture")


def _later_copies(copies: dict[int, Block], pages: list[Page], numbers: PageNumbers) -> Iterator[Block]:
    """A header that comes back after another has had its place is news again, unless the two take turns."""

    def in_place_of(copy: Block, indexes: Iterable[int]) -> set[str]:
        blocks = (block for index in indexes if 0 <= index < len(pages) for block in pages[index].body)
        return {numbers.without_it(block) for block in blocks if _have_one_place(block, copy)}

    for before, index in pairwise(sorted(copies)):
        if index - before - 1 <= _MAX_PAUSE:
            rivals = in_place_of(copy := copies[index], range(before + 1, index))
            may_take_turns = index - before == _SPREAD and len(copies) >= _MIN_REPEATS
            if not rivals or (may_take_turns and rivals <= in_place_of(copy, (before - 1, index + 1))):
                yield copy


def _have_one_place(block: Block, header: Block) -> bool:
    """Every block of a Word file has the whole page for its box."""
    return block.label == header.label if header.bbox[:2] == (0, 0) else bool(intersection(block.bbox, header.bbox))


def _in_margin(block: Block, page: Page) -> Block:
    return block if block.label in HEADERS_AND_FOOTERS else relabelled(block, margin_of(block, page) or "PageFooter")


def _may_run(block: Block, page: Page, styles: Styles) -> bool:
    if not 0 < len(block.text) <= MAX_HEADER or CAPTION.match(block.text):
        return False
    if block.label in HEADERS_AND_FOOTERS or page.source == "native":
        return block.label in HEADERS_AND_FOOTERS
    if not margin_of(block, page):  # A slide's template has small print at its sides too.
        return page.width > page.height and block.label in ("Text", "Picture") and styles.is_small(block)
    # Slides may share a title.
    return block.label == "Picture" or (block.label in ("Text", "SectionHeader") and not styles.is_large(block))


def margin_of(block: Block, page: Page) -> Label | None:
    middle = (block.bbox[1] + block.bbox[3]) / 2 / (page.height or 1)
    return "PageHeader" if middle < _MARGIN else "PageFooter" if middle > 1 - _MARGIN else None


def _running(repeats: list[tuple[Page, Block]], page_count: int) -> Iterator[tuple[int, Block]]:
    """Each with its page's number. One that was taken for part of the body must also stand where the others do."""
    yield from ((page.number, block) for page, block in repeats if block.label in HEADERS_AND_FOOTERS)
    places: dict[tuple[int, int], list[tuple[Page, Block]]] = defaultdict(list)
    for page, block in repeats:
        places[
            _PLACES * block.bbox[1] // (page.height or 1),
            _SIDES * (block.bbox[0] + block.bbox[2]) // (2 * page.width or 1),
        ].append((page, block))
    for together in places.values():
        count = len({page.number for page, _ in together})
        is_known = any(block.label in (*HEADERS_AND_FOOTERS, "Picture") for _, block in together)
        if count > 1 and (is_known or count >= max(_MIN_REPEATS, page_count / _MIN_REPEATS)):
            yield from ((page.number, _in_margin(block, page)) for page, block in together)
