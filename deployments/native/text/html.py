"""HTML, as a browser would show it with no scripts and no network."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from html import escape
from typing import cast

from lxml import etree
from lxml.etree import _Element as Element

from deployments.errors import Refusal
from deployments.native.content import Item, ListItem, Omission
from deployments.native.grid import HtmlCell, cell_html
from deployments.native.limits import Allowance
from deployments.native.numerals import numeral
from deployments.native.runs import Run, runs_html
from deployments.native.symbols import as_shown
from deployments.native.text.css import HIDDEN, Rule, Style, Styles, rules_of
from deployments.native.text.html_tables import cells_of, holds_data, number_in, rows_of, table_of
from deployments.native.text.pages import Piece
from deployments.results import Label

MAX_DEPTH = 600  # Elements within each other. Each reply of a mail adds a few, and Python's recursion must hold them.
_LIST_DEPTH = 4  # More for a list, which takes more calls to read and to render.

_NEVER_SHOWN = {"script", "style", "title", "template", "desc", "rp", "rt", "datalist", "xml"}
_EMBEDDED = {"iframe", "frame", "embed", "video", "audio"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "nav", "ol", "p"),
    *("section", "summary", "table", "td", "text", "th", "tr", "ul"),
}
_TAGS = {"strong": "b", "em": "i", "s": "del", "strike": "del", "tt": "code", "kbd": "code"}
_TAGS |= {name: name for name in ("b", "i", "u", "del", "sup", "sub", "code")}
_NUMERALS = {  # By a list's `type`, or its style.
    **dict.fromkeys(("a", "lower-alpha", "lower-latin"), "lowerLetter"),
    **dict.fromkeys(("A", "upper-alpha", "upper-latin"), "upperLetter"),
    **dict.fromkeys(("i", "lower-roman"), "lowerRoman"),
    **dict.fromkeys(("I", "upper-roman"), "upperRoman"),
}
_SPACES = re.compile(r"[ \t\n\r\f]+")

PictureAt = Callable[[str], Item | Omission | None]  # Takes an image's `src`.


def parse(html: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    unended = re.sub(r"(?i)</(?:body|html)\s*>", "", html)  # A browser shows what follows these, and lxml drops it.
    root = etree.fromstring(unended.encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():
        raise _too_deep()
    return etree.Element("html") if root is None else root


def pieces_of(root: Element, picture_at: PictureAt, allowance: Allowance, linked: Iterable[Rule] = ()) -> list[Piece]:
    """`linked` are the rules of the style sheets that it links to."""
    sheets = (style.text or "" for style in root.iter("style") if style.get("media", "all") in ("all", "screen"))
    styles = Styles([*linked, *(rule for sheet in sheets for rule in rules_of(sheet))])
    for element in list(root.iter(*_NEVER_SHOWN)):
        element.clear(keep_tail=True)
    return _Reader(styles, picture_at, allowance).read([root], _Place())


@dataclass(frozen=True)
class _Place:
    """What an element has from those around it."""

    depth: int = 0
    tags: tuple[str, ...] = ()
    url: str | None = None
    block: str = "p"  # Or the heading, caption or quotation that it is in.
    level: int = -1  # Among lists.
    font: str = ""
    keeps_lines: bool = False


class _Reader:
    """Gathers runs of text, and makes a paragraph of them wherever a block begins or ends."""

    def __init__(self, styles: Styles, picture_at: PictureAt, allowance: Allowance) -> None:
        self._styles, self._picture_at, self._allowance = styles, picture_at, allowance
        self._pieces: list[Piece] = []
        self._runs: list[Run] = []
        self._following: list[Piece] = []  # What stood within the open paragraph, such as a picture.

    def read(self, elements: Iterable[Element], place: _Place) -> list[Piece]:
        """By themselves, apart from what has been gathered."""
        reader = _Reader(self._styles, self._picture_at, self._allowance)
        for element in elements:
            reader._add(element, place)
        reader._end_paragraph(place)
        return reader._pieces

    def _add(self, element: Element, outer: _Place) -> None:
        name, style = element.tag, self._styles.of(element)
        if outer.depth > MAX_DEPTH:
            raise _too_deep()
        if HIDDEN in style.marks:
            if any(text.strip() for text in element.itertext()):
                self._following.append(Omission("Hidden text was left out.", "left_out"))
            return
        place = _within(element, style, outer)
        if is_block := name in _BLOCKS or name == "pre":
            self._end_paragraph(outer)
        if name == "pre":
            self._pieces += _code(element)
        elif name in ("ul", "ol"):
            self._add_list(element, place)
        elif name == "table" and holds_data(element):
            self._add_table(element, place)
        elif not self._add_leaf(element, place):
            self._add_text(element.text, place)
            for child in element:
                self._add(child, place)
                self._add_text(child.tail, place)
        if is_block:
            self._end_paragraph(place)

    def _add_leaf(self, element: Element, place: _Place) -> bool:
        """Whether it is one of those that show something other than their content."""
        match element.tag:
            case "br":
                self._runs.append(Run("\n", place.tags, place.url))
            case "img" | "image":
                source = element.get("src") or element.get("href") or element.get("xlink:href") or ""
                self._following += filter(None, [self._picture_at(source)])
            case "input" | "select":
                self._add_text(_field_text(element), place)
            case "math" if latex := element.get("alttext") or element.findtext(".//annotation"):
                self._runs.append(Run(_SPACES.sub(" ", latex), ("math",)))
            case "math":
                self._following.append(Omission("An equation in MathML was not read."))
            case name if name in _EMBEDDED:
                self._following.append(Omission(f"What an element `{name}` shows is elsewhere, and was not read."))
                return name != "embed"  # lxml takes what follows one for its content.
            case _:
                return False
        return True

    def _add_text(self, text: str | None, place: _Place) -> None:
        lines = (text or "").split("\n") if place.keeps_lines else [text or ""]
        text = "\n".join(_SPACES.sub(" ", line) for line in lines)
        if place.font:  # Symbol has a sign at the code of the no-break space.
            text = "\xa0".join(as_shown(words, place.font) for words in text.split("\xa0"))
        if not self._runs or self._runs[-1].text.endswith((" ", "\n")):
            text = text.lstrip(" ")
        if text:
            self._runs.append(Run(text, place.tags, place.url))

    def _end_paragraph(self, place: _Place) -> None:
        if any(run.text.strip() for run in self._runs):
            self._pieces.append(_paragraph(runs_html(self._runs), place.block))
        self._pieces += self._following
        self._runs, self._following = [], []

    def _add_list(self, listing: Element, place: _Place) -> None:
        step = -1 if "reversed" in listing.attrib else 1
        number = number_in(listing, "start", len(listing.findall("li")) if step < 0 else 1) - step
        list_style = self._list_style(listing)
        place = replace(place, depth=place.depth + _LIST_DEPTH, level=place.level + 1, block="p")
        self._add_text(listing.text, place)
        for child in listing:
            self._end_paragraph(place)
            pieces = self.read([child], place)
            if child.tag == "li" and not all(isinstance(piece, Omission) for piece in pieces):
                number = number_in(child, "value", number + step)
                format = _NUMERALS.get(self._list_style(child) or list_style, "decimal")
                marker = f"{numeral(number, format) or number}." if listing.tag == "ol" else ""
                count = next((index for index, piece in enumerate(pieces) if not _is_text(piece)), len(pieces))
                pieces[:count] = [ListItem(place.level, marker, cell_html(cast(list[Item], pieces[:count])))]
            self._pieces += pieces
            self._add_text(child.tail, place)

    def _list_style(self, element: Element) -> str:
        return self._styles.of(element).list_style or str(element.get("type", ""))

    def _add_table(self, table: Element, place: _Place) -> None:
        def cell(element: Element, place: _Place) -> HtmlCell:
            pieces = self.read([element], place)
            self._following += [piece for piece in pieces if not _has_words(piece)]
            return HtmlCell(cell_html(_as_text(piece) for piece in pieces if _has_words(piece)))

        self._pieces += self.read(table.findall("caption"), place)
        rows = []
        for row in rows_of(table):
            style = self._styles.of(row.getparent()).under(self._styles.of(row))
            if HIDDEN in style.marks:
                self._following.append(Omission("A table's hidden row was left out.", "left_out"))
            else:
                inner = replace(_within(row, style, place), block="p")
                rows.append([(element, cell(element, inner)) for element in cells_of(row)])
        if any(found.html for row in rows for _, found in row):
            self._pieces.append(table_of(rows, self._allowance))


def _within(element: Element, style: Style, outer: _Place) -> _Place:
    name = element.tag
    tags = tuple(dict.fromkeys([*outer.tags, *style.marks, *filter(None, [_TAGS.get(name)])]))
    block = name if name in _HEADINGS or name in ("caption", "figcaption", "blockquote") else outer.block
    url = element.get("href") if name == "a" else outer.url
    # A block's font is not taken, since rules that are not known here often give its words another.
    font = "" if name in _BLOCKS else style.font or ("" if "class" in element.attrib else outer.font)
    keeps_lines = style.white_space.startswith("pre") if style.white_space else outer.keeps_lines
    return _Place(outer.depth + 1, tags, url, block, outer.level, font, keeps_lines)


def _paragraph(html: str, block: str) -> Item:
    if block in _HEADINGS:
        return Item("SectionHeader", f"<{block}>{html}</{block}>")
    if block == "blockquote":
        return Item("Text", f"<blockquote><p>{html}</p></blockquote>")
    label: Label = "Text" if block == "p" else "Caption"
    return Item(label, f"<p>{html}</p>")


def _code(pre: Element) -> Iterator[Item]:
    for line_break in pre.iter("br"):
        line_break.text = "\n"
    if (code := "".join(pre.itertext()).strip("\n")).strip():
        yield Item("Code", f"<pre>{escape(code, quote=False)}</pre>")


def _field_text(field: Element) -> str:
    if field.tag == "select":
        chosen = field.xpath(".//option[@selected]") or field.findall(".//option")[:1]
        return ", ".join("".join(option.itertext()) for option in chosen)
    if (kind := field.get("type", "").lower()) in ("checkbox", "radio"):
        return "☑ " if "checked" in field.attrib else "☐ "
    return "" if kind in ("hidden", "password") else str(field.get("value", ""))


def _is_text(piece: Piece) -> bool:
    return isinstance(piece, Item) and piece.label == "Text"


def _has_words(piece: Piece) -> bool:
    return isinstance(piece, ListItem) or (isinstance(piece, Item) and piece.picture is None)


def _as_text(piece: Piece) -> Item:
    """For a table's cell, where a list's items become lines."""
    if isinstance(piece, ListItem):
        return Item("Text", f"<p>{piece.marker or '•'} {piece.html}</p>")
    return cast(Item, piece)


def _too_deep() -> Refusal:
    return Refusal("file_too_large", f"The HTML nests its elements more than {MAX_DEPTH} deep.")
