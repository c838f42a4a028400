"""DrawingML, in which all three formats hold their pictures, charts and shapes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from lxml import etree

from deployments.native.content import Item, ListItem, Omission
from deployments.native.pictures import UNCROPPED, Pictures
from deployments.native.runs import Run, numeral, runs_html

Element = Any  # lxml's. The libraries give it other attributes for each tag.

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
TRUE = ("1", "true", "on")
EMBEDDED_OBJECT = Omission("An embedded object was not read.")
EQUATION = Omission("An equation was not read. [equation] stands in its place.")
EQUATION_MARK = Run("[equation]")
INK = Omission("Handwritten ink was not read.")

_MC = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
_CHART = Omission("A chart was not read.")
# By the end of a graphic's `uri`. None for those whose content is read.
_GRAPHICS = {
    **dict.fromkeys(("picture", "table", "wordprocessingShape", "wordprocessingGroup", "wordprocessingCanvas")),
    "chart": _CHART,
    "chartex": _CHART,
    "diagram": Omission("A SmartArt diagram was not read."),
    "ole": EMBEDDED_OBJECT,
    "wordprocessingInk": INK,
}
_WHOLE = 100_000  # Shares are in thousandths of a percent.
_MAX_LEVEL = 8
_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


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
    """Newer content is stored a second time for older programs. This leaves the first version, in place of both."""
    for alternatives in list(root.iter(f"{_MC}AlternateContent")):
        for child in list(alternatives[0]) if len(alternatives) else ():
            alternatives.addprevious(child)
        alternatives.getparent().remove(alternatives)
    return root


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def unread(graphic_data: Element) -> Omission | None:
    kind = graphic_data.get("uri", "").rpartition("/")[2]
    return _GRAPHICS.get(kind, Omission("A graphic of an unknown kind was not read."))


def picture(blip: Element, relationships: Relationships, pictures: Pictures) -> Item | Omission:
    """Only the part that is shown, since what has been cropped away is still in the file."""
    crop = UNCROPPED
    if (cut := blip.getparent().find(f"{A}srcRect")) is not None:
        crop = tuple(min(max(int(cut.get(side, 0)) / _WHOLE, 0), 1) for side in "ltrb")
    return pictures.add(relationships.data(blip.get(f"{R}embed")), crop)


def paragraphs(
    body: Element, relationships: Relationships, inherited: Sequence[Element] = ()
) -> Iterator[Item | ListItem | Omission]:
    """A shape's text. `inherited` are the list styles that apply after its own, nearest first."""
    styles = [style for style in (body.find(f"{A}lstStyle"), *inherited) if style is not None]
    counts: Counter[int] = Counter()
    if body.find(".//{*}oMath") is not None:
        yield EQUATION
    for paragraph in body.iterfind(f"{A}p"):
        if not (html := runs_html(_runs(paragraph, relationships))):
            continue
        own = paragraph.find(f"{A}pPr")
        level = 0 if own is None else min(max(int(own.get("lvl", 0)), 0), _MAX_LEVEL)
        bullet = _bullet([own, *(style.find(f"{A}lvl{level + 1}pPr") for style in styles)])
        is_numbered = bullet is not None and local_name(bullet) == "buAutoNum"
        counts = Counter({above: count for above, count in counts.items() if above < level + is_numbered})
        if bullet is None:
            yield Item("Text", f"<p>{html}</p>")
        elif is_numbered:
            yield ListItem(level, _marker(bullet.get("type", ""), int(bullet.get("startAt", 1)) + counts[level]), html)
            counts[level] += 1
        else:
            yield ListItem(level, "", html)


def plain_lines(body: Element) -> list[str]:
    return ["".join(run.text for run in _runs(paragraph, None)) for paragraph in body.iterfind(f"{A}p")]


def _runs(paragraph: Element, relationships: Relationships | None) -> Iterator[Run]:
    for child in paragraph:
        if local_name(child) == "br":
            yield Run("\n")
        elif local_name(child) == "m":
            yield EQUATION_MARK
        elif text := child.findtext(f"{A}t"):
            link = child.find(f"{A}rPr/{A}hlinkClick")
            url = relationships.url(link.get(f"{R}id")) if relationships and link is not None else None
            yield Run(text, _tags(child.find(f"{A}rPr")), url)


def _tags(properties: Element) -> tuple[str, ...]:
    if properties is None:
        return ()
    shift = int(properties.get("baseline", "0").rstrip("%"))
    applies = {
        "sup": shift > 0,
        "sub": shift < 0,
        "del": properties.get("strike", "noStrike") != "noStrike",
        "i": properties.get("i") in TRUE,
        "b": properties.get("b") in TRUE,
    }
    return tuple(tag for tag in applies if applies[tag])


def _bullet(properties: list[Element]) -> Element:
    """The nearest of a paragraph's properties that speaks of bullets decides. None if it has none."""
    for each in properties:
        for child in () if each is None else each:
            if (name := local_name(child)) in ("buNone", "buChar", "buBlip", "buAutoNum"):
                return None if name == "buNone" else child
    return None


def _marker(scheme: str, number: int) -> str:
    """A scheme is named for its numerals and their punctuation, as in `alphaLcParenR`."""
    text = numeral(number, next((style for name, style in _NUMERALS.items() if scheme.startswith(name)), "1"))
    if scheme.endswith("ParenBoth"):
        return f"({text})"
    return f"{text})" if scheme.endswith("ParenR") else f"{text}."
