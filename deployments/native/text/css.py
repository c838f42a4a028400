"""The little of CSS that changes what a text says, such as what is hidden or raised, and how a list counts."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from lxml.etree import _Element as Element

HIDDEN = "hidden"
_SMALL_AND_MOVED = r"^(?=.*font-size:0?\.\d+em)(?=.*position:relative)(?=.*vertical-align:baseline)"  # LibreOffice's.
# For each mark, which is HIDDEN or a tag's name, the declarations that give it.
_MARKS = {
    HIDDEN: re.compile(r"display:none|visibility:hidden"),
    "del": re.compile(r"text-decoration(?:-line)?:[^;]{0,40}line-through"),
    "sup": re.compile(rf"vertical-align:super|text-position:(?:super|[1-9])|{_SMALL_AND_MOVED}.*;top:-0?\.\d"),
    "sub": re.compile(rf"vertical-align:sub|text-position:(?:sub|-[1-9])|{_SMALL_AND_MOVED}.*;top:0?\.\d"),
}
_FONT = re.compile(r"""(?<![\w-])font(?:-family)?:["']?([^;,"']*)""")
_LIST_STYLE = re.compile(r"list-style(?:-type)?:(?:inside|outside)?((?:lower|upper)-(?:alpha|latin|roman)|decimal)")
_WHITE_SPACE = re.compile(r"white-space:([\w-]+)")
_CLASS_SELECTOR = re.compile(r"(?:span|p|div|ol)?\.([\w-]+)")


class Style(NamedTuple):
    """Its values are in lower case, with no spaces, and empty where none is given."""

    marks: tuple[str, ...] = ()
    font: str = ""
    list_style: str = ""
    white_space: str = ""

    def under(self, other: "Style") -> "Style":
        return Style(
            tuple(dict.fromkeys(self.marks + other.marks)),
            other.font or self.font,
            other.list_style or self.list_style,
            other.white_space or self.white_space,
        )


Rule = tuple[str, Style]  # With its selectors.


class Styles:
    """Knows an element's own `style`, and classes that just one rule names. The cascade might overrule any other."""

    def __init__(self, rules: list[Rule]) -> None:
        mentions = Counter(name for selectors, _ in rules for name in re.findall(r"\.([\w-]+)", selectors))
        self._classes = {
            match[1]: style
            for selectors, style in rules
            for selector in selectors.split(",")
            if (match := _CLASS_SELECTOR.fullmatch(selector.strip())) and mentions[match[1]] == 1
        }

    def of(self, element: Element) -> Style:
        if not element.attrib:
            return Style()
        own, style = element.get("style", ""), Style(font=_tight(element.get("face", "")).partition(",")[0])
        for name in element.get("class", "").split():
            style = style.under(self._classes.get(name, Style()))
        marks = [mark for mark in style.marks if mark != HIDDEN or "display" not in own]
        marks += [HIDDEN] * ("hidden" in element.attrib)
        return style._replace(marks=tuple(marks)).under(_style(own))


def _tight(text: str) -> str:
    return "".join(text.lower().split())


def _style(declarations: str) -> Style:
    if not (tight := _tight(declarations)):
        return Style()
    marks = tuple(mark for mark, pattern in _MARKS.items() if pattern.search(tight))
    values = (pattern.search(tight) for pattern in (_FONT, _LIST_STYLE, _WHITE_SPACE))
    return Style(marks, *(value[1] if value else "" for value in values))


def rules_of(sheet: str) -> Iterator[Rule]:
    """One within `@media` or the like holds only at times, and so has no style."""
    within: list[str] = []
    pieces = re.split(r"([{}])", re.sub(r"(?s)/\*.*?(?:\*/|$)|<!--", "", sheet))
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            within.append(text.rpartition(";")[2])
        elif within:
            yield within.pop(), Style() if within else _style(text)
