"""A passage in pieces that fit a chunk, each with the blocks and boxes that it comes from."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from deployments.document.passages import Part, Passage
from deployments.document.splitting import split
from deployments.results import Block, Box, Page

_ROW = re.compile(r"^(?:\||<tr>)", re.MULTILINE)


class Source(NamedTuple):
    page: Page
    block: Block
    box: Box


def excerpts(passage: Passage, size: int, room: int) -> Iterator[tuple[str, list[Source]]]:
    """A passage that must be cut is cut to fit `room`. What a piece only repeats, such as a header, is no source."""
    markdown, end = "".join(part.markdown for part in passage), 0
    starts = list(accumulate((len(part.markdown) for part in passage[:-1]), initial=0))
    is_table = passage[-1].block.label == "Table"
    for body, head, tail in split(markdown, size if len(markdown) <= size else room, is_table) if markdown else ():
        start = markdown.index(body, end)
        end = start + len(body)
        own = range(bisect_right(starts, start) - 1, max(bisect_left(starts, end), 1))
        yield head + body + tail, [_source(passage[at], start - starts[at], end - starts[at]) for at in own]


def _source(part: Part, start: int, end: int) -> Source:
    """For that stretch of its Markdown."""
    (left, top, right, bottom), edges = part.block.bbox, _row_edges(part)
    rows = [row.start() for row in _ROW.finditer(part.markdown)] if edges else []
    # They are counted from the foot, since the Markdown may lack the block's header or have a line under it.
    first, last = (len(edges) - len(rows) + bisect_right(rows, at) - 1 for at in (start, end - 1))
    if rows and start > rows[0] and first > 0:
        top = edges[first][0]
    if rows and 0 <= last < len(edges) - 1:
        bottom = edges[last][1]
    return Source(part.page, part.block, (left, top, right, bottom) if top < bottom else part.block.bbox)


def _row_edges(part: Part) -> list[tuple[int, int]]:
    """None, unless its reader located as many rows as it read, one under the other."""
    block = part.block
    located = block.table.rows if block.table and len({row[1] for row in block.table.rows}) > 1 else ()
    edges = list(block.rows) or [(top, bottom) for _, top, _, bottom in located]
    is_known = part.page.source != "native" and len(edges) == block.html.count("<tr>") and edges == sorted(edges)
    return edges if is_known else []
