"""A cell's value, as the sheet shows it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.escape import unescape

from deployments.native.elements import TRUE, Element, local_name
from deployments.native.number_formats import ISO_DATE, formatted
from deployments.native.runs import Run, runs_html
from deployments.native.symbols import as_shown

_BUILT_IN = {
    **BUILTIN_FORMATS,
    # Excel shows these in the way of whichever country it is opened in.
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59), *range(71, 75), 81), ISO_DATE),
    **dict.fromkeys((*range(32, 36), 75, 76), "h:mm:ss"),
    **dict.fromkeys((22, 77), f"{ISO_DATE} h:mm"),
    44: '"$"#,##0.00;"$"(#,##0.00);"$"-',  # openpyxl's lacks its semicolons,
    47: "mm:ss.0",  # and here its colon.
}
_YEARS = range(1900, 2101)
_SHIFTS = {"superscript": "sup", "subscript": "sub"}
_HIDES_NUMBERS = re.compile(r'(?:""|\s)*;(?:""|[;\s@])*')
_HIDES_TEXT = re.compile(r'(?:[^;]*;){3}(?:""|\s)*')


class Font(NamedTuple):
    name: str | None = None
    tags: tuple[str, ...] = ()  # Only those that change the meaning. Whole rows and columns are bold for their looks.
    is_bold: bool = False

    def run(self, text: str, url: str | None = None) -> Run:
        return Run(as_shown(text, self.name), self.tags, url)


def font(properties: Element) -> Font:
    stated = {local_name(child): child.get("val", "1") for child in properties}
    tags = _SHIFTS.get(stated.get("vertAlign", "")), "del" if stated.get("strike") in TRUE else None
    return Font(stated.get("name") or stated.get("rFont"), tuple(filter(None, tags)), stated.get("b") in TRUE)


class Style(NamedTuple):
    code: str = "General"  # Its number format.
    is_1904: bool = False  # Whether the workbook counts its days from that year.
    font: Font = Font()
    is_filled: bool = False

    def hides(self, value: Any) -> bool:
        """As `;;;` does."""
        return ";" in self.code and bool(
            (_HIDES_TEXT if isinstance(value, str) else _HIDES_NUMBERS).fullmatch(self.code)
        )


PLAIN = Style()


class Styles:
    def __init__(self, stylesheet: Element, is_1904: bool) -> None:
        own = stylesheet.iterfind("{*}numFmts/{*}numFmt")
        codes = _BUILT_IN | {int(each.get("numFmtId")): each.get("formatCode") for each in own}
        fonts = dict(enumerate(map(font, stylesheet.iterfind("{*}fonts/{*}font"))))
        self._plain = Style(is_1904=is_1904)
        self._styles = {
            str(index): Style(
                codes.get(int(style.get("numFmtId", 0))) or "General",
                is_1904,
                fonts.get(int(style.get("fontId", 0)), Font()),
                is_filled=style.get("fillId", "0") != "0",
            )
            for index, style in enumerate(stylesheet.iterfind("{*}cellXfs/{*}xf"))
        }
        conditional = enumerate(stylesheet.iterfind("{*}dxfs/{*}dxf"))
        self.striking = {str(index) for index, each in conditional if "del" in font(each.iterfind("{*}font/*")).tags}

    def __getitem__(self, index: str) -> Style:
        return self._styles.get(index, self._plain)


class RichText(str):
    """Text whose parts have fonts of their own. A part with none has its cell's."""

    parts: list[tuple[str, Font | None]]


def text_of(holder: Element) -> str:
    """Of a shared string, or of one that stands in its cell. The readings of Japanese words are not shown."""
    parts: list[tuple[str, Font | None]] = []
    for child in holder.iterchildren("{*}t", "{*}r"):
        if len(child):
            parts.append((child.findtext("{*}t", ""), next(map(font, child.iterfind("{*}rPr")), None)))
        else:
            parts.append((child.text or "", None))
    text = "".join(words for words, _ in parts)
    if not any(own for _, own in parts):
        return text
    rich = RichText(text)
    rich.parts = parts
    return rich


@dataclass(eq=False, slots=True)
class Cell:
    value: Any
    style: Style = PLAIN
    url: str | None = None
    ticks: str = ""  # The tick boxes that stand on it, before its own value.

    @property
    def html(self) -> str:
        return runs_html([Run(self.ticks), *self._runs()] if self.ticks else self._runs())

    @property
    def is_text(self) -> bool:
        return isinstance(self.value, str)

    @property
    def is_period(self) -> bool:
        """A year or a date, either of which may head a column."""
        return is_date_format(self.style.code) or (self.style.code == "General" and self.value in _YEARS)

    def _runs(self) -> Iterable[Run]:
        value, style = self.value, self.style
        if isinstance(value, RichText):
            return ((own or style.font).run(_unescaped(text), self.url) for text, own in value.parts)
        if self.is_text:
            value = _unescaped(value)
        if not self.is_text or "@" in style.code:
            value = formatted(value, style.code, style.is_1904)
        return [style.font.run(value, self.url)]


def _unescaped(text: str) -> str:
    """An emoji may be stored as its two halves."""
    return unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace") if "_x" in text else text
