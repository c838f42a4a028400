"""The parts of a Word file that all of its text draws on: styles, numbering, notes and comments."""

from collections.abc import Iterator
from typing import Any

from docx.opc.part import XmlPart

from deployments.native.content import Item, comment
from deployments.native.elements import Element, PartRelationships, parse, without_fallbacks
from deployments.native.numerals import numeral
from deployments.native.pictures import Pictures
from deployments.native.symbols import symbol
from deployments.native.word.anchors import put_in_reading_order
from deployments.native.word.looks import Looks
from deployments.native.word.numbering import Numbering, number_format
from deployments.native.word.styles import Styles, W, is_on, value

_NOTE_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}


class Document:
    def __init__(self, part: Any, pictures: Pictures) -> None:
        self.pictures, self.relationships, self._part = pictures, PartRelationships(part), part
        self.body = _xml(part).find(f"{W}body")
        put_in_reading_order(self.body)
        self._sections = self.body.iterfind(f".//{W}pPr/{W}sectPr")
        self.last_section = next(self.body.iterfind(f"{W}sectPr"), self.body.makeelement(f"{W}sectPr"))
        self._section = next(self._sections, self.last_section)
        self.styles = Styles(self._related("styles"))
        self.looks = Looks(self.styles)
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

    def part(self, id: str) -> tuple[Element, PartRelationships] | None:
        if id not in self._part.rels:
            return None
        part = self._part.rels[id].target_part
        return _xml(part), PartRelationships(part)

    def take_note(self, kind: str, reference: Element) -> tuple[Element, PartRelationships] | None:
        """Gives each only once, so that a note which refers to itself ends."""
        return self._notes.pop((kind, reference.get(f"{W}id")), None)

    def next_mark(self, kind: str) -> str:
        rules = self._note_rules(kind)
        start = next(filter(None, (value(each, "numStart") for each in rules)), 1)
        format = next(filter(None, map(number_format, rules)), _NOTE_FORMATS[kind])
        number = int(start) + self._counts[kind]
        self._counts[kind] += 1
        return numeral(number, format) or str(number)

    def begin_page(self) -> None:
        self._restart_notes("eachPage")

    def begin_section(self) -> None:
        self._section = next(self._sections, self.last_section)
        self._restart_notes("eachSect", "eachPage")

    def _restart_notes(self, *occasions: str) -> None:
        for kind in self._counts:
            if next(filter(None, (value(each, "numRestart") for each in self._note_rules(kind))), None) in occasions:
                self._counts[kind] = 0

    def _note_rules(self, kind: str) -> list[Element]:
        """The section's, then the document's."""
        return [holder.find(f"{W}{kind}Pr") for holder in (self._section, self._settings)]

    def comment(self, reference: Element) -> Iterator[Item]:
        if found := self.take_note("comment", reference):
            lines = ("".join(map(_text, line.iter(f"{W}t", "{*}sym", "{*}symEx"))) for line in found[0].iter(f"{W}p"))
            yield comment(found[0].get(f"{W}author"), lines)

    def _related(self, kind: str) -> Element:
        """An empty element if the file lacks that part."""
        return next(map(_xml, self.relationships.parts(kind)), self.body.makeelement(kind))


def _text(element: Element) -> str:
    return (element.text or "") if element.tag == f"{W}t" else symbol(element)


def _xml(part: Any) -> Element:
    return without_fallbacks(part.element) if isinstance(part, XmlPart) else parse(part.blob)
