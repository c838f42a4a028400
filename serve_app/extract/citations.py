"""A value's citation: its own box on the page, and whether a notice casts doubt on it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from deployments.core.geometry import area, intersection, union
from deployments.core.lines.aligner import Span, lines_by_block, pieces, place_words
from deployments.core.lines.printed import PrintedLine, Stretch, box_around
from deployments.results import Box, Citation, Notice, Page
from serve_app.extract.printed import Piece, Printed
from serve_app.extract.schema import leaves

_ABOUT_OTHER_TEXT = {"missing_text", "left_out"}  # Said of a whole page, these leave what was read as sure as it was.
_MIN_OVERLAP = 0.3  # Of the smaller box. Those of neighbouring lines touch.


def citations(data: Any, chosen: Mapping[str, Span], printed: Printed, pages: Iterable[Page]) -> list[Citation]:
    """`pages` are those that are cited, with their lines."""
    boxes, found = _Boxes(pages), []
    for path, _ in leaves(data):
        if path not in chosen:
            found.append(Citation(path=path, status="not_found"))
            continue
        placed = [(piece, boxes.of(piece)) for piece in printed.pieces(chosen[path])]
        page, block, _ = placed[0][0]
        is_doubted = any(_doubts(notice, piece, box) for piece, box in placed for notice in piece.page.notices)
        citation = Citation(
            path=path,
            status="doubted" if is_doubted else "found",
            page=page.number,
            block_id=block.id,
            bbox=union(box for piece, box in placed if piece.page is page),
            text=printed.text[slice(*chosen[path])],
        )
        found.append(citation)
    return found


class _Boxes:
    """Each block's words are placed once, since a table may hold thousands of values."""

    def __init__(self, pages: Iterable[Page]) -> None:
        self._lines = {
            block.id: lines
            for page in pages
            if page.lines is not None
            for block, lines in zip(page.blocks, lines_by_block(page)[0], strict=True)
        }
        self._words: dict[str, list[tuple[Span, Stretch]]] = {}

    def of(self, piece: Piece) -> Box:
        """On a page that is not drawn, and so has no lines, it is the block's."""
        _, block, (start, end) = piece
        if block.id not in self._lines:
            return block.bbox
        if block.id not in self._words:
            spans, lines = pieces(block.text), [*map(PrintedLine.of, self._lines[block.id])]
            self._words[block.id] = list(zip(spans, place_words(block, spans, lines), strict=True))
        words, corners = self._words[block.id], []
        touched = bisect_right(words, start, key=lambda w: w[0][1]), bisect_left(words, end, key=lambda w: w[0][0])
        for (first, last), (line, left, right) in words[slice(*touched)]:
            step = (right - left) / (last - first)  # The value may be only a part of the word, as in `No:471113`.
            own = Stretch(line, left + step * max(start - first, 0), right - step * max(last - end, 0))
            corners.append(own.corners)
        return box_around(np.vstack(corners).clip(0)) if corners else block.bbox


def _doubts(notice: Notice, piece: Piece, box: Box) -> bool:
    _, block, (start, end) = piece
    if notice.code == "no_place" or notice.block_id not in (None, block.id):
        return False
    if not (notice.bbox or notice.block_id):
        return notice.code not in _ABOUT_OTHER_TEXT
    covers = not notice.bbox or area(intersection(notice.bbox, box)) >= _MIN_OVERLAP * min(area(notice.bbox), area(box))
    if notice.text and (quoted := [match.span() for match in re.finditer(re.escape(notice.text), block.text)]):
        is_the_only = len(quoted) == 1 and notice.block_id == block.id
        return (covers or is_the_only) and any(first < end and start < last for first, last in quoted)
    return covers
