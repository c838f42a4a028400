"""PowerPoint. A page is a slide, and a box is its shape's."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO, Any

from pptx import Presentation

from deployments.core.geometry import Size
from deployments.markup.sanitize import element
from deployments.native import drawingml
from deployments.native.content import Item, LazyPage, Omission, PageContent, comment, with_lists
from deployments.native.drawingml import TRUE, A, Element, PartRelationships, local_name
from deployments.native.grid import HtmlCell, cell_html, grid_html
from deployments.native.pictures import Pictures
from deployments.results import Box, Label

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"

_EMU_PER_PIXEL = 9525  # At 96 dpi.
_DEFAULT_SIZE = 9_144_000, 6_858_000
_TITLES, _FOOTERS = ("title", "ctrTitle"), ("ftr", "dt", "sldNum")
_UNBULLETED = (*_TITLES, *_FOOTERS, "subTitle")
_PLACES: dict[Label, int] = {"SectionHeader": -1, "PageFooter": 1}  # All else keeps the slide's own reading order.

Transform = tuple[float, float, float, float]  # To pixels: the scale across and down, then the shift.
_ON_SLIDE: Transform = 1 / _EMU_PER_PIXEL, 1 / _EMU_PER_PIXEL, 0, 0


def read(stream: IO[bytes], pictures: Pictures) -> list[LazyPage]:
    deck = Presentation(stream)
    width, height = deck.slide_width or _DEFAULT_SIZE[0], deck.slide_height or _DEFAULT_SIZE[1]
    size = max(round(width / _EMU_PER_PIXEL), 1), max(round(height / _EMU_PER_PIXEL), 1)
    related = PartRelationships(deck.part)
    authors = {
        author.get("id"): author.get("name")
        for part in related.parts("commentAuthors") + related.parts("authors")
        for author in drawingml.parse(part.blob)
    }
    return [partial(PageContent, size, list(_slide(slide, size, pictures, authors))) for slide in deck.slides]


def _slide(slide: Any, size: Size, pictures: Pictures, authors: dict[str, str]) -> Iterator[Item | Omission]:
    if slide.element.get("show", "1") not in TRUE:
        yield Omission("The slide is hidden, and was left out.", "left_out")
        return
    drawingml.without_fallbacks(slide.element)
    shapes = _Shapes(slide, size, pictures).read(slide.shapes, _ON_SLIDE)
    yield from sorted(shapes, key=lambda piece: _PLACES.get(piece.label, 0) if isinstance(piece, Item) else 0)
    yield from _template_text(slide)
    if slide.element.find(f".//{P}contentPart") is not None:
        yield drawingml.INK
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder) is not None:
        yield from _notes(notes.element.find(f"{P}txBody"), PartRelationships(slide.notes_slide.part))
    for part in PartRelationships(slide.part).parts("comments"):
        for note in drawingml.parse(part.blob).iter("{*}cm", "{*}reply"):
            body = note.find("{*}txBody")
            lines = [note.findtext("{*}text", "")] if body is None else drawingml.plain_lines(body)
            yield comment(authors.get(note.get("authorId")), lines)


def _template_text(slide: Any) -> Iterator[Item]:
    """The fixed text that a slide shows from its layout and master, such as a line of small print."""
    layout = slide.slide_layout
    for shown_on, template in ((slide, layout), (layout, layout.slide_master)):
        if shown_on.element.get("showMasterSp", "1") not in TRUE:
            return
        for body in template.element.xpath(".//p:sp[not(p:nvSpPr/p:nvPr/p:ph)]/p:txBody[not(.//a:fld)]"):
            if text := " ".join(drawingml.plain_lines(body)).strip():
                yield Item("PageFooter", element("p", text))


def _notes(body: Element, relationships: PartRelationships) -> Iterator[Item | Omission]:
    pieces = [] if body is None else list(with_lists(drawingml.paragraphs(body, relationships)))
    yield from (piece for piece in pieces if isinstance(piece, Omission))
    if html := "".join(piece.html for piece in pieces if isinstance(piece, Item)):
        yield Item("Footnote", f"<blockquote><p>Speaker notes:</p>{html}</blockquote>")


class _Shapes:
    def __init__(self, slide: Any, size: Size, pictures: Pictures) -> None:
        self._layout, self._size, self._pictures = slide.slide_layout, size, pictures
        self._relationships = PartRelationships(slide.part)

    def read(self, shapes: Any, transform: Transform) -> Iterator[Item | Omission]:
        for shape in shapes:
            if shape.element.find(f"*/{P}cNvPr").get("hidden") in TRUE:
                yield Omission("A hidden shape was left out.", "left_out")
            elif local_name(shape.element) == "grpSp":
                yield from self.read(shape.shapes, _within(shape.element.find(f"{P}grpSpPr/{A}xfrm"), transform))
            elif pieces := list(self._content(shape)):
                box = self._box(shape, transform)
                yield from (replace(piece, box=box) if isinstance(piece, Item) else piece for piece in pieces)

    def _content(self, shape: Any) -> Iterator[Item | Omission]:
        graphic = shape.element.find(f"{A}graphic/{A}graphicData")
        if graphic is not None and (omission := drawingml.unread(graphic)):
            yield omission
        elif graphic is not None and (table := graphic.find(f"{A}tbl")) is not None:
            yield from self._table(table)
        elif any(shape.element.find(f"*/{P}nvPr/{A}{kind}File") is not None for kind in ("video", "audio")):
            yield Omission("A video or a sound was not read.")
        elif (blip := shape.element.find(f".//{A}blip")) is not None:
            yield drawingml.picture(blip, self._relationships, self._pictures)
        if (body := shape.element.find(f"{P}txBody")) is not None:
            yield from self._text(body, shape.element.find(f"*/{P}nvPr/{P}ph"))

    def _text(self, body: Element, placeholder: Element) -> Iterator[Item | Omission]:
        kind = None if placeholder is None else placeholder.get("type", "body")
        if kind in _TITLES:
            if title := " ".join(" ".join(drawingml.plain_lines(body)).split()):
                yield Item("SectionHeader", element("h1", title))
            if body.find(".//{*}oMath") is not None:
                yield drawingml.EQUATION
            return
        inherited = self._list_styles(int(placeholder.get("idx", 0))) if kind and kind not in _UNBULLETED else []
        for piece in with_lists(drawingml.paragraphs(body, self._relationships, inherited)):
            yield replace(piece, label="PageFooter") if kind in _FOOTERS and isinstance(piece, Item) else piece

    def _list_styles(self, index: int) -> list[Element]:
        in_layout = self._layout.placeholders.get(idx=index)
        own = [] if in_layout is None else in_layout.element.findall(f"{P}txBody/{A}lstStyle")
        return [*own, self._layout.slide_master.element.find(f"{P}txStyles/{P}bodyStyle")]

    def _table(self, table: Element) -> Iterator[Item | Omission]:
        rows: list[list[HtmlCell]] = []
        for row in table.iterfind(f"{A}tr"):
            cells: list[HtmlCell] = []
            for column, cell in enumerate(row.iterfind(f"{A}tc")):
                if cell.get("hMerge") in TRUE and cells:
                    cells.append(cells[-1])
                elif cell.get("vMerge") in TRUE and rows and column < len(rows[-1]):
                    cells.append(rows[-1][column])
                else:
                    bodies = cell.iterfind(f"{A}txBody")
                    pieces = [p for body in bodies for p in with_lists(drawingml.paragraphs(body, self._relationships))]
                    yield from (piece for piece in pieces if isinstance(piece, Omission))
                    cells.append(HtmlCell(cell_html(piece for piece in pieces if isinstance(piece, Item))))
            rows.append(cells)
        yield Item("Table", grid_html(rows[:1], rows[1:]))

    def _box(self, shape: Any, transform: Transform) -> Box | None:
        """Cut to the slide. A placeholder may take its place from the layout, which python-pptx looks up."""
        left, top, width, height = shape.left, shape.top, shape.width, shape.height
        if None in (left, top, width, height):
            return None
        across, down, right, below = transform
        x0, x1 = sorted(min(max(round(x * across + right), 0), self._size[0]) for x in (left, left + width))
        y0, y1 = sorted(min(max(round(y * down + below), 0), self._size[1]) for y in (top, top + height))
        return x0, y0, x1, y1


def _within(frame: Element, outer: Transform) -> Transform:
    """A group's shapes have coordinates of their own, which its `frame` maps to those around it."""
    if frame is None or any(part is None for part in (frame.off, frame.ext, frame.chOff, frame.chExt)):
        return outer
    across = frame.ext.cx / frame.chExt.cx if frame.chExt.cx else 1
    down = frame.ext.cy / frame.chExt.cy if frame.chExt.cy else 1
    right, below = frame.off.x - frame.chOff.x * across, frame.off.y - frame.chOff.y * down
    return across * outer[0], down * outer[1], right * outer[0] + outer[2], below * outer[1] + outer[3]
