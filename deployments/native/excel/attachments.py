"""What lies on a sheet beside its cells: pictures, shapes, charts and comments."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from zipfile import ZipFile

from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils.cell import coordinate_to_tuple

from deployments.native import drawingml, shape_text
from deployments.native.content import Item, Omission, comment, with_lists
from deployments.native.elements import EMU_PER_PIXEL, Element, local_name, parse
from deployments.native.pictures import Pictures
from deployments.native.reading_order import Shape, in_reading_order
from deployments.native.tab_columns import with_columns
from deployments.results import Box

Placed = tuple[int, Item | Omission]  # With the row where it begins, counted from 1.

CELL_SIZE = {"col": 64, "row": 20}  # In pixels, as a rule.


class Part:
    """One part of a workbook, and what it refers to."""

    def __init__(self, archive: ZipFile, path: str, cache: dict[str, bytes]) -> None:
        self._archive, self.path, self._cache = archive, path, cache
        listing = get_rels_path(path)
        self._rels = {rel.Id: rel for rel in get_dependents(archive, listing)} if listing in archive.NameToInfo else {}

    def __contains__(self, id: str) -> bool:
        return id in self._rels

    def read(self) -> bytes:
        return self._archive.read(self.path)

    def xml(self) -> Element:
        return parse(self.read())

    def url(self, id: str | None) -> str | None:
        return rel.Target if (rel := self._rels.get(id)) and rel.TargetMode == "External" else None

    def data(self, id: str | None) -> bytes | None:
        if not (rel := self._rels.get(id)) or rel.Target not in self._archive.NameToInfo:
            return None
        if rel.Target not in self._cache:  # One picture may be shown many times.
            self._cache[rel.Target] = self._archive.read(rel.Target)
        return self._cache[rel.Target]

    def part(self, id: str) -> "Part":
        return Part(self._archive, self._rels[id].Target, self._cache)

    def parts(self, kind: str) -> list["Part"]:
        """`kind` is the end of a relationship's type."""
        ids = (id for id, rel in self._rels.items() if rel.Type.endswith(f"/{kind}") and rel.TargetMode != "External")
        return list(map(self.part, ids))


def drawings(sheet: Part, pictures: Pictures) -> Iterator[Placed]:
    if sheet.parts("oleObject") or sheet.parts("package"):
        yield 0, drawingml.EMBEDDED_OBJECT
    if sheet.parts("image"):
        yield 0, Omission("The sheet's background picture was not read.")
    shapes = []
    for part in sheet.parts("drawing"):
        for anchor in part.xml():
            box = _box(anchor)
            pieces = [replace(p, box=box) if isinstance(p, Item) else p for p in _shapes(anchor, part, pictures)]
            yield from ((box[1] + 1, piece) for piece in pieces if isinstance(piece, Omission))
            if items := [piece for piece in pieces if isinstance(piece, Item)]:
                shapes.append(Shape.of((box[1] + 1, items), _pixels(anchor), items))
    ordered = in_reading_order(shapes)
    # A page is sorted by rows, so none may claim a lower row than those that are read after it.
    rows = list(accumulate((row for row, _ in reversed(ordered)), min))[::-1]
    yield from ((row, item) for row, (_, items) in zip(rows, ordered, strict=True) for item in items)


def _pixels(anchor: Element) -> Box:
    """Roughly, since rows and columns differ in size."""

    def edge(corner: str, axis: str) -> int:
        cells, offset = (int(anchor.findtext(f"{{*}}{corner}/{{*}}{axis}{part}") or 0) for part in ("", "Off"))
        return cells * CELL_SIZE[axis] + min(offset // EMU_PER_PIXEL, CELL_SIZE[axis])

    left, top = edge("from", "col"), edge("from", "row")
    if (size := anchor.find("{*}ext")) is None:
        return left, top, max(left, edge("to", "col")), max(top, edge("to", "row"))
    return left, top, left + int(size.get("cx", 0)) // EMU_PER_PIXEL, top + int(size.get("cy", 0)) // EMU_PER_PIXEL


def _box(anchor: Element) -> Box:
    x0, y0 = (max(int(anchor.findtext(f"{{*}}from/{{*}}{axis}") or 0), 0) for axis in ("col", "row"))
    x1, y1 = (int(anchor.findtext(f"{{*}}to/{{*}}{axis}") or 0) for axis in ("col", "row"))
    return x0, y0, max(x0, x1) + 1, max(y0, y1) + 1


def _shapes(parent: Element, part: Part, pictures: Pictures) -> Iterator[Item | Omission]:
    for child in parent:
        name = local_name(child)
        if drawingml.is_hidden(child):
            is_control = child.find(".//{*}compatExt") is not None  # Those are read from their older drawing.
            if not is_control and next(child.iter("{*}t", "{*}blip", "{*}graphicData"), None) is not None:
                yield drawingml.HIDDEN_SHAPE
        elif name == "blip":
            yield drawingml.picture(child, part, pictures)
        elif name == "txBody":
            yield from with_columns(with_lists(shape_text.paragraphs(child, part)))
        elif name == "contentPart":
            yield drawingml.INK
        elif name == "graphicData" and (shown := drawingml.graphic(child, part, pictures)) is not None:
            yield from shown
        else:
            yield from _shapes(child, part, pictures)


def comments(sheet: Part, people: dict[str, str]) -> Iterator[Placed]:
    """A threaded comment is stored again as an old note, with a warning for older programs. That copy is skipped."""
    threaded = set()
    for part in sheet.parts("threadedComment"):
        for note in part.xml().iterfind("{*}threadedComment"):
            threaded.add(note.get("ref"))
            yield _comment(note.get("ref", "A1"), people.get(note.get("personId")), note.findtext("{*}text", ""))
    for part in sheet.parts("comments"):
        root = part.xml()
        authors = {str(index): author.text for index, author in enumerate(root.iterfind("{*}authors/{*}author"))}
        for note in root.iterfind("{*}commentList/{*}comment"):
            if note.get("ref") not in threaded:
                author, text = authors.get(note.get("authorId")), "".join(t.text or "" for t in note.iter("{*}t"))
                yield _comment(note.get("ref"), author, text.removeprefix(f"{author}:"))


def _comment(reference: str, author: str | None, text: str) -> Placed:
    row, column = coordinate_to_tuple(reference.partition(":")[0])
    return row, comment(author, [text], (column - 1, row - 1, column, row), about=reference)
