"""Cutting a passage's Markdown to size: a table between rows, code between lines, and prose between sentences."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from deployments.document.captions import is_units
from deployments.document.table_rows import cut_table

# Ever finer places to cut: after a line, a sentence, a word, a tag and a character. An escape stays with its sign.
_UNITS = (
    re.compile(r"[^\n]*\n*"),
    re.compile(r".*?(?:[.!?][\"”’)]? +|[。！？]|$)", re.DOTALL),
    re.compile(r"\S*\s*"),
    re.compile(r"(?:\\.|[^<])+|<[^<>]*>?", re.DOTALL),
    re.compile(r"\\?.", re.DOTALL),
)
_CODE_OR_TABLE = re.compile(r"^(?:(`{3,})\n.*?\n\1|<table>.*?\n</table>|\|[^\n]*(?:\n\|[^\n]*)+)$", re.M | re.DOTALL)
_MAX_CAPTION = 0.4  # Of a piece.


class Piece(NamedTuple):
    body: str  # As it stands in the Markdown.
    head: str = ""  # What each piece of a table or a listing needs around that.
    tail: str = ""


def split(markdown: str, size: int, is_table: bool = False) -> Iterator[Piece]:
    """If it `is_table`, any text that it begins with is the table's caption."""
    if len(markdown) <= size:
        yield Piece(markdown)
        return
    done = 0
    for found in _CODE_OR_TABLE.finditer(markdown):
        before, fence = markdown[done : found.start()], found[1]
        caption = before if is_table and not (done or fence) else ""
        yield from _split_text(before.removesuffix(caption), size)
        if fence:
            yield from _framed(f"{fence}\n", found[0].split("\n")[1:-1], f"\n{fence}", size)
        else:
            yield from _split_table(caption, found[0], size)
        done = found.end()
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


def _split_table(caption: str, markdown: str, size: int) -> Iterator[Piece]:
    """`caption` is all that stands before the table. Later pieces repeat it, the header and their group's name."""
    header, rows, end = cut_table(markdown)
    if not rows:
        yield from _split_text(caption + markdown, size)
        return
    first, repeated = header + rows.pop(0).markdown, _shortened(caption, size)
    if repeated == caption and len(caption + first + end) <= size:
        started = [([""], caption + first)]
    else:
        yield from _split_text(caption, size)
        started = [([repeated, ""], first)]
    later = (([repeated + header + row.group, header + row.group, header], row.markdown) for row in rows)
    yield from _packed_rows(chain(started, later), repeated, end, size)


def _packed_rows(rows: Iterable[tuple[list[str], str]], caption: str, end: str, size: int) -> Iterator[Piece]:
    """Each row comes with the heads that a piece may have if it begins there. The first that fits is taken."""
    head, body, room = "", list[str](), 0
    for heads, row in rows:
        if body and len(row) > room:
            yield Piece("\n".join(body), head, end)
            body = []
        if not body:
            if not (fitting := [head for head in heads if len(head) + len(row) + len(end) <= size]):
                yield from (Piece(piece.body, caption) for piece in _split_text(row, size - len(caption)))
                continue
            head, room = fitting[0], size - len(fitting[0]) - len(end)
        body.append(row)
        room -= len(row) + 1
    if body:
        yield Piece("\n".join(body), head, end)


def _shortened(caption: str, size: int) -> str:
    """One that would crowd out the rows gives only its beginning and its units."""
    if len(caption) <= _MAX_CAPTION * size:
        return caption
    beginning = [piece.body for piece in islice(_split_text(caption, int(_MAX_CAPTION * size / 2)), 1)]
    short = "".join(f"{line}\n\n" for line in beginning)
    for line in caption[len(short) :].split("\n"):
        if is_units(line.replace("\\", "")) and len(f"{short}{line}\n\n") <= _MAX_CAPTION * size:
            short += f"{line}\n\n"
    return short
