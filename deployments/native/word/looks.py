"""How a run of text is shown, by what it states itself and what it inherits from each kind of style."""

import re
from typing import Any, NamedTuple

from deployments.native.elements import Element, local_name
from deployments.native.symbols import as_shown
from deployments.native.word.styles import Styles, W, is_on, value

_SWITCHES = {"strike": "del", "dstrike": "del", "i": "i", "b": "b"}
_SHIFTS = {"superscript": "sup", "subscript": "sub"}
_TOGGLES = ("vanish", "strike")  # If two kinds of style set one of these, the second undoes the first.
_EMPHASES = ("i", "b")  # In a whole paragraph's or table's style, these are only its looks.
_MIN_MOVE = 4  # Half points. Less only lines up one font with another.
_INDEX = re.compile(r"[-+−]?\d{1,3}")

Stated = dict[str, Any]  # By the names in the XML.


class Look(NamedTuple):
    tags: tuple[str, ...]
    is_hidden: bool
    ascii_font: str | None
    other_font: str | None

    def shown(self, text: str) -> str:
        return as_shown(text, self.ascii_font if text.isascii() else self.other_font or self.ascii_font)


class Looks:
    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._of_styles: dict[str | None, Stated] = {}

    def of_paragraph(self, paragraph: Element) -> Stated:
        """What its runs inherit."""
        table = next(paragraph.iterancestors(f"{W}tbl"), None)
        layout = None if table is None else table[0]  # Searching for its properties would pass all its rows.
        own = value(paragraph.find(f"{W}pPr"), "pStyle") or self._styles.default_paragraph
        stated = _over(self._of_style(value(layout, "tblStyle")), self._of_style(own))
        return {name: each for name, each in stated.items() if name not in _EMPHASES}

    def of_run(self, run: Element, inherited: Stated) -> Look:
        own = next(run.iterchildren(f"{W}rPr"), None)
        stated = inherited if own is None else _over(inherited, self._of_style(value(own, "rStyle"))) | _stated(own)
        shift = _SHIFTS.get(stated.get("vertAlign", "")) or _moved(run, stated.get("position"))
        tags = [shift, *(tag for name, tag in _SWITCHES.items() if stated.get(name))]
        is_hidden = stated.get("vanish", False)
        return Look(tuple(dict.fromkeys(filter(None, tags))), is_hidden, stated.get("ascii"), stated.get("hAnsi"))

    def _of_style(self, id: str | None) -> Stated:
        if id not in self._of_styles:
            properties = (each for style in reversed(self._styles.lineage(id)) for each in style.iterfind(f"{W}rPr"))
            self._of_styles[id] = {name: setting for each in properties for name, setting in _stated(each).items()}
        return self._of_styles[id]


def _moved(run: Element, position: str | None) -> str | None:
    """An index that was raised or lowered by hand. Whole lines are moved too, only to make them fit."""
    if not position or (before := run.getprevious()) is None:
        return None
    if before.find(f"{W}t") is None or value(before.find(f"{W}rPr"), "position") == position:
        return None
    half_points = int(position) if position.removeprefix("-").isdecimal() else 0
    if abs(half_points) < _MIN_MOVE or not _INDEX.fullmatch(run.findtext(f"{W}t", "")):
        return None
    return "sup" if half_points > 0 else "sub"


def _over(lower: Stated, upper: Stated) -> Stated:
    return lower | upper | {name: lower.get(name, False) != upper[name] for name in _TOGGLES if name in upper}


def _stated(properties: Element) -> Stated:
    stated: Stated = {}
    for child in properties:
        name = local_name(child)
        if name in _SWITCHES or name == "vanish":
            stated[name] = is_on(child)
        elif name in ("vertAlign", "position"):
            stated[name] = child.get(f"{W}val")
        elif name == "rFonts":
            fonts = {kind: child.get(f"{W}{kind}Theme") or child.get(W + kind) for kind in ("ascii", "hAnsi")}
            stated |= {kind: font for kind, font in fonts.items() if font}
    return stated
