"""What lies on a sheet beside its cells: pictures, shapes, charts and comments."""

import re
from collections.abc import Iterator
from dataclasses import replace
from zipfile import ZipFile

from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils.cell import coordinate_to_tuple

from deployments.markup.sanitize import element
from deployments.native import drawingml
from deployments.native.content import Item, Omission, comment, with_lists
from deployments.native.drawingml import Element, local_name
from deployments.native.excel.sheet import Sheet
from deployments.native.pictures import Pictures
from deployments.results import Box, Label

Placed = tuple[int, Item | Omission]  # With the row where it begins, counted from 1.

_PRINT_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-F+-]{6}|\d+|.)', re.DOTALL)  # For a font, the date and the like.


class Part:
    """One part of a workbook, and what it refers to."""

    def __init__(self, archive: ZipFile, path: str, cache: dict[str, bytes]) -> None:
        self._archive, self.path, self._cache = archive, path, cache
        listing = get_rels_path(path)
        self._rels = {rel.Id: rel for rel in get_dependents(archive, listing)} if listing in archive.NameToInfo else {}

    def xml(self) -> Element:
        return drawingml.parse(self._archive.read(self.path))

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
    if sheet.parts("ctrlProp") or sheet.parts("control"):
        yield 0, Omission("The state of a form control, such as a tick box, was not read.")
    for part in sheet.parts("drawing"):
        for anchor in part.xml():
            box = _box(anchor)
            for piece in _shapes(anchor, part, pictures):
                yield box[1] + 1, replace(piece, box=box) if isinstance(piece, Item) else piece


def _box(anchor: Element) -> Box:
    x0, y0 = (max(int(anchor.findtext(f"{{*}}from/{{*}}{axis}") or 0), 0) for axis in ("col", "row"))
    x1, y1 = (int(anchor.findtext(f"{{*}}to/{{*}}{axis}") or 0) for axis in ("col", "row"))
    return x0, y0, max(x0, x1) + 1, max(y0, y1) + 1


def _shapes(parent: Element, part: Part, pictures: Pictures) -> Iterator[Item | Omission]:
    for child in parent:
        name = local_name(child)
        if name == "blip":
            yield drawingml.picture(child, part, pictures)
        elif name == "txBody":
            yield from with_lists(drawingml.paragraphs(child, part))
        elif name == "contentPart":
            yield drawingml.INK
        elif name == "graphicData" and (omission := drawingml.unread(child)):
            yield omission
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


def margin(sheet: Sheet, name: str, label: Label, page: int, page_count: int) -> list[Item]:
    """The header or footer that the sheet is printed with."""
    if (stored := getattr(sheet.header_footer, name, None)) is None:
        return []
    text = " ".join(side.text for side in (stored.left, stored.center, stored.right) if side.text)
    shown = {"&&": "&", "&A": sheet.name, "&P": str(page), "&N": str(page_count)}
    text = _PRINT_CODE.sub(lambda code: shown.get(code[0], ""), text).strip()
    return [Item(label, element("p", text))] if text else []
