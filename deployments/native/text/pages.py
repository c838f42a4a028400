"""Cutting flowing text into pages, so that a long file streams and spreads as any other does."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from deployments.native.content import Item, LazyPage, ListItem, Omission, PageContent, with_lists
from deployments.native.grid import Row, grid_html

LINES_PER_PAGE = 100  # Paragraphs, lists' items and tables' rows: as many as a workbook's page has rows.
_SIZE = 816, 1056  # Letter at 96 dpi. Nothing is laid out, so every box is the whole page.


@dataclass(frozen=True)
class Table:
    header: Sequence[Row]
    body: Sequence[Row]
    is_carried_on: bool = False


Piece = Item | ListItem | Omission | Table


def paged(pieces: Iterable[Piece]) -> list[LazyPage]:
    """A table's header is repeated on each of its pages, and a page never ends within a list's item."""
    pages: list[list[Piece]] = [[]]
    room = LINES_PER_PAGE
    for piece in pieces:
        if isinstance(piece, Table):
            start = 0
            while start < max(len(piece.body), 1):
                if room <= 0:
                    pages.append([])
                    room = LINES_PER_PAGE
                pages[-1].append(Table(piece.header, rows := piece.body[start : start + room], start > 0))
                start, room = start + room, room - len(rows)
            continue
        if room <= 0 and not isinstance(piece, Omission) and not (isinstance(piece, ListItem) and piece.level):
            pages.append([])
            room = LINES_PER_PAGE
        pages[-1].append(piece)
        room -= 1
    return [partial(_content, page) for page in pages]


def _content(pieces: list[Piece]) -> PageContent:
    return PageContent(_SIZE, list(with_lists(_item(piece) if isinstance(piece, Table) else piece for piece in pieces)))


def _item(table: Table) -> Item:
    return Item("Table", grid_html(table.header, table.body), is_carried_on=table.is_carried_on)
