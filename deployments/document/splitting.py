"""Cutting a passage's Markdown to size: a table between rows, code between lines, and prose between sentences."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Ever finer places to cut: after a line, a sentence, a word, a tag and a character. An escape stays with its sign.
_UNITS = (
    re.compile(r"[^\n]*\n*"),
    re.compile(r".*?(?:[.!?][\"”’)]? +|[。！？]|$)", re.DOTALL),
    re.compile(r"\S*\s*"),
    re.compile(r"(?:\\.|[^<])+|<[^<>]*>?", re.DOTALL),
    re.compile(r"\\?.", re.DOTALL),
)
_CODE_OR_TABLE = re.compile(r"^(?:(`{3,})\n.*?\n\1|<table>.*?\n</table>|\|[^\n]*(?:\n\|[^\n]*)+)$", re.M | re.DOTALL)
_ROWSPAN = re.compile(r'rowspan="(\d+)"')


class Piece(NamedTuple):
    body: str  # As it stands in the Markdown.
    head: str = ""  # What each piece of a table or a listing needs around that.
    tail: str = ""


def split(markdown: str, size: int) -> Iterator[Piece]:
    if len(markdown) <= size:
        yield Piece(markdown)
        return
    done = 0
    for found in _CODE_OR_TABLE.finditer(markdown):
        yield from _split_text(markdown[done : found.start()], size)
        lines, fence, done = found[0].split("\n"), found[1], found.end()
        yield from _framed(f"{fence}\n", lines[1:-1], f"\n{fence}", size) if fence else _split_table(lines, size)
    yield from _split_text(markdown[done:], size)


def _split_text(text: str, size: int) -> Iterator[Piece]:
    return (Piece(piece.strip()) for piece in _packed(_units(text, size, 0), size, "") if piece.strip())


def _units(text: str, size: int, fineness: int) -> Iterator[str]:
    for unit in filter(None, _UNITS[fineness].findall(text)):
        yield from [unit] if len(unit) <= size else _units(unit, size, fineness + 1)


def _packed(units: Iterable[str], size: int, separator: str) -> Iterator[str]:
    """As many in each as fit. One that is too long stands alone."""
    piece, length = list[str](), 0
    for unit in units:
        if piece and length + len(unit) > size:
            yield separator.join(piece)
            piece, length = [], 0
        piece.append(unit)
        length += len(unit) + len(separator)
    if piece:
        yield separator.join(piece)


def _framed(head: str, lines: Iterable[str], tail: str, size: int) -> Iterator[Piece]:
    """Each piece has the head and the tail, unless they leave no room for its line."""
    has_shown_head = False
    for body in _packed(lines, size - len(head) - len(tail), "\n"):
        if len(head) + len(body) + len(tail) <= size:
            yield Piece(body, head, tail)
        else:
            yield from _split_text(body if has_shown_head else head + body, size)
        has_shown_head = True


def _split_table(lines: list[str], size: int) -> Iterator[Piece]:
    """A row is a line, in both of Markdown's kinds of table."""
    if lines[0].startswith("|"):
        head, rows, tail = lines[:2], lines[2:], ""
    else:
        count = next((index for index, line in enumerate(lines) if "<td" in line), 1) or 1
        head, rows, tail = lines[:count], lines[count:-1], "\n</table>"
    if not rows:
        return _split_text("\n".join(lines), size)
    return _framed("\n".join([*head, ""]), _spanned_together(rows), tail, size)


def _spanned_together(rows: list[str]) -> Iterator[str]:
    group, reach = list[str](), 0
    for row in rows:
        group.append(row)
        reach = max([reach, *map(int, _ROWSPAN.findall(row))]) - 1
        if reach <= 0:
            yield "\n".join(group)
            group = []
    if group:
        yield "\n".join(group)
