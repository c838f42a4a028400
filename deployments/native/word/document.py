"""The parts of a Word file that all of its text draws on: styles, numbering, notes and comments."""

from collections.abc import Iterator
from typing import Any

from docx.opc.part import XmlPart

from deployments.native import drawingml
from deployments.native.content import Item, comment
from deployments.native.drawingml import Element, PartRelationships
from deployments.native.pictures import Pictures
from deployments.native.word.numbering import Numbering, formatted
from deployments.native.word.styles import Styles, W, is_on, value

_NOTE_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}


class Document:
    def __init__(self, part: Any, pictures: Pictures) -> None:
        self.pictures, self.relationships, self._part = pictures, PartRelationships(part), part
        self.body = _xml(part).find(f"{W}body")
        self.styles = Styles(self._related("styles"))
        self.numbering = Numbering(self._related("numbering"), self.styles)
        self._settings = self._related("settings")
        self.has_even_headers = is_on(self._settings.find(f"{W}evenAndOddHeaders"))
        self.endnotes: list[Item] = []
        self._counts = dict.fromkeys(_NOTE_FORMATS, 0)
        self._notes = {
            (kind, note.get(f"{W}id")): (note, PartRelationships(holder))
            for kind in ("footnote", "endnote", "comment")
            for holder in self.relationships.parts(f"{kind}s")
            for note in _xml(holder)
        }

    def part(self, id: str) -> tuple[Element, PartRelationships]:
        part = self._part.rels[id].target_part
        return _xml(part), PartRelationships(part)

    def take_note(self, kind: str, reference: Element) -> tuple[Element, PartRelationships] | None:
        """Gives each only once, so that a note which refers to itself ends."""
        return self._notes.pop((kind, reference.get(f"{W}id")), None)

    def next_mark(self, kind: str) -> str:
        self._counts[kind] += 1
        return formatted(
            self._counts[kind], value(self._settings.find(f"{W}{kind}Pr"), "numFmt") or _NOTE_FORMATS[kind]
        )

    def comment(self, reference: Element) -> Iterator[Item]:
        if found := self.take_note("comment", reference):
            lines = ("".join(text.text or "" for text in line.iter(f"{W}t")) for line in found[0].iter(f"{W}p"))
            yield comment(found[0].get(f"{W}author"), lines)

    def _related(self, kind: str) -> Element:
        """An empty element if the file lacks that part."""
        return next(map(_xml, self.relationships.parts(kind)), self.body.makeelement(kind))


def _xml(part: Any) -> Element:
    return drawingml.without_fallbacks(part.element) if isinstance(part, XmlPart) else drawingml.parse(part.blob)
