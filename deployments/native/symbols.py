"""Symbol, Wingdings and their kin, whose signs are stored as Latin letters or as private codes."""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from mammoth.docx.dingbats import dingbats

from deployments.native.content import Item, Omission
from deployments.native.elements import Element

_PRIVATE = 0xF000  # Office may add this to a sign's code.
_UNKNOWN = re.compile("[\uf020-\uf0ff]")
_UNREAD = Omission("A character from a symbol font was not read. \ufffd stands in its place.")
# Unicode has an exact twin of each sign, but few fonts have those, and nobody searches for them.
_COMMON = {"☐": "🞎🞏🞐□◻⬜", "☑": "🗹", "☒": "🗷🗵⮽⌧", "✓": "🗸✔", "✗": "🗶🗴✘", "←": "🡨🡸", "→": "🡪🡺", "↑": "🡩🡹", "↓": "🡫🡻"}
_PLAIN = {rare: common for common, rares in _COMMON.items() for rare in rares}
_TICKS = set("☐☑☒✓✗✅❌")


def _tables() -> dict[str, dict[int, str]]:
    tables: dict[str, dict[int, str]] = defaultdict(dict)
    for (font, code), sign in dingbats.items():
        table = tables[font.lower()]
        table[code] = table[_PRIVATE + code] = _PLAIN.get(chr(sign), chr(sign))
    return dict(tables)


_TABLES = _tables()


def as_shown(text: str, font: str | None) -> str:
    return text.translate(table) if font and (table := _TABLES.get(font.lower())) else text


def character(code: int) -> str:
    is_valid = 0 <= code <= sys.maxunicode and unicodedata.category(chr(code)) != "Cs"
    return chr(code) if is_valid else "\ufffd"


def symbol(element: Element) -> str:
    """Word's `sym` or `symEx`, which names a font and a code."""
    stated = {name.rpartition("}")[2]: value for name, value in element.items()}
    return as_shown(character(int(stated.get("char") or "FFFD", 16)), stated.get("font"))


def private_as_shown(text: str, font: str | None) -> str:
    """For a font that applies to the private codes alone."""
    return _UNKNOWN.sub(lambda code: as_shown(code[0], font), text) if font else text


def tick(bullet: str, font: str | None) -> str:
    """What an item begins with, if its bullet is a box, a tick or a cross. Other bullets say nothing."""
    sign = as_shown(bullet, font).strip().removesuffix("\N{VARIATION SELECTOR-16}")
    sign = _PLAIN.get(sign, sign)
    return f"{sign} " if sign in _TICKS else ""


def with_unknown_marked(pieces: Iterable[Item | Omission]) -> Iterator[Item | Omission]:
    """The private codes that are left belong to some other font."""
    for piece in pieces:
        if isinstance(piece, Item) and _UNKNOWN.search(piece.html):
            yield from (replace(piece, html=_UNKNOWN.sub("\ufffd", piece.html)), _UNREAD)
        else:
            yield piece
