"""A page's number counts the pages, and is set like one. Any other number in a margin is content."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from deployments.document.sentences import runs_on
from deployments.markup.lists import spell
from deployments.results import HEADERS_AND_FOOTERS, Block, Page

_OF = r" ?(?:/|of|de|von|sur|di|van|из) ?"
_WORDED = re.compile(
    rf"\b(?:page|pg|pagina|página|seite|стр|страница)[.:]? ?\d{{1,5}}(?P<of>{_OF}\d{{1,5}})?(?![\w/]|[.,]\d)"
    r"|第 ?\d{1,5} ?[页頁](?:\W{0,3}共 ?\d{1,5} ?[页頁])?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\w.,])(?:[1-9]\d{0,3}|[ivx]{1,7}|[IVX]{1,7})(?!\w|[.,]\d)")
# What stands around a page's number, which `#` takes the place of: `- 7 -`, `[7]`, `p. 7`, `A-7` or `7 / 40`.
_SETTING = re.compile(rf"(?![-–]#$)[-–—－|•·(\[ ]*(?:p\. ?|(?:[A-Z]|\d\d?) ?- ?)?#(?:{_OF}\d{{1,3}})?[-–—－|•·.)\] ]*")
_ROMAN = {spell(value, "i"): value for value in range(1, 40)}
MAX_HEADER = 300  # Characters. A longer block is no header.
_MAX_FOLIO = 999  # Few books have more pages, and many serial numbers are larger.
_OFF_CENTRE = 0.05  # Of a page's width.
_REACH = 2  # Pages. Left and right pages may set their numbers differently.
_MIN_IN_HEADER = 3  # Pages that must count along, for a number among a header's words to be theirs.


class _Count(NamedTuple):
    at: int  # The index of its page, among those that were read.
    block: Block
    value: int


class PageNumbers:
    def __init__(self, pages: list[Page], may_be_header: Callable[[Block, Page], bool]) -> None:
        """`may_be_header` is asked of the blocks that their reader took for part of the body."""
        self._pages = pages
        self._rest: dict[str, str] = {}  # By the id of a block that has its page's number: what else that says.
        forms: dict[str, list[_Count]] = defaultdict(list)
        for index, page in enumerate(pages):
            for block in page.body:
                if len(block.text) <= MAX_HEADER and (block.label in HEADERS_AND_FOOTERS or may_be_header(block, page)):
                    self._note(index, block, forms)
        for form, counts in forms.items():
            self._rest |= {count.block.id: _words_in(form) for count in self._of_pages(form, counts)}

    def is_one(self, block: Block) -> bool:
        return self._rest.get(block.id) == ""

    def without_it(self, block: Block) -> str:
        """The block's text, which is then the same in each copy of a running header."""
        return self._rest.get(block.id, " ".join(block.text.split()))

    def _note(self, index: int, block: Block, forms: dict[str, list[_Count]]) -> None:
        text = " ".join(block.text.split())
        worded = _WORDED.search(text)
        if worded and (worded["of"] or not _words_in(_WORDED.sub("#", text))):
            self._rest[block.id] = _words_in(_WORDED.sub("#", text, count=1))
        elif "#" not in text:  # After that sign, a number is an order's or a ticket's.
            for form, value in _numbers(text):
                forms[form].append(_Count(index, block, value))

    def _of_pages(self, form: str, counts: list[_Count]) -> Iterator[_Count]:
        """`counts` are all the numbers that stand in this form."""
        is_bare, known = not _words_in(form), {(count.at, count.value) for count in counts}
        runs: dict[tuple[int, bool], list[_Count]] = defaultdict(list)
        for count in counts:
            if known.isdisjoint((count.at + step, count.value) for step in (-1, 1)):
                page = self._pages[count.at]
                is_at_foot = count.block.label == "PageFooter" or 2 * count.block.bbox[1] > page.height
                runs[count.value - page.number, is_at_foot].append(count)
        is_worded = _WORDED.search(form.replace("#", "1")) and not _WORDED.search(form)
        for (offset, _), run in runs.items():
            reached = {count.at + step for count in run for step in range(-_REACH, _REACH + 1) if step}
            near = [count for count in run if count.at in reached]
            # Numbers beyond the pages' own may be an extract's from a book, or those of so many invoices.
            fits = offset <= 0 and (is_bare or is_worded) and not self._has_other_total(form)
            if fits or (is_bare and self._are_set_as_in_a_book(near)) or self._are_one_text(near, form):
                yield from near
        if is_bare and len(counts) == 1 and self._stands_alone(counts[0]):
            yield counts[0]

    def _has_other_total(self, form: str) -> bool:
        """`3/24` in a file of three pages may be a month."""
        total = re.search(r"#/(\d+)", form)
        return bool(total and int(total[1]) != self._pages[-1].number)

    def _are_set_as_in_a_book(self, run: list[_Count]) -> bool:
        """In the middle of the foot, or at its left and right in turn."""
        if any(count.value > _MAX_FOLIO or count.block.label != "PageFooter" for count in run):
            return False
        if any(self._pages[count.at].source == "native" for count in run):  # Its boxes do not say.
            return False
        sides = [sum(count.block.bbox[::2]) / 2 / self._pages[count.at].width - 1 / 2 for count in run]
        return all(abs(side) < _OFF_CENTRE for side in sides) or all(a * b < 0 for a, b in pairwise(sides))

    def _are_one_text(self, run: list[_Count], form: str) -> bool:
        is_at_an_end = form.startswith("# ") or form.endswith(" #")
        if _words_in(form) and not (is_at_an_end and len(run) >= _MIN_IN_HEADER):
            return False
        return any(runs_on(self._pages[count.at - 1], self._pages[count.at]) for count in run if count.at > run[0].at)

    def _stands_alone(self, count: _Count) -> bool:
        """With no other page to go by, it must be the page's place in the file, on a line of its own."""
        page, (_, top, _, bottom) = self._pages[count.at], count.block.bbox
        beside = sum(block.bbox[1] < bottom and top < block.bbox[3] for block in page.blocks) > 1
        return count.value == page.number and count.block.label in HEADERS_AND_FOOTERS and not beside


def looks_like_one(block: Block) -> bool:
    """Whether or not it counts the pages."""
    text = " ".join(block.text.split())
    forms = [form for form, value in _numbers(text[:MAX_HEADER]) if value <= _MAX_FOLIO]
    return not all(map(_words_in, [_WORDED.sub("#", text), *forms]))


def starts_a_count(block: Block) -> bool:
    worded = _WORDED.search(block.text[:MAX_HEADER])
    return bool(worded and re.findall(r"\d+", worded[0])[0] == "1")


def _numbers(text: str) -> Iterator[tuple[str, int]]:
    """Each, after the text with `#` in its place."""
    for number in _NUMBER.finditer(text):
        if value := int(number[0]) if number[0].isdecimal() else _ROMAN.get(number[0].lower()):
            yield f"{text[: number.start()]}#{text[number.end() :]}", value


def _words_in(form: str) -> str:
    return "" if _SETTING.fullmatch(form) else form
