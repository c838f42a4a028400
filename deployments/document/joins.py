"""Which blocks carry on a sentence, a list or a table from another column or page.

Parts that are left apart are a small fault, and a wrong join is a large one. So each needs evidence from the page.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from deployments.core.hyphens import broken_word
from deployments.core.labels import CAPTION
from deployments.document.breaks import is_cut_between
from deployments.document.revision import revised
from deployments.document.sentences import MIN_PROSE, ends_sentence
from deployments.document.tables import FirstPart, are_as_wide
from deployments.markup.lists import first_number, starts_item
from deployments.markup.tree import Tag, parse
from deployments.results import FIGURES, HEADERS_AND_FOOTERS, Block, Page

_ASIDES = {"Footnote", *FIGURES, *HEADERS_AND_FOOTERS}  # A sentence may run on past these.
_CONTINUED = re.compile(
    r"(?i)[(（—–,-] ?(?:cont(?:inued|['’]d|\.)|fortsetzung|suite|continuación|续|続き?)[)）]?$"
    r"|^\(?(?:continued|fortsetzung|续表)\b"
)
_NUMBERED_CAPTION = re.compile(CAPTION.pattern + r"[\d.]*[:.] ")
_NOT_PROSE = re.compile(r"<(?:table|pre|math d|h\d|hr|blockquote)")
_NOTE_MARKS = "¹²³⁴⁵⁶⁷⁸⁹*†‡"
_MIN_BROKEN = 25  # Characters of an unfinished sentence, where the next block begins in lower case.
_MAX_FUNCTION_WORD = 4  # Letters, as in "of", "the" or "with". No text ends with one.
_SAME_SIZE = 0.93  # The smaller type of two parts, as a share of the larger.


class _Open(NamedTuple):
    """A block that another may carry on."""

    page: Page
    block: Block


def with_joins(pages: list[Page]) -> list[Page]:
    apart = [block.replace(continues=None) for page in pages for block in page.blocks if block.label == "Table"]
    return revised(pages, apart + [block.replace(continues=before.id) for before, block in _joins(pages)])


def _joins(pages: list[Page]) -> Iterator[tuple[Block, Block]]:
    text: _Open | None = None
    table: _Open | None = None
    first: FirstPart | None = None
    for page, block in ((each, block) for each in pages for block in each.blocks):
        is_after_table = table is not None and table.page is not page
        if block.label == "Table":
            if table and first and _may_carry_on_table(table, page, block) and first.goes_on(table.block, block):
                yield table.block, block
            else:
                first = FirstPart(block)
            table = _Open(page, block)
            text = text if text and is_cut_between(*text, page, block) else None  # It may be a float.
        elif _is_aside(block) or (text and _is_in_smaller_print(block, text.block)):
            if is_after_table and _is_caption(block) and not _CONTINUED.search(block.text):
                table = None
        elif not (is_after_table and _says_continued(block)):
            if text and _carries_on_text(text.block, block) and _is_cut(text, page, block):
                yield text.block, block
            text, table = _Open(page, block), None


def _is_cut(before: _Open, page: Page, block: Block) -> bool:
    """A model that has seen both parts may know of a cut that their boxes do not show, as by a figure."""
    return (block.resumes and before.page is page) or is_cut_between(*before, page, block)


def _says_continued(block: Block) -> bool:
    return block.label == "Text" and len(block.text) < MIN_PROSE and bool(_CONTINUED.search(block.text))


def _is_aside(block: Block) -> bool:
    return block.label in _ASIDES or not block.text or _is_caption(block)


def _is_caption(block: Block) -> bool:
    """A reader may take a long one for a paragraph."""
    return block.label == "Caption" or (block.label == "Text" and bool(_NUMBERED_CAPTION.match(block.text)))


def _is_in_smaller_print(block: Block, earlier: Block) -> bool:
    """A reader may take a footnote, or the words in a figure, for a paragraph."""
    is_prose = len(earlier.text) >= (_MIN_BROKEN if block.text[0] in _NOTE_MARKS else MIN_PROSE)
    is_unfinished = earlier.label == "Text" and is_prose and not ends_sentence(earlier)
    if not (is_unfinished and earlier.font and block.label in ("Text", "ListGroup")):
        return False
    return block.font.size < _SAME_SIZE * earlier.font.size if block.font else len(block.text) < MIN_PROSE


def _may_carry_on_table(before: _Open, page: Page, block: Block) -> bool:
    if page.source == "native":  # Its reader knows where it has cut one.
        return bool(block.continues) and page.number == before.page.number + 1
    return is_cut_between(*before, page, block) and are_as_wide(before.block, block)


def _carries_on_text(earlier: Block, block: Block) -> bool:
    if earlier.label == block.label == "ListGroup":
        return _carries_on_list(parse(earlier.html), parse(block.html))
    if earlier.label not in ("Text", "ListGroup") or block.label != "Text" or not _are_alike(earlier, block):
        return False
    if not (_is_prose(earlier) and _is_prose(block)) or starts_item(block.text) or re.search("<[ou]l", block.html):
        return False
    if block.resumes or ends_sentence(earlier):
        return block.resumes
    last_line, start = earlier.text.rpartition("\n")[2], block.text[0]
    if start.islower() or (start.isdigit() and broken_word(last_line, block.text)):
        return len(last_line) >= _MIN_BROKEN and not block.text.isalpha()  # A bare word may be a logo's.
    is_long = len(last_line) >= MIN_PROSE and (len(block.text) >= MIN_PROSE or block.text[-1] in ".。")
    return is_long and _wants_more(last_line.rpartition(" ")[2])


def _wants_more(word: str) -> bool:
    """Whether a capital or a number after it may be of the same sentence. Some scripts have no capitals to go by."""
    has_no_case = word[-1].isalpha() and word[-1].upper() == word[-1].lower()
    return has_no_case or word[-1] in ",，、" or (word.isalpha() and word.islower() and len(word) <= _MAX_FUNCTION_WORD)


def _is_prose(block: Block) -> bool:
    is_formula = len(block.text) < MIN_PROSE and re.search("[=+{}]", block.text)
    return not (is_formula or _NOT_PROSE.search(block.html))


def _are_alike(one: Block, other: Block) -> bool:
    if not (one.font and other.font):
        return True
    smaller, larger = sorted((one.font.size, other.font.size))
    return smaller >= _SAME_SIZE * larger


def _carries_on_list(earlier: Tag, later: Tag) -> bool:
    if len(earlier.tags()) != 1 or len(later.tags()) != 1:
        return False
    [one], [other] = earlier.tags(), later.tags()
    is_next = first_number(other) == first_number(one) + len(one.tags())
    return one.name == other.name == "ul" or (one.name == other.name == "ol" and is_next)
