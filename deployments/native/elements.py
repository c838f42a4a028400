"""The XML of a file's parts, and what each part refers to."""

import re
from typing import Any, Protocol

from lxml import etree

Element = Any  # lxml's. The libraries give it other attributes for each tag.

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
TRUE = ("1", "true", "on")
EMU_PER_PIXEL = 9525  # At 96 dpi.

_MC = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
_KNOWN_TO_OFFICE = re.compile(r"http://schemas\.(?:microsoft\.com|openxmlformats\.org)/|urn:schemas-microsoft-com:|$")
_LENGTH = re.compile(r"(-?\d{1,9}(?:\.\d+)?)(mm|cm|in|pt|pc|pi|)")
_TWIPS = {"": 1, "pt": 20, "pc": 240, "pi": 240, "in": 1440, "cm": 1440 / 2.54, "mm": 144 / 2.54}


class Relationships(Protocol):
    """What one part of the file refers to, by the ids in its XML."""

    def url(self, id: str | None) -> str | None: ...

    def data(self, id: str | None) -> bytes | None: ...


class PartRelationships:
    """Those of a part from python-docx or python-pptx."""

    def __init__(self, part: Any) -> None:
        self._rels = part.rels

    def url(self, id: str | None) -> str | None:
        return self._rels[id].target_ref if id in self._rels and self._rels[id].is_external else None

    def data(self, id: str | None) -> bytes | None:
        return self._rels[id].target_part.blob if id in self._rels and not self._rels[id].is_external else None

    def parts(self, kind: str) -> list[Any]:
        """`kind` is the end of a relationship's type."""
        related = (rel for rel in self._rels.values() if not rel.is_external)
        return [rel.target_part for rel in related if rel.reltype.endswith(f"/{kind}")]


def parse(xml: bytes) -> Element:
    return without_fallbacks(etree.fromstring(xml, etree.XMLParser(resolve_entities=False)))


def without_fallbacks(root: Element) -> Element:
    """Newer content is stored a second time for older programs. This leaves the version that Office would show."""
    for alternatives in list(root.iter(f"{_MC}AlternateContent")):
        for child in list(next(filter(_is_understood, alternatives), ())):
            alternatives.addprevious(child)
        alternatives.getparent().remove(alternatives)
    return root


def _is_understood(version: Element) -> bool:
    return all(_KNOWN_TO_OFFICE.match(version.nsmap.get(name, "")) for name in version.get("Requires", "").split())


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def twips(length: str | None) -> int | None:
    """Twentieths of a point. Strict Open XML states a unit."""
    found = _LENGTH.fullmatch(length or "")
    return round(float(found[1]) * _TWIPS[found[2]]) if found else None


def share(percentage: str) -> float:
    """It is in thousandths of a percent, unless it has the sign, as in Strict Open XML."""
    return float(percentage[:-1]) / 100 if percentage.endswith("%") else int(percentage) / 100_000
