"""Heading levels that hold across a document: from its bookmarks, then its numbering, then its type."""

import re
from itertools import takewhile

from deployments.document.headings import Candidate
from deployments.document.revision import relabelled, retagged, revised
from deployments.results import Heading, Page

_MAX_LEVEL = 6  # As in HTML and Markdown.
_MIN_PROSE = 100  # Characters. No title stands after a paragraph this long.
_MAX_OPEN = 12  # Sections within each other. Only noise goes deeper.
# The order in which schemes of numbering usually lie within each other.
_CUSTOM = ("named", "chinese", "roman", "bracketed chinese", "capital", "decimal", "letter", "bracketed")
_CHAPTER = 2  # Its depth among the named divisions.
_SUBSECTION_SIZE = 0.9  # Times that of the chapter's heading, or less.
# These stand at the top level, beside the numbered chapters, unless their type is a subsection's.
_FRONT_OR_BACK = re.compile(
    r"(?i)abstract|(?:table of )?contents|preface|foreword|acknowledge?ments?|references|bibliography|index|glossary"
    r"|appendi(?:x|ces)|inhalt(?:sverzeichnis)?|vorwort|literatur(?:verzeichnis)?|r[ée]f[ée]rences|参考文献|摘 ?要"
)


def with_levels(pages: list[Page], candidates: list[Candidate]) -> tuple[list[Page], str | None, list[Heading]]:
    """The pages, with each heading's `level` and tag; the title; and the outline."""
    title, byline = _title(candidates), []
    if _has_own_levels(candidates):
        levels = {heading: _own_level(heading) for heading in candidates}
    else:
        byline, sections = _byline(candidates, title), _Sections()
        headings = (heading for heading in candidates if heading not in byline)
        levels = {heading: 1 if heading is title else sections.open(heading) + bool(title) for heading in headings}
    outline, blocks = [], [relabelled(block, "Text") for heading in byline for block in heading.blocks]
    for heading, depth in levels.items():
        level, above = min(depth, _MAX_LEVEL), None
        outline.append(Heading(level=level, text=heading.text, page=heading.page.number))
        for block in heading.blocks:
            tagged = block if _has_other_text(block.html) else retagged(block, f"h{level}")
            blocks.append(tagged.replace(level=level, continues=above))
            above = block.id
    return revised(pages, blocks), title.text if title else None, outline


def _has_other_text(html: str) -> bool:
    """A model may put a paragraph in its heading's block."""
    return bool(re.search(r"</h\d>\s*<p>.", html))


def _has_own_levels(headings: list[Candidate]) -> bool:
    """An Office file states them. And with nothing else to go by, the reader of a single page has seen all of it."""
    if any(heading.page.source == "native" for heading in headings):
        return True
    has_signs = any(heading.number or heading.bookmark_level or heading.style.is_exact for heading in headings)
    return not has_signs and len({heading.page.number for heading in headings}) == 1


def _own_level(heading: Candidate) -> int:
    tag = re.match(r"<h([1-6])", heading.blocks[0].html)
    return int(tag[1]) if tag else 2


def _title(headings: list[Candidate]) -> Candidate | None:
    """The first page's most prominent heading, if it stands before the sections and none of them is its like."""
    front = _front(headings)
    if not front or front[0].page.source == "native":
        return next(iter(front), None) if front and _own_level(front[0]) == 1 else None
    title = max(front, key=lambda heading: heading.style.size)
    before = takewhile(lambda block: block is not title.blocks[0], title.page.blocks)
    if any(block.label == "Text" and block.text.endswith(".") and len(block.text) > _MIN_PROSE for block in before):
        return None
    rivals = [heading for heading in headings if heading is not title and heading.style.compare(title.style) >= 0]
    is_bookmarked_as_one_of_many = (
        title.bookmark_level and sum(h.bookmark_level == title.bookmark_level for h in headings) > 1
    )
    if is_bookmarked_as_one_of_many or any(not rival.number and rival.page.number > 1 for rival in rivals):
        return None
    return title if len(headings) == 1 or not rivals or any(heading.number for heading in headings) else None


def _byline(headings: list[Candidate], title: Candidate | None) -> list[Candidate]:
    """Authors and dates follow the title in a type that no later heading has."""
    later = [heading for heading in headings if heading.page.number > 1 or heading.number]
    if not title or not any(heading.number for heading in later):
        return []
    others = (heading for heading in _front(headings) if heading is not title and not heading.bookmark_level)
    return [heading for heading in others if all(heading.style.compare(other.style) for other in later)]


def _front(headings: list[Candidate]) -> list[Candidate]:
    """Those that stand on the first page, before any section."""
    return list(
        takewhile(lambda h: h.page.number == 1 and not (h.number or _FRONT_OR_BACK.fullmatch(h.text)), headings)
    )


class _Sections:
    """Those that are open, from the outermost in."""

    def __init__(self) -> None:
        self._open: list[Candidate] = []

    def open(self, heading: Candidate) -> int:
        """Closes those that the heading ends. Returns its depth."""
        self._settle_letter(heading)
        self._open[min(self._parents(heading), _MAX_OPEN) :] = [heading]
        return len(self._open)

    def _settle_letter(self, heading: Candidate) -> None:
        """I, V, X and L are letters where they follow one."""
        if heading.number and heading.number.scheme == "roman":
            letter = heading.number._replace(scheme="capital")
            if len(letter.parts[0]) == 1 and any(other.number and letter.follows(other.number) for other in self._open):
                heading.number = letter

    def _parents(self, heading: Candidate) -> int:
        """How many of the open sections it lies within."""
        if level := heading.bookmark_level:
            return self._through_last([0 < (other.bookmark_level or 0) < level for other in self._open])
        fixed = self._through_last([bool(other.bookmark_level) for other in self._open])
        if heading.number:
            return self._parents_by_number(heading)
        if _FRONT_OR_BACK.fullmatch(heading.text) and not self._is_like_a_subsection(heading):
            return 0
        count = self._parents_by_style(heading)
        # The bookmarks would have had it, if it were the like of one of theirs.
        return max(count, fixed) if fixed and not heading.style.compare(self._open[fixed - 1].style) else count

    def _is_like_a_subsection(self, heading: Candidate) -> bool:
        if not (self._open and self._open[0].number) or heading.style.is_capitals:
            return False
        return heading.style.is_exact and heading.style.size < self._open[0].style.size * _SUBSECTION_SIZE

    def _parents_by_number(self, heading: Candidate) -> int:
        number = heading.number
        assert number
        alike = [
            index for index, other in enumerate(self._open) if other.number and other.number.scheme == number.scheme
        ]
        depths = {
            index: other.number.depth for index, other in enumerate(self._open) if other.number and index in alike
        }
        if outer := [index for index in alike if depths[index] < number.depth]:
            return outer[-1] + 1
        if alike:
            is_list = number.parts == ("1",) and heading.style.compare(self._open[alike[0]].style) < 0
            return self._parents_by_style(heading) if is_list else alike[0]
        count = len(self._open)  # A new scheme lies within the open ones, unless its type says otherwise.
        while count and not self._holds_new_scheme(self._open[count - 1], heading):
            count -= 1
        return count

    @staticmethod
    def _holds_new_scheme(section: Candidate, heading: Candidate) -> bool:
        order = section.style.compare(heading.style)
        if not section.number:
            return order > 0 and not _FRONT_OR_BACK.fullmatch(section.text)
        assert heading.number
        if heading.number.scheme == "named" and heading.number.depth <= _CHAPTER:
            return order > 0
        # Type is a poor guide here, since small capitals are smaller than the headings under them.
        is_customary = _CUSTOM.index(section.number.scheme) < _CUSTOM.index(heading.number.scheme)
        return is_customary or order > 0 or not (order or heading.style.is_exact)

    def _parents_by_style(self, heading: Candidate) -> int:
        orders = [other.style.compare(heading.style) for other in self._open]
        numbered_alike = [bool(other.number) and not order for other, order in zip(self._open, orders, strict=True)]
        if any(numbered_alike[1:]):  # Among numbered subsections, one with no number is a step further down.
            return self._through_last(numbered_alike)
        return self._through_last([order > 0 for order in orders])

    @staticmethod
    def _through_last(flags: list[bool]) -> int:
        return max((count for count, flag in enumerate(flags, 1) if flag), default=0)
