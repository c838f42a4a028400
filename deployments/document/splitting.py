"""Cutting a passage's Markdown to size: a table between rows, code between lines, and prose between sentences."""

import re
from collections.abc import Iterable, Iterator

# Ever finer places to cut: after a line, a sentence, a word and a character. An escape stays with what it escapes.
_UNITS = (
    re.compile(r"[^\n]*\n*"),
    re.compile(r".*?(?:[.!?][\"”’)]?\x01? +|[。！？]|$)", re.DOTALL),
    re.compile(r"\S*\s*"),
    re.compile(r"\\?.", re.DOTALL),
)
_ROWSPAN = re.compile(r'rowspan="(\d+)"')


def split(markdown: str, size: int) -> Iterator[str]:
    if len(markdown) <= size:
        yield markdown
    elif (start := re.search(r"^(?:\||<table>)", markdown, re.MULTILINE)) and markdown.endswith(("|", "</table>")):
        if caption := markdown[: start.start()].strip():
            yield from _split_text(caption, size)
        yield from _split_table(markdown[start.start() :].split("\n"), size)
    elif fence := re.match(r"`{3,}\n", markdown):
        yield from _framed(fence[0], markdown.split("\n")[1:-1], f"\n{fence[0].strip()}", size)
    else:
        yield from _split_text(markdown, size)


def _split_text(text: str, size: int) -> Iterator[str]:
    return filter(None, (piece.strip() for piece in _packed(_units(text, size, 0), size, "")))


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


def _framed(head: str, lines: Iterable[str], tail: str, size: int) -> Iterator[str]:
    """Each piece has the head and the tail, unless they leave no room for its line."""
    has_shown_head = False
    for body in _packed(lines, size - len(head) - len(tail), "\n"):
        if len(head) + len(body) + len(tail) <= size:
            yield head + body + tail
        else:
            yield from _split_text(body if has_shown_head else head + body, size)
        has_shown_head = True


def _split_table(lines: list[str], size: int) -> Iterator[str]:
    """A row is a line, in both of Markdown's kinds of table."""
    if lines[0].startswith("|"):
        head, rows, tail = lines[:2], lines[2:], ""
    else:
        count = next((index for index, line in enumerate(lines) if "<td" in line), 1) or 1
        head, rows, tail = lines[:count], [line.removesuffix("</tbody>") for line in lines[count:-1]], "\n</table>"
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
