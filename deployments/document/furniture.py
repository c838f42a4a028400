"""Running headers and footers. A reader only guesses them from their place, so it takes a repeat to leave one out."""

import re
from collections import defaultdict
from collections.abc import Iterator

from deployments.core.markup.blocks import block_markdown
from deployments.results import HEADERS_AND_FOOTERS, Block, Page

_PAGE_NUMBER = re.compile(r"(?<![\w.,/-])\d{1,3}(?![\w.,/-])")
_MAX_LENGTH = 300  # Characters. A longer block is no header.


def leave_out_running_text(pages: list[Page]) -> None:
    places: dict[object, dict[int, list[Block]]] = defaultdict(lambda: defaultdict(list))
    for page in pages:
        for block in page.blocks:
            if block.label in HEADERS_AND_FOOTERS and not block.is_furniture and len(block.text) <= _MAX_LENGTH:
                for key in _keys(block.text, page.number):
                    places[key][page.number].append(block)
    changed = set()
    for by_page in places.values():
        for number, blocks in by_page.items() if len(by_page) > 1 else ():
            changed.add(number)
            for block in blocks:
                block.is_running = True
    for page in pages:
        if page.number in changed:
            for block in page.blocks:
                block.markdown = block_markdown(block)  # A page that was stored or streamed has lost these.
            page.write_markdown()


def _keys(text: str, page_number: int) -> Iterator[object]:
    """Two headers share a key if they are the same, or differ only in a number that counts the pages."""
    text = " ".join(text.split())
    yield text
    for number in _PAGE_NUMBER.finditer(text):
        yield text[: number.start()], int(number[0]) - page_number, text[number.end() :]
