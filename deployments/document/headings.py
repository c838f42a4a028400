"""Which blocks are the document's headings. A reader judges each page alone, and takes much else for one."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from deployments.core.labels import CAPTION
from deployments.document.captions import table_captions
from deployments.document.numbering import Number, number_of
from deployments.document.revision import relabelled, revised
from deployments.document.styles import Style, Styles
from deployments.markup.direction import is_unspaced
from deployments.results import Block, Label, Page

_MAX_LENGTH, _MAX_FOUND_LENGTH = 250, 120  # Characters: of a reader's heading, and of one that it has missed.
_MIN_PROSE = 200  # Characters. A paragraph this long ends a table of contents.
_MIN_ALIKE = 2  # Headings in one style, for other lines in it to be headings too.
_MAX_LINE_GAP = 0.7  # In ems, between the lines of one heading.

_FIGURE = re.compile(r"(?i)(?:fig(?:ure|ura)?|abb(?:ildung)?|[图図])\.? ?\d")
_FORMULA = re.compile(r'.*\S ?[=≤≥≈] ?[^\s"]')  # Not the name="value" that a manual's heading may hold.
_CONTENTS = re.compile(
    r"(?i)(?:table of )?contents|inhalt(?:sverzeichnis)?|sommaire|table des matières|[ií]ndice|目 ?[录次]|содержание"
)
_LEADS_TO_PAGE = re.compile(r"(?:\. ?){4} ?\d{1,4}$")


@dataclass(eq=False)
class Candidate:
    page: Page
    blocks: list[Block]  # More than one if its reader has parted its lines.
    number: Number | None
    style: Style
    bookmark_level: int | None = None

    @property
    def text(self) -> str:
        return " ".join(word for block in self.blocks for word in block.text.split())


def find_headings(pages: list[Page], styles: Styles) -> tuple[list[Page], list[Candidate]]:
    """With the pages, whose blocks are labelled to match."""
    bookmarked = {block.id: level for page in pages for block, level in _bookmarked(page)}
    pages = revised(pages, _corrected(pages, styles, bookmarked))
    pages = revised(pages, _missed(_drawn_blocks(pages), styles))
    pages = revised(pages, _in_captions(pages))
    pages = revised(pages, _contents_entries(_drawn_blocks(pages), bookmarked))
    return pages, [heading for page in pages for heading in _headings_on(page, styles, bookmarked)]


def _corrected(pages: list[Page], styles: Styles, bookmarked: dict[str, int]) -> Iterator[Block]:
    yield from (b.replace(label="SectionHeader") for page in pages for b in page.blocks if b.id in bookmarked)
    blocks = _drawn_blocks(pages)
    for block, following in zip_longest(blocks, blocks[1:]):
        if block.label == "SectionHeader" and block.id not in bookmarked:
            is_in_figure = following and _is_in_figure(block, following, styles)
            if label := "Picture" if is_in_figure else _true_label(block, styles):
                yield relabelled(block, label)


def _in_captions(pages: list[Page]) -> Iterator[Block]:
    """Even with a bookmark or the headings' font, a table's caption is no heading of what follows the table."""
    for caption in table_captions(page for page in pages if page.source != "native").values():
        yield from (relabelled(block, "Caption") for block in caption if block.label == "SectionHeader")


def _is_in_figure(block: Block, following: Block, styles: Styles) -> bool:
    """Plain words just above a figure's caption are one of its labels."""
    is_plain = block.font and not styles.stands_out(block) and not number_of(block.text)
    return bool(is_plain and _FIGURE.match(following.text) and following.bbox[1] > block.bbox[1])


def _drawn_blocks(pages: list[Page]) -> list[Block]:
    """An Office file states its headings."""
    return [block for page in pages if page.source != "native" for block in page.blocks]


def _folded(text: str, keep_number: bool = False) -> str:
    text = " ".join(text.split())
    number = None if keep_number else number_of(text)
    return re.sub(r"[\W_]", "", text[number.length if number else 0 :]).casefold()


def _bookmarked(page: Page) -> list[tuple[Block, int]]:
    """The blocks that say what the page's bookmarks say, each with its bookmark's level."""
    by_text: dict[str, list[Block]] = {}
    for block in sorted(page.blocks if page.bookmarks else [], key=lambda block: block.label != "SectionHeader"):
        if block.label in ("SectionHeader", "Text", "ListGroup") and len(block.text) <= _MAX_LENGTH:
            by_text.setdefault(_folded(block.text) or _folded(block.text, keep_number=True), []).append(block)
    keys = ((_folded(mark.text) or _folded(mark.text, keep_number=True), mark.level) for mark in page.bookmarks)
    return [(by_text[key].pop(0), level) for key, level in keys if key and by_text.get(key)]


def _true_label(block: Block, styles: Styles) -> Label | None:
    """Of what its reader took for a heading. None if it is one."""
    text, (x0, y0, x1, y1) = " ".join(block.text.split()), block.bbox
    if not text:
        return None
    if CAPTION.match(text):
        return "Caption"
    if len(text) > _MAX_LENGTH or not any(map(str.isalpha, text)) or _LEADS_TO_PAGE.search(text):
        return "Text"
    if number_of(text) or not block.font:
        return "Text" if _FORMULA.match(text) and not re.search(r"[^\W\d]{4} [^\W\d]{2}", text) else None
    is_sideways = (
        y1 - y0 > 2 * (x1 - x0) and len(text) > len("Index") and not is_unspaced(text[0]) and not block.font.bold
    )
    is_in_sentence = text[0].islower() or text[-1] in ".,;" or not text[0].isalnum()
    is_plain = not styles.stands_out(block) and (is_in_sentence or text[-1] == ":")
    is_formula = _FORMULA.match(text) or (text[0] in "\\*∗†‡" and not styles.is_large(block))
    return "Text" if is_sideways or is_plain or is_formula or (text[-1] == "," and not styles.is_large(block)) else None


def _missed(blocks: list[Block], styles: Styles) -> Iterator[Block]:
    """A short line is a heading if it has the next number, or the font that headings have."""
    in_headings, in_all = Counter[object](), Counter[object]()
    for block in (block for block in blocks if block.font):
        in_all[styles.of(block)] += 1
        in_headings[styles.of(block)] += block.label == "SectionHeader"
    last: dict[str, Number] = {}
    for block in blocks:
        number = number_of(block.text)
        if block.label in ("Text", "ListGroup") and _is_short_line(block.text):
            style, stands_out = styles.of(block), styles.stands_out(block)
            is_alike = stands_out and in_headings[style] >= max(_MIN_ALIKE, in_all[style] / 2)
            is_next = number and number.scheme in last and number.follows(last[number.scheme])
            if (is_alike and (number or styles.is_large(block))) or (
                number and is_next and (number.depth > 1 or stands_out)
            ):
                yield (block := block.replace(label="SectionHeader"))
        if number and block.label == "SectionHeader":
            last[number.scheme] = number


def _is_short_line(text: str) -> bool:
    is_one_phrase = len(text) <= _MAX_FOUND_LENGTH and text.count("\n") <= 1 and text[-1:] not in ".,;:。"
    words = text[number.length :] if (number := number_of(text)) else text
    is_worded = words[:1].isalpha() and not words[0].islower() and not words[-1].isdigit()
    return (
        is_one_phrase
        and is_worded
        and not CAPTION.match(text)
        and not number_of(text.rpartition("\n")[2] * ("\n" in text))
    )


def _contents_entries(blocks: list[Block], bookmarked: dict[str, int]) -> Iterator[Block]:
    """After a heading such as "Contents", and before any prose, a heading that comes again later is an entry."""
    left = Counter(_folded(block.text, keep_number=True) for block in blocks if block.label == "SectionHeader")
    in_contents = False
    for block in blocks:
        if block.label == "SectionHeader":
            left[key := _folded(block.text, keep_number=True)] -= 1
            if in_contents and block.id not in bookmarked and (left[key] or left[key.rstrip("0123456789")]):
                yield relabelled(block, "Text")
            else:
                in_contents = bool(_CONTENTS.fullmatch(block.text)) or (in_contents and not number_of(block.text))
        elif block.label == "Text" and len(block.text) > _MIN_PROSE and block.text[-1] in ".。":
            in_contents = False


def _headings_on(page: Page, styles: Styles, bookmarked: dict[str, int]) -> list[Candidate]:
    headings: list[Candidate] = []
    for before, block in pairwise([None, *page.blocks]):
        if not block or block.label != "SectionHeader" or not block.text:
            continue
        heading = Candidate(
            page, [block], number_of(" ".join(block.text.split())), styles.of(block), bookmarked.get(block.id)
        )
        if headings and before is headings[-1].blocks[-1] and _is_next_line(heading, headings[-1]):
            headings[-1].blocks.append(block)
        else:
            headings.append(heading)
    return headings


def _is_next_line(heading: Candidate, above: Candidate) -> bool:
    if heading.number or heading.bookmark_level or heading.page.source == "native" or len(above.text) > _MAX_LENGTH:
        return False
    box, other = heading.blocks[0].bbox, above.blocks[-1].bbox
    is_near = other[1] < box[1] and box[1] - other[3] < _MAX_LINE_GAP * heading.style.size
    is_bare_number = above.number and above.number.scheme == "named" and above.number.length >= len(above.text)
    is_under = box[0] < other[2] and other[0] < box[2]
    return is_under and bool(is_bare_number or (is_near and not heading.style.compare(above.style)))
