"""Word. A page ends at a page break that the file stores, and a box is the whole page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO

from docx.opc.package import OpcPackage

from deployments.core.geometry import Size
from deployments.native.content import Item, LazyPage, ListItem, Omission, PageContent, with_lists
from deployments.native.elements import Element, R, twips
from deployments.native.numerals import numeral
from deployments.native.package import with_repairs
from deployments.native.pictures import Pictures
from deployments.native.symbols import with_unknown_marked
from deployments.native.tab_columns import with_columns
from deployments.native.word.document import Document
from deployments.native.word.pieces import PAGE_NUMBER, Break, Note, Piece, SectionEnd, unheaded
from deployments.native.word.story import Story
from deployments.native.word.styles import W, is_on, value
from deployments.results import Label

_TWIPS_PER_PIXEL = 15  # At 96 dpi.
_LETTER = 12_240, 15_840  # Word's own default.
_PAGE_FIELD = re.compile(f"<{PAGE_NUMBER}>(\\w+)</{PAGE_NUMBER}>")
_SAME_PAGE = ("continuous", "nextColumn")


@dataclass
class _Page:
    section: int
    body: list[Item | ListItem | Omission] = field(default_factory=list)
    notes: list[Item] = field(default_factory=list)
    is_fresh: bool = True  # Nothing is on it yet, not even the end of a paragraph from the page before.


@with_repairs
def read(stream: IO[bytes], pictures: Pictures) -> list[LazyPage]:
    document = Document(OpcPackage.open(stream).main_document_part, pictures)
    pieces = list(Story(document, document.relationships).blocks(document.body))
    sections = [piece.properties for piece in pieces if isinstance(piece, SectionEnd)]
    sections.append(document.last_section)
    pages = _paginate(pieces, sections)
    if document.body.getparent().find(f"{W}background//{{*}}fill[@{R}id]") is not None:
        pages[0].body.append(Omission("The pages' background picture was not read."))
    pages[-1].notes += document.endnotes
    return list(_with_margins(pages, sections, document))


def _paginate(pieces: list[Piece], sections: list[Element]) -> list[_Page]:
    pages, section = [_Page(0)], 0
    for piece in pieces:
        page = pages[-1]
        if isinstance(piece, SectionEnd):
            section += 1
            if page.is_fresh:
                page.section = section
            elif value(sections[section], "type") not in _SAME_PAGE:
                pages.append(_Page(section))
        elif isinstance(piece, Break):
            if piece is not Break.BEFORE or not page.is_fresh:
                pages.append(_Page(section, is_fresh=piece is not Break.WITHIN))
        elif isinstance(piece, Note):
            page.notes.append(piece.item)
        else:
            page.body.append(piece)
            page.is_fresh = False
    return pages


def _with_margins(pages: list[_Page], sections: list[Element], document: Document) -> Iterator[LazyPage]:
    margins = _Margins(document, sections)
    number, previous = 0, None
    for page in pages:
        section, is_first = sections[page.section], page.section != previous
        start = value(section, "pgNumType", "start") if is_first else None
        number, previous = int(start) if start else number + 1, page.section
        if is_first and is_on(section.find(f"{W}titlePg")):
            kind = "first"
        else:
            kind = "even" if document.has_even_headers and number % 2 == 0 else "default"
        header = margins.pieces(page.section, f"header {kind}", "PageHeader")
        footer = margins.pieces(page.section, f"footer {kind}", "PageFooter")
        pieces = [*header, *with_columns(with_lists(page.body)), *page.notes, *footer]
        yield partial(_content, _size(section), number, value(section, "pgNumType", "fmt") or "decimal", pieces)


def _content(size: Size, number: int, format: str, pieces: list[Item | Omission]) -> PageContent:
    def shown(field: re.Match[str]) -> str:
        return numeral(number, format if field[1] == "section" else field[1]) or str(number)

    def numbered(piece: Item | Omission) -> Item | Omission:
        return replace(piece, html=_PAGE_FIELD.sub(shown, piece.html)) if isinstance(piece, Item) else piece

    return PageContent(size, list(with_unknown_marked(map(numbered, pieces))))


def _size(section: Element) -> Size:
    width, height = (twips(value(section, "pgSz", side)) or usual for side, usual in zip("wh", _LETTER, strict=True))
    return max(width // _TWIPS_PER_PIXEL, 1), max(height // _TWIPS_PER_PIXEL, 1)


class _Margins:
    """Headers and footers. A section that names none keeps those of the one before."""

    def __init__(self, document: Document, sections: list[Element]) -> None:
        self._document = document
        self._texts: dict[str, list[Item | Omission]] = {}
        self._ids: list[dict[str, str]] = []
        for section in sections:
            own = {
                f"{name} {reference.get(f'{W}type')}": reference.get(f"{R}id")
                for name in ("header", "footer")
                for reference in section.iterfind(f"{W}{name}Reference")
            }
            self._ids.append((self._ids[-1] if self._ids else {}) | own)

    def pieces(self, section: int, kind: str, label: Label) -> list[Item | Omission]:
        """Pictures and warnings come only the first time, or a logo would be read again for every page."""
        if not (id := self._ids[section].get(kind)):
            return []
        if id in self._texts:
            return self._texts[id]
        if not (part := self._document.part(id)):
            return []
        root, relationships = part
        story = Story(self._document, relationships).blocks(root)
        content = with_lists(piece for piece in story if isinstance(piece, Item | ListItem | Omission))
        pieces = [replace(unheaded(piece), label=label) if isinstance(piece, Item) else piece for piece in content]
        self._texts[id] = [piece for piece in pieces if isinstance(piece, Item) and piece.picture is None]
        return pieces
