"""A paragraph, as a heading, a list item or plain text, with the page breaks around it."""

import re
from collections.abc import Iterator

from deployments.native.content import Item, ListItem
from deployments.native.drawingml import Element
from deployments.native.runs import Run, runs_html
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
    properties = styles.properties(element, "p")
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
                yield _item(element, runs, number, styles)
                number = None
            yield from filter(None, [*following, piece])
            runs, following, has_text = [], [], False
        elif has_text:
            following.append(Break.WITHIN if piece is Break.BEFORE else piece)
        else:
            yield piece
    if (section := element.find(f"{W}pPr/{W}sectPr")) is not None:
        yield SectionEnd(section)


def _item(element: Element, runs: list[Run], number: Number | None, styles: Styles) -> Item | ListItem:
    if level := styles.heading_level(element):
        unbolded = (run._replace(tags=tuple(tag for tag in run.tags if tag != "b")) for run in runs)
        tag, text = f"h{min(level, _DEEPEST_HEADING)}", f"{number.marker if number else ''} {runs_html(unbolded)}"
        return Item("SectionHeader", f"<{tag}>{text.strip()}</{tag}>")
    html, style = runs_html(runs), styles.name(value(element.find(f"{W}pPr"), "pStyle"))
    if number:
        nested = _NESTED_LIST.fullmatch(style)
        return ListItem(number.level or (int(nested[1]) - 1 if nested else 0), number.marker, html, number.list_id)
    if style.endswith("quote"):
        return Item("Text", f"<blockquote><p>{html}</p></blockquote>")
    return Item(_LABELS.get(style, "Text"), f"<p>{html}</p>")
