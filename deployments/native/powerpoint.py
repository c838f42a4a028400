"""PowerPoint. A page is a slide, and a box is its shape's."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO, Any

from pptx import Presentation

from deployments.core.geometry import Size, union
from deployments.native import drawingml, shape_text
from deployments.native.content import Item, LazyPage, Omission, PageContent, comment, with_lists
from deployments.native.elements import (
    EMU_PER_PIXEL,
    TRUE,
    A,
    Element,
    PartRelationships,
    R,
    local_name,
    parse,
    without_fallbacks,
)
from deployments.native.grid import HtmlCell, cell_html, grid_html
from deployments.native.package import with_repairs
from deployments.native.pictures import Pictures
from deployments.native.reading_order import Shape, in_reading_order
from deployments.native.runs import runs_html
from deployments.native.symbols import with_unknown_marked
from deployments.native.tab_columns import with_columns
from deployments.results import Box, Label

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"

_DEFAULT_SIZE = 9_144_000, 6_858_000
_TITLES, _FOOTERS = ("title", "ctrTitle"), ("ftr", "dt", "sldNum")
_UNBULLETED = (*_TITLES, *_FOOTERS, "subTitle")
_PLACES: dict[Label, int] = {"SectionHeader": -1, "PageFooter": 1}  # All else is read as it stands.

Transform = tuple[float, float, float, float]  # To pixels: the scale across and down, then the shift.
_ON_SLIDE: Transform = 1 / EMU_PER_PIXEL, 1 / EMU_PER_PIXEL, 0, 0


@with_repairs
def read(stream: IO[bytes], pictures: Pictures) -> list[LazyPage]:
    deck = Presentation(stream)
    width, height = deck.slide_width or _DEFAULT_SIZE[0], deck.slide_height or _DEFAULT_SIZE[1]
    size = max(round(width / EMU_PER_PIXEL), 1), max(round(height / EMU_PER_PIXEL), 1)
    related = PartRelationships(deck.part)
    authors = {
        author.get("id"): author.get("name")
        for part in related.parts("commentAuthors") + related.parts("authors")
        for author in parse(part.blob)
    }
    pages: list[LazyPage] = []
    for entry in deck.element.iterfind(f"{P}sldIdLst/{P}sldId"):
        pieces: Iterable[Item | Omission] = [Omission("The slide is missing from the file.")]
        if (id := entry.get(f"{R}id")) in deck.part.rels:
            pieces = _slide(deck.part.related_slide(id), size, pictures, authors)
        pages.append(partial(PageContent, size, list(with_unknown_marked(pieces))))
    return pages


def _slide(slide: Any, size: Size, pictures: Pictures, authors: dict[str, str]) -> Iterator[Item | Omission]:
    if slide.element.get("show", "1") not in TRUE:
        yield Omission("The slide is hidden, and was left out.", "left_out")
        return
    without_fallbacks(slide.element)
    pieces = _Shapes(slide, size, pictures).read(slide.shapes, _ON_SLIDE)
    pieces += _background(slide, pictures, is_empty=not pieces)
    yield from sorted(pieces, key=_place)
    yield from _template_text(slide)
    if slide.element.find(f".//{P}contentPart") is not None:
        yield drawingml.INK
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder) is not None:
        yield from _notes(
            without_fallbacks(notes.element).find(f"{P}txBody"), PartRelationships(slide.notes_slide.part)
        )
    for part in PartRelationships(slide.part).parts("comments"):
        for note in parse(part.blob).iter("{*}cm", "{*}reply"):
            body = note.find("{*}txBody")
            lines = [note.findtext("{*}text", "")] if body is None else shape_text.plain_lines(body)
            yield comment(authors.get(note.get("authorId")), lines)


def _place(piece: Item | Omission) -> int:
    return _PLACES.get(piece.label, 0) if isinstance(piece, Item) else 0


def _background(slide: Any, pictures: Pictures, is_empty: bool) -> list[Item | Omission]:
    """Some programs export each slide as one. That of a template is a pattern, unless the slide has nothing else."""
    for owner in (slide, slide.slide_layout, slide.slide_layout.slide_master) if is_empty else (slide,):
        if (background := owner.element.find(f"{P}cSld/{P}bg")) is not None:
            blips = background.iter(f"{A}blip")
            return [drawingml.picture(blip, PartRelationships(owner.part), pictures) for blip in blips]
    return []


def _template_text(slide: Any) -> Iterator[Item]:
    """The fixed text that a slide shows from its layout and master, such as a line of small print."""
    layout = slide.slide_layout
    for shown_on, template in ((slide, layout), (layout, layout.slide_master)):
        if shown_on.element.get("showMasterSp", "1") not in TRUE:
            return
        for body in template.element.xpath(".//p:sp[not(p:nvSpPr/p:nvPr/p:ph)]/p:txBody[not(.//a:fld)]"):
            if not drawingml.is_hidden(body.getparent()) and (html := runs_html(shape_text.line_runs(body))):
                yield Item("PageFooter", f"<p>{html}</p>")


def _notes(body: Element, relationships: PartRelationships) -> Iterator[Item | Omission]:
    pieces = [] if body is None else list(with_lists(shape_text.paragraphs(body, relationships)))
    yield from (piece for piece in pieces if isinstance(piece, Omission))
    if html := "".join(piece.html for piece in pieces if isinstance(piece, Item)):
        yield Item("Footnote", f"<blockquote><p>Speaker notes:</p>{html}</blockquote>")


class _Shapes:
    def __init__(self, slide: Any, size: Size, pictures: Pictures) -> None:
        self._layout, self._size, self._pictures = slide.slide_layout, size, pictures
        self._relationships = PartRelationships(slide.part)

    def read(self, shapes: Any, transform: Transform) -> list[Item | Omission]:
        """A group is read as one."""
        placed: list[Shape[list[Item | Omission]]] = []
        others: list[Item | Omission] = []
        for shape in shapes:
            if drawingml.is_hidden(shape.element):
                pieces: list[Item | Omission] = [drawingml.HIDDEN_SHAPE]
            elif local_name(shape.element) == "grpSp":
                pieces = self.read(shape.shapes, _within(shape.element.find(f"{P}grpSpPr/{A}xfrm"), transform))
            elif pieces := list(self._content(shape)):
                box = self._box(shape, transform)
                pieces = [replace(piece, box=box) if isinstance(piece, Item) else piece for piece in pieces]
            if items := [piece for piece in pieces if isinstance(piece, Item) and not _place(piece)]:
                boxes = [item.box for item in items if item.box]
                placed.append(Shape.of(pieces, union(boxes) if boxes else None, items))
            else:
                others += pieces
        return [*(piece for pieces in in_reading_order(placed) for piece in pieces), *others]

    def _content(self, shape: Any) -> Iterator[Item | Omission]:
        graphic = shape.element.find(f"{A}graphic/{A}graphicData")
        shown = None if graphic is None else drawingml.graphic(graphic, self._relationships, self._pictures)
        if shown is not None:
            yield from shown
        elif graphic is not None and (table := graphic.find(f"{A}tbl")) is not None:
            yield from self._table(table)
        elif any(shape.element.find(f"*/{P}nvPr/{A}{kind}File") is not None for kind in ("video", "audio")):
            yield Omission("A video or a sound was not read.")
        elif (blip := shape.element.find(f".//{{*}}blipFill/{A}blip")) is not None:
            yield drawingml.picture(blip, self._relationships, self._pictures)
        if (body := shape.element.find(f"{P}txBody")) is not None:
            yield from self._text(body, shape.element.find(f"*/{P}nvPr/{P}ph"))

    def _text(self, body: Element, placeholder: Element) -> Iterator[Item | Omission]:
        kind = None if placeholder is None else placeholder.get("type", "body")
        inherited = [] if placeholder is None else self._list_styles(int(placeholder.get("idx", 0)), kind)
        if kind in _TITLES:
            if html := runs_html(shape_text.line_runs(body, self._relationships, inherited)):
                yield Item("SectionHeader", f"<h1>{' '.join(html.split())}</h1>")
            return
        paragraphs = shape_text.paragraphs(body, self._relationships, inherited, has_bullets=kind not in _UNBULLETED)
        for piece in with_columns(with_lists(paragraphs)):
            yield replace(piece, label="PageFooter") if kind in _FOOTERS and isinstance(piece, Item) else piece

    def _list_styles(self, index: int, kind: str | None) -> list[Element]:
        in_layout = self._layout.placeholders.get(idx=index)
        own = [] if in_layout is None else in_layout.element.findall(f"{P}txBody/{A}lstStyle")
        name = "title" if kind in _TITLES else "other" if kind in _FOOTERS else "body"
        return [*own, self._layout.slide_master.element.find(f"{P}txStyles/{P}{name}Style")]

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
                    pieces = [
                        p for body in bodies for p in with_lists(shape_text.paragraphs(body, self._relationships))
                    ]
                    yield from (piece for piece in pieces if isinstance(piece, Omission))
                    cells.append(HtmlCell(cell_html(piece for piece in pieces if isinstance(piece, Item))))
            rows.append(cells)
        yield Item("Table", grid_html(rows[:1], rows[1:]))
        for blip in table.iterfind(f"{A}tr/{A}tc/{A}tcPr/{A}blipFill/{A}blip"):
            yield drawingml.picture(blip, self._relationships, self._pictures)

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
