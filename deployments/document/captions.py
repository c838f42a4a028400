"""Which blocks are a table's caption, with its line of units. Readers label them in many ways, and often in parts."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from deployments.core.labels import CAPTION
from deployments.results import FIGURES, HEADERS_AND_FOOTERS, Block, Page

_MAX_PARTS = 4  # Of a caption: its number, its words, a note and the units.
_MAX_REST = 600  # Characters, between a caption's first block and its table. More is a text of its own.
_MAX_UNITS = 120  # Characters.

# As in `Table 3`, `Table A-1`, `TABLE IV` or `Exhibit 2b`.
_NUMBER = re.compile(
    r"(?i:table(?:au)?|tab(?:el{1,2}[ae]?|la|lo|\.)|cuadro|quadro|таблица|πίνακας|جدول|[表표])\s*"
    r"(?:(?:[A-Z]{1,3}[-–.]?)?\d+(?:[-–.]\d+)*[A-Za-z]?|[IVX]+\b|[A-Z]\b)|(?i:exhibit) \d+(?:[-–.]\d+)*[a-z]?"
)
_UNITS = re.compile(
    r"[(\[（][^\n]*[)\]）]\.?"
    r"|(?i:(?:(?:all )?\w+ )?(?:in|en) (?:\S+ )?(?:thousand|million|billion|per ?cent|%|tausend|tsd|mio|mrd|millier)"
    r"|units?:|[单単單]位|단위)[^.\n]*\.?"
)


class _Numbered(NamedTuple):
    """A numbered caption, and the tables that it may be of."""

    blocks: list[Block]
    table_before: Block | None
    table_after: Block | None


def is_units(text: str) -> bool:
    return len(text) <= _MAX_UNITS and bool(_UNITS.fullmatch(text))


def table_captions(pages: Iterable[Page]) -> dict[str, list[Block]]:
    """By their table's `id`."""
    blocks = [block for page in pages for block in page.body if block.label not in HEADERS_AND_FOOTERS]
    numbered = [_numbered(blocks, index) for index, block in enumerate(blocks) if _opens_caption(block)]
    # One that stands between two tables is on the side where the document has its others.
    are_below = sum(bool(each.table_before) - bool(each.table_after) for each in numbered) > 0
    captions: dict[str, list[Block]] = {}
    for own, before, after in numbered:
        if before and before.id not in captions and (are_below or not after):
            captions[before.id] = own[: 1 + _is_bare_number(own[0])]
        elif after:
            captions[after.id] = own
    taken = {block.id for own in captions.values() for block in own}
    for index, table in enumerate(blocks):
        if table.label == "Table":
            above = [block for block in _unnumbered(blocks, index) if block.id not in taken]
            captions[table.id] = captions.get(table.id, []) + above[::-1]
    return captions


def _opens_caption(block: Block) -> bool:
    """A sentence such as "Table 2 shows…" does not."""
    if block.label not in ("Caption", "Text", "SectionHeader", "Picture") or block.level:
        return False
    number = _NUMBER.match(block.text)
    return bool(number and not block.text[number.end() :].lstrip(" ,")[:1].islower())


def _is_bare_number(block: Block) -> bool:
    return bool(_NUMBER.fullmatch(block.text.rstrip(" .:—–-")))


def _numbered(blocks: list[Block], index: int) -> _Numbered:
    before = blocks[index - 1] if index and blocks[index - 1].label == "Table" else None
    own = [blocks[index]]
    for block in blocks[index + 1 : index + 1 + _MAX_PARTS]:
        if block.label == "Table":
            return _Numbered(own, before, block if sum(len(part.text) for part in own[1:]) <= _MAX_REST else None)
        is_title = block.label == "SectionHeader" and _is_bare_number(own[-1]) and not block.level
        if not (block.label in ("Caption", "Text") or is_title or is_units(block.text)) or _is_numbered(block):
            break
        own.append(block)
    return _Numbered(own, before, None)


def _is_numbered(block: Block) -> bool:
    return _opens_caption(block) or bool(CAPTION.match(block.text))


def _unnumbered(blocks: list[Block], table: int) -> Iterator[Block]:
    """From the table up: its units, and what the reader calls a caption, unless that is of something above it."""
    for index in range(table - 1, max(table - _MAX_PARTS, 0) - 1, -1):
        block, is_under_another = blocks[index], index > 0 and blocks[index - 1].label in (*FIGURES, "Table")
        is_caption = block.label == "Caption" and not _is_numbered(block)
        if is_under_another or not (is_caption or (block.label == "Text" and is_units(block.text))):
            return
        yield block
