"""The numbers of list items and headings. Word stores only the rules, so they are counted here."""

import re
from collections import defaultdict
from html import escape
from typing import NamedTuple

from deployments.native.drawingml import Element
from deployments.native.runs import numeral
from deployments.native.word.styles import Styles, W, is_on, nearest, value

_LEVELS = 9
_NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_LETTERS = 26
_MAX_REPEATS = 30  # Word's own limit for a letter.


class Number(NamedTuple):
    level: int
    marker: str  # As HTML. Nothing for a bullet.
    list_id: str


def formatted(number: int, format: str | None) -> str:
    style = _NUMERALS.get(format or "", "1")
    if style in "aA" and 0 < number <= _LETTERS * _MAX_REPEATS:
        repeats, letter = divmod(number - 1, _LETTERS)
        return numeral(letter + 1, style) * (repeats + 1)  # After z come aa and bb.
    return f"{number:02}" if format == "decimalZero" else numeral(number, style)


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._abstracts = {each.get(f"{W}abstractNumId"): each for each in root.iterfind(f"{W}abstractNum")}
        self._lists = {each.get(f"{W}numId"): each for each in root.iterfind(f"{W}num")}
        self._counts: dict[Element, dict[int, int]] = defaultdict(dict)  # Lists of one definition count together.
        self._begun: set[tuple[str, int]] = set()

    def count(self, properties: list[Element]) -> Number | None:
        """Counts a paragraph that has these properties, if it is in a list."""
        reference, depth = (nearest(properties, f"{W}numPr/{W}{name}") for name in ("numId", "ilvl"))
        id = "" if reference is None else reference.get(f"{W}val")
        if (abstract := self._abstract(id)) is None:
            return None
        level = 0 if depth is None else min(max(int(depth.get(f"{W}val", 0)), 0), _LEVELS - 1)
        rule, counts = self._rule(id, abstract, level), self._counts[abstract]
        counts[level] = counts[level] + 1 if level in counts else _start(rule)
        if (id, level) not in self._begun and (start := value(self._override(id, level), "startOverride")):
            counts[level] = int(start)
        self._begun.add((id, level))
        for deeper in [each for each in counts if each > level]:
            if value(self._rule(id, abstract, deeper), "lvlRestart") != "0":
                del counts[deeper]
        if rule is None or value(rule, "numFmt") == "bullet":
            return Number(level, "", id)

        def part(found: re.Match[str]) -> str:
            other = self._rule(id, abstract, int(found[1]) - 1)
            format = None if is_on(rule.find(f"{W}isLgl")) else value(other, "numFmt")
            return "" if format == "none" else formatted(counts.setdefault(int(found[1]) - 1, _start(other)), format)

        marker = re.sub(r"%([1-9])", part, value(rule, "lvlText") or "").strip()
        return Number(level, escape(marker, quote=False), id) if marker else None

    def _abstract(self, id: str) -> Element:
        abstract = self._abstracts.get(value(self._lists.get(id), "abstractNumId"))
        for style in self._styles.lineage(value(abstract, "numStyleLink"))[:1]:
            linked = self._lists.get(value(style.find(f"{W}pPr/{W}numPr"), "numId"))
            return self._abstracts.get(value(linked, "abstractNumId"))
        return abstract

    def _override(self, id: str, level: int) -> Element:
        return self._lists[id].find(f"{W}lvlOverride[@{W}ilvl='{level}']")

    def _rule(self, id: str, abstract: Element, level: int) -> Element:
        holders = [holder for holder in (self._override(id, level), abstract) if holder is not None]
        return nearest(holders, f"{W}lvl[@{W}ilvl='{level}']")


def _start(rule: Element) -> int:
    return int(value(rule, "start") or 0)
