"""Which blocks carry on a sentence, a list or a table from another column or page."""

import re
from dataclasses import dataclass

from deployments.document import tables
from deployments.markup.lists import first_number, starts_item
from deployments.markup.tree import Tag, parse
from deployments.results import FIGURES, HEADERS_AND_FOOTERS, Block, Page

_ASIDES = {"Footnote", "Caption", *FIGURES, *HEADERS_AND_FOOTERS}  # A sentence may run on past these.
_SENTENCE_END = re.compile(r"[.!?:。！？：؟।…][\"'”’»)\]）」』]*(?:[⁰¹²³⁴-⁹,*†]+|\[\d+\])?$")
_CONTINUED = re.compile(r"(?i)\bcont(?:inued|’d|'d|\.)|fortsetzung|\bsuite\b|continuación|续|続")
_NOTE_MARKS = "¹²³⁴⁵⁶⁷⁸⁹*†‡"
_TAIL = 40  # Characters, in which the end of a sentence is looked for.
_MIN_PROSE = 80  # Characters. A shorter block with no full stop may be a label, an address or a signature.
_MIN_BROKEN = 25  # The same, where the next block begins in lower case.
_SAME_WIDTH = 0.85  # The narrower of two parts, as a share of the wider.
_SAME_SIZE = 0.93  # The same for their type.
_LOW = 0.6  # Of a page's height. A table that ends higher had room for more rows.


@dataclass
class _Open:
    """A block that another may carry on."""

    page: Page
    block: Block
    header: list[Tag]  # Of the first part, if it is a table.


def mark_continuations(pages: list[Page]) -> None:
    text: _Open | None = None
    table: _Open | None = None
    for page in pages:
        for block in page.blocks:
            if block.label == "Table":
                table = _add_table(table, _Open(page, block, []))
                text = text if text and _is_past_a_break(text, page, block) else None  # It may have floated there.
            elif block.label in _ASIDES or not block.text or (text and _is_in_smaller_print(block, text.block)):
                is_new_caption = block.label == "Caption" and not _CONTINUED.search(block.text)
                table = None if is_new_caption and table and table.page is not page else table
            elif not (
                table and table.page is not page and len(block.text) < _MIN_PROSE and _CONTINUED.search(block.text)
            ):
                if text and page.source != "native" and _carries_on_text(text, page, block):
                    block.continues = text.block.id
                text, table = _Open(page, block, []), None


def _is_in_smaller_print(block: Block, earlier: Block) -> bool:
    """A reader may take a footnote, or the words in a figure, for a paragraph."""
    is_prose = len(earlier.text) >= (_MIN_BROKEN if block.text[0] in _NOTE_MARKS else _MIN_PROSE)
    is_unfinished = earlier.label == "Text" and is_prose and not _ends_sentence(earlier)
    if not (is_unfinished and earlier.font and block.label in ("Text", "ListGroup")):
        return False
    return block.font.size < _SAME_SIZE * earlier.font.size if block.font else len(block.text) < _MIN_PROSE


def _ends_sentence(block: Block) -> bool:
    return bool(_SENTENCE_END.search(block.text[-_TAIL:]))


def _is_formula(block: Block) -> bool:
    return len(block.text) < _MIN_PROSE and bool(re.search("[=+{}]", block.text))


def _is_past_a_break(before: _Open, page: Page, block: Block) -> bool:
    if page is not before.page:
        return page.number == before.page.number + 1
    (x0, _, x1, bottom), (left, top, right, _) = before.block.bbox, block.bbox
    return top < bottom and not x0 < (left + right) / 2 < x1


def _add_table(before: _Open | None, table: _Open) -> _Open:
    tree = parse(table.block.html)
    if (
        before
        and _may_continue_table(before, table)
        and tables.carries_on(before.header, parse(before.block.html), tree)
    ):
        table.block.continues, table.header = before.block.id, before.header
    else:
        table.header = tables.header_of(tree)
    return table


def _may_continue_table(before: _Open, table: _Open) -> bool:
    if table.page.source == "native":
        return table.page.number == before.page.number + 1
    reaches_down = before.block.bbox[3] > _LOW * before.page.height
    return (
        reaches_down and _is_past_a_break(before, table.page, table.block) and _are_as_wide(before.block, table.block)
    )


def _are_as_wide(one: Block, other: Block) -> bool:
    narrower, wider = sorted(block.bbox[2] - block.bbox[0] for block in (one, other))
    return narrower >= _SAME_WIDTH * wider


def _carries_on_text(before: _Open, page: Page, block: Block) -> bool:
    earlier, is_past_a_break = before.block, _is_past_a_break(before, page, block)
    if page is not before.page and not is_past_a_break:
        return False
    if earlier.label == block.label == "ListGroup":
        return is_past_a_break and _carries_on_list(parse(earlier.html), parse(block.html))
    if earlier.label not in ("Text", "ListGroup") or block.label != "Text" or not _are_alike(earlier, block):
        return False
    if (
        _ends_sentence(earlier)
        or _is_formula(earlier)
        or _is_formula(block)
        or starts_item(block.text)
        or re.search("<(?:table|pre|math d)", earlier.html + block.html)
    ):
        return False
    last_line = earlier.text.rpartition("\n")[2]
    is_broken_word = re.search(r"\w[-‐]$", last_line[-2:]) and block.text[0].isalnum()
    if earlier.continues and len(earlier.text) < _MIN_PROSE and _is_just_below(earlier, block):
        return True  # A reader may part a column's first line from the rest.
    if is_broken_word or (block.text[0].islower() and len(last_line) >= _MIN_BROKEN):
        return is_past_a_break or _is_just_below(earlier, block)
    return (
        is_past_a_break and len(last_line) >= _MIN_PROSE and (len(block.text) >= _MIN_PROSE or block.text[-1] in ".。")
    )


def _are_alike(one: Block, other: Block) -> bool:
    if not (one.font and other.font):
        return True
    smaller, larger = sorted((one.font.size, other.font.size))
    return smaller >= _SAME_SIZE * larger


def _is_just_below(earlier: Block, block: Block) -> bool:
    """A reader may part a paragraph where a picture narrows it."""
    (x0, y0, x1, y1), (left, top, right, bottom) = earlier.bbox, block.bbox
    line = min(y1 - y0, bottom - top, (x1 - x0) / _MIN_BROKEN * 2)
    return left < x1 and x0 < right and y0 < top and top - y1 < line / 2


def _carries_on_list(earlier: Tag, later: Tag) -> bool:
    if len(earlier.tags()) != 1 or len(later.tags()) != 1:
        return False
    [one], [other] = earlier.tags(), later.tags()
    is_next = first_number(other) == first_number(one) + len(one.tags())
    return one.name == other.name == "ul" or (one.name == other.name == "ol" and is_next)
