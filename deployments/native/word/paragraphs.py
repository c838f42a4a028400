"""A paragraph, as a heading, a list item or plain text, with the page breaks around it."""

import re
from collections.abc import Iterator
from itertools import islice

from deployments.native.content import Item, ListItem
from deployments.native.elements import Element, twips
from deployments.native.numerals import UNKNOWN_NUMERALS
from deployments.native.runs import Run, runs_html, text_item, unbolded
from deployments.native.tab_columns import MAX_STOPS, tabbed_lines
from deployments.native.word.numbering import Number, Numbering
from deployments.native.word.pieces import Break, Piece, SectionEnd
from deployments.native.word.styles import Styles, W, is_on, nearest, value
from deployments.results import Label

_DEEPEST_HEADING = 6  # In HTML. Word has nine.
_NESTED_LIST = re.compile(r"list (?:bullet|number) ([2-5])")  # These styles are nested only by their indent.
_LABELS: dict[str, Label] = {"caption": "Caption", "bibliography": "Bibliography"}
_LABELS |= {f"toc {level}": "TableOfContents" for level in range(1, 10)}


def paragraph(element: Element, content: list[Run | Piece], styles: Styles, numbering: Numbering) -> Iterator[Piece]:
    """It stays whole on the page where it begins, unless a page break was typed in it."""
    properties = styles.properties(element)
    number = numbering.count(properties)
    if is_on(nearest(properties, f"{W}pageBreakBefore")):
        yield Break.BEFORE
    runs: list[Run] = []
    following: list[Piece] = []
    has_text = False
    for piece in [*content, None]:
        if isinstance(piece, Run):
            runs.append(piece)
            has_text = has_text or bool(piece.text.strip())
        elif piece is None or piece is Break.TYPED:
            if has_text:
                yield _item(element, runs, number, styles, properties)
                if number and not number.is_as_shown:
                    yield UNKNOWN_NUMERALS
                number = None
            yield from filter(None, [*following, piece])
            runs, following, has_text = [], [], False
        elif has_text:
            following.append(Break.WITHIN if piece is Break.BEFORE else piece)
        else:
            yield piece
    if (section := element.find(f"{W}pPr/{W}sectPr")) is not None:
        yield SectionEnd(section)


def _item(
    element: Element, runs: list[Run], number: Number | None, styles: Styles, properties: list[Element]
) -> Item | ListItem:
    if number and number.tick:
        runs = [Run(number.tick), *runs]
    if level := styles.heading_level(element):
        tag, text = f"h{min(level, _DEEPEST_HEADING)}", f"{number.marker if number else ''} {runs_html(unbolded(runs))}"
        return Item("SectionHeader", f"<{tag}>{text.strip()}</{tag}>")
    style = styles.name(value(element.find(f"{W}pPr"), "pStyle"))
    if number:
        nested = _NESTED_LIST.fullmatch(style)
        level = number.level or (int(nested[1]) - 1 if nested else 0)
        return ListItem(level, number.marker, runs_html(runs), number.list_id)
    if style.endswith("quote"):
        return Item("Text", f"<blockquote><p>{runs_html(runs)}</p></blockquote>")
    if style in _LABELS or not any("\t" in run.text for run in runs):
        return text_item(runs, _LABELS.get(style, "Text"))
    return text_item(runs, lines=tabbed_lines(runs, _stops(properties)))


def _stops(properties: list[Element]) -> dict[int, bool]:
    """A paragraph adds to the tab stops of its style, and may clear some."""
    tabs = (tab for each in reversed(properties) for tab in islice(each.iterfind(f"{W}tabs/{W}tab"), MAX_STOPS))
    kinds = {twips(tab.get(f"{W}pos")): tab.get(f"{W}val") for tab in tabs}
    return {place: kind in ("left", "start") for place, kind in kinds.items() if place and kind not in ("clear", "bar")}
