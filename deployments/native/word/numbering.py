"""The numbers of list items and headings. Word stores only the rules, so they are counted here."""

import re
from collections import defaultdict
from html import escape
from typing import NamedTuple

from deployments.native.elements import Element
from deployments.native.numerals import IN_ENGLISH, numeral
from deployments.native.symbols import as_shown, tick
from deployments.native.word.styles import Styles, W, is_on, nearest, value

_LEVELS = 9


class Number(NamedTuple):
    level: int
    marker: str  # As HTML. Nothing for a bullet.
    list_id: str
    tick: str = ""  # What the item begins with, if its bullet is a box or a tick.
    is_as_shown: bool = True  # False if digits stand for numerals that are not known.


def number_format(rule: Element) -> str | None:
    """Of a list's level, or of notes. One of the newer kinds is named by an example."""
    return value(rule, "numFmt", "format") or value(rule, "numFmt")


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
        if rule is None:
            return Number(level, "", id)
        text, font = value(rule, "lvlText") or "", _font(rule.find(f"{W}rPr"))
        if value(rule, "numFmt") == "bullet":
            return Number(level, "", id, "" if value(rule, "lvlPicBulletId") else tick(text, font))
        unknown = []

        def part(found: re.Match[str]) -> str:
            other = self._rule(id, abstract, int(found[1]) - 1)
            format = "decimal" if is_on(rule.find(f"{W}isLgl")) else number_format(other) or "decimal"
            number = counts.setdefault(int(found[1]) - 1, _start(other))
            is_foreign = format in IN_ENGLISH and not self._styles.language.startswith("en")
            if is_foreign or (shown := numeral(number, format)) is None:
                unknown.append(format)
                return str(number)
            return shown

        marker = as_shown(re.sub(r"%([1-9])", part, text), font).strip()
        return Number(level, escape(marker, quote=False), id, is_as_shown=not unknown) if marker else None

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


def _font(properties: Element) -> str | None:
    return value(properties, "rFonts", "ascii") or value(properties, "rFonts", "hAnsi")


def _start(rule: Element) -> int:
    return int(value(rule, "start") or 0)
